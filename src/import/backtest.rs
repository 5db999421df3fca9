//! How well a fitted scenario predicts.
