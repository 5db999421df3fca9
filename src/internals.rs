//! What the project's own tests and fuzzer need beyond the public face. Nothing here is promised.

pub mod decide {
    pub use crate::decide::paired::{Kept, compare};
    pub use crate::decide::recommend::Recommendation;
    pub use crate::decide::require::{Basis, Requirements, Status};
}

pub mod forecast {
    pub use crate::forecast::backtest::{Backtest, Design, Errors, Score, Split, Trial};
    pub use crate::forecast::fit::{Forecast, Job, Traffic};
    pub use crate::forecast::underway::{Outlook, Question};
}

pub mod import {
    pub use crate::import::logs::{
        Counts, DecimalMark, Dropped, Kind, Log, LogError, LoggedModel, ModelId, Options, Output, Reader,
        Reading, Record,
    };
    pub use crate::import::planner::{Proposal, Rejection};
    pub use crate::import::prices::Prices;
}

pub mod report {
    pub use crate::report::csv::RunRows;
    pub use crate::report::json::summary;
    pub use crate::report::story::{Source, Story};
    #[cfg(feature = "charts")]
    pub use crate::report::timeline::draw_job;
    pub use crate::report::trace::{Trace, write_job_events, write_job_perfetto};
}
