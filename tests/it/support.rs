//! What the tests share.

use assert_cmd::Command;
use fansim::scenario::{Grid, Overrides, ScenarioError, Source};
use fansim::sweep::{Results, Sweep};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A small job with chance in it. It ends in a phase, so a test can append that phase's keys.
pub const JOB: &str = r#"runs = 20

[models.small]
input = 0.1
output = 0.5

[[phases]]
name = "read"
workers = 30
model = "small"
estimate = { input = 6000, output = 600 }
usage = { lognormal = { mean = 1, sigma = 0.4 } }
"#;

/// Its samples files are those in `tests/samples`.
pub fn try_grid(text: &str, overrides: &Overrides) -> Result<Grid, ScenarioError> {
    let mut open = |path: &str| {
        let text =
            std::fs::read_to_string(repo("tests/samples").join(path)).map_err(|error| error.to_string())?;
        Ok(Source { name: path.into(), text })
    };
    Grid::parse_with(Source { name: "job.toml".into(), text: text.into() }, overrides, &mut open)
}

pub fn grid(text: &str) -> Grid {
    try_grid(text, &Overrides::default()).unwrap_or_else(|error| panic!("{error}\nin\n{text}"))
}

pub fn results(text: &str) -> Results {
    Sweep::new(&grid(text)).unwrap().run().unwrap()
}

/// A path in the repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

pub type Row = BTreeMap<String, String>;

pub fn csv_rows(path: impl AsRef<Path>) -> Vec<Row> {
    csv::Reader::from_path(path).unwrap().deserialize().map(Result::unwrap).collect()
}

/// What a command did.
pub struct Done {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// An empty folder to run the binary in.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With `job.toml` in it.
    pub fn with_job(text: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::empty();
        sandbox.write("job.toml", text);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fansim"));
        command.current_dir(self.0.path()).args(args);
        command
    }

    pub fn fansim(&self, args: &[&str]) -> Done {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Done { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    /// Runs a command, its words parted by spaces, that must succeed. Returns what it printed.
    pub fn ok(&self, words: &str) -> String {
        let done = self.fansim(&words.split(' ').collect::<Vec<_>>());
        assert_eq!(done.code, 0, "fansim {words}: {}{}", done.out, done.err);
        done.out
    }

    /// Every entry of a folder, with a file's bytes.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap);
        entries
            .map(|entry| {
                (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap_or_default())
            })
            .collect()
    }
}

/// Fails with the condition's text.
macro_rules! ensure {
    ($condition:expr) => {
        if !$condition {
            return Err(format!("not {}", stringify!($condition)));
        }
    };
}
pub(crate) use ensure;
