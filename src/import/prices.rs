//! Prices for the models in a log.
