//! From text to validated scenarios.
//!
//! A file, with its variants, axes and any [`Overrides`], is a [`Grid`]. Each cell of the grid is one
//! [`Scenario`].

mod axis;
mod builtin;
mod caps;
mod dist;
mod error;
mod file;
mod grid;
mod key;
pub mod limit;
mod range;
mod resolve;
pub(crate) mod samples;
pub(crate) mod scalar;
#[cfg(feature = "schema")]
mod schema;
mod setting;
mod spec;
mod syntax;
pub(crate) mod write;

pub use axis::{Axis, AxisValue, cell_at, describe, position_of};
pub use builtin::{builtin_models, prices_date};
pub use caps::{Cap, Caps};
pub use error::{ScenarioError, Source, unknown};
pub use grid::{Grid, Overrides};
pub use samples::{AS_LOGGED, OpenSamples, SampledRequest, Samples, SamplesFile};
#[cfg(feature = "schema")]
pub use schema::json_schema;
pub use spec::{
    Agent, Estimate, KeptBack, Model, Outage, Phase, Platform, Quotas, RateLimited, Rates, Resampled,
    Scenario, Scope, SettleFailures, Width, Work,
};
