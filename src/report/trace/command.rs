//! The command that replays a run.

use crate::report::words::harmless;
use crate::scenario::{Grid, position_of};

/// The `fansim trace` command for one run of one cell, quoted for a shell. `set` holds the `KEY=VALUE`
/// settings that the grid was read with.
pub fn replay_command(grid: &Grid, set: &[String], cell: usize, run: u64) -> String {
    let file = &grid.source().name;
    let file = if file.starts_with('-') { format!("./{file}") } else { file.clone() };
    let mut command = format!("fansim trace {} --run {run}", quoted(&file));
    let mut flag = |name: &str, value: &str| {
        command += &format!(" --{name}{}{}", if value.starts_with('-') { '=' } else { ' ' }, quoted(value));
    };
    let mut settings: Vec<String> = set.iter().filter(|flag| !flag.starts_with("runs=")).cloned().collect();
    for (axis, index) in grid.axes().iter().zip(position_of(grid.axes(), cell)) {
        let label = &axis.values[index].label;
        if axis.setting == "variant" {
            flag("variant", label);
        } else {
            settings.retain(|flag| flag.split_once('=').is_none_or(|(key, _)| key.trim() != axis.key));
            settings.push(format!("{}={label}", axis.key));
        }
    }
    settings.iter().for_each(|setting| flag("set", setting));
    command
}

/// One word of a shell command, on one line and with nothing in it that steers a terminal.
fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-./=:,+@%".contains(c);
    if word.chars().all(is_plain) && !word.is_empty() && !word.starts_with('=') {
        word.to_owned()
    } else if harmless(word) == word && !word.contains('\n') {
        format!("'{}'", word.replace('\'', r"'\''"))
    } else {
        format!("$'{}'", word.as_bytes().escape_ascii())
    }
}
