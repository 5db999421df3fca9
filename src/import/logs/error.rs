//! Why a file cannot be read.

/// What is wrong with one record. Its file and line are added by the caller.
pub type Fault = String;

/// Why a file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {message}", .line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct LogError {
    /// The file's name.
    pub file: String,
    /// The line, from 1, of a bad record. `None` if the fault is the whole file's.
    pub line: Option<u64>,
    /// What is wrong.
    pub message: String,
    /// Whether the file had shown itself to be a log. If not, it may be some other file.
    pub recognised: bool,
}

impl LogError {
    pub(super) fn at(line: u64, message: String) -> Self {
        Self { line: Some(line), ..Self::whole(message) }
    }

    pub(super) fn whole(message: String) -> Self {
        Self { file: String::new(), line: None, message, recognised: true }
    }

    pub(super) fn not_a_log(message: String) -> Self {
        Self::whole(message).unsure()
    }

    pub(super) fn unsure(self) -> Self {
        Self { recognised: false, ..self }
    }
}

impl From<std::io::Error> for LogError {
    fn from(error: std::io::Error) -> Self {
        Self::whole(error.to_string())
    }
}
