//! Usage logs, read into workers and their requests.
