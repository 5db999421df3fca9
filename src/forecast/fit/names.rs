//! A log's own labels, as names that are safe in TOML, in a spreadsheet and on a command line.

use crate::scenario::AS_LOGGED;
use std::collections::BTreeMap;

const LONGEST: usize = 80;

/// A name of its own for each label. One with nothing usable in it gets `default`.
pub fn distinct(labels: impl IntoIterator<Item = String>, default: &str) -> Vec<String> {
    // How often each name has been asked for.
    let mut taken = BTreeMap::from([(AS_LOGGED.to_owned(), 1)]);
    let name = |label: String| {
        let parts = label.split(|letter: char| !letter.is_alphanumeric() && !"-_./:@".contains(letter));
        let joined = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-");
        let stem: String =
            joined.chars().skip_while(|letter| !letter.is_alphanumeric()).take(LONGEST).collect();
        let mut name = if stem.is_empty() { default.to_owned() } else { stem };
        while let Some(times) = taken.get_mut(&name) {
            *times += 1;
            name = format!("{name}-{times}");
        }
        taken.insert(name.clone(), 1);
        name
    };
    labels.into_iter().map(name).collect()
}
