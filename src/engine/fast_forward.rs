//! Shortcuts. They do what the rest of the engine would, sooner, and hand back at the first thing out of the
//! ordinary. A run that is watched takes none, and has the same result.

mod room;
mod start;
mod stretch;

pub use start::start_quoted;
pub use stretch::play_stretch;
