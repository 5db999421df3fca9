//! What a sweep found, in words. The terminal and `report.html` both tell this.

mod reading;
mod replay;
mod sentences;
mod terminal;
mod topics;
mod variants;
mod worst;

pub use reading::Findings;
pub use replay::Replay;
pub use topics::Topic;
pub use variants::VariantWords;
pub use worst::WorstRun;
