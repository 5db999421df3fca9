//! Requirements on the columns of `summary.csv`.
