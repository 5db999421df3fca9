//! The best settings that meet the requirements.
