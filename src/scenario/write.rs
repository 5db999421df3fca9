//! A scenario's table, back to text as people lay it out.

use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value};

/// Where a comment beside a setting starts, if the setting leaves room.
const COMMENT_COLUMN: usize = 26;
/// A longer list gets a line for each item.
const LONGEST_LIST: usize = 90;

/// What to say of parts of a scenario. A path is the keys that lead there, with a phase as its position:
/// `["phases", "0", "workers"]`. The empty path is the file.
#[derive(Clone, Debug, Default)]
pub struct Comments(Vec<(Vec<String>, String)>);

impl Comments {
    /// Adds a comment: above a section or the file, and beside a setting.
    pub fn add(&mut self, path: &[&str], comment: impl Into<String>) {
        self.0.push((path.iter().map(|&key| key.to_owned()).collect(), comment.into()));
    }

    /// The lines of the comments at a path. A line break in one cannot end the comment early.
    fn lines(&self, path: &[String]) -> impl Iterator<Item = String> {
        let here = self.0.iter().filter(move |(at, _)| at == path);
        here.flat_map(|(_, text)| text.lines()).map(|line| line.replace(char::is_control, " "))
    }

    fn above(&self, path: &[String]) -> String {
        self.lines(path).map(|line| format!("# {line}\n")).collect()
    }
}

/// The text of a scenario. Models, phases and the like get sections, and distributions stay on their line.
pub fn to_text(file: &toml::Table, comments: &Comments) -> String {
    let heading = comments.above(&[]);
    let body = DocumentMut::from(section(file, &[], comments)).to_string();
    format!("{heading}{}{}", if heading.is_empty() { "" } else { "\n" }, body.trim_start())
}

fn section(table: &toml::Table, path: &[String], comments: &Comments) -> Table {
    let mut laid_out = Table::new();
    if !path.is_empty() {
        laid_out.decor_mut().set_prefix(format!("\n{}", comments.above(path)));
    }
    for (key, value) in table {
        laid_out.insert(key, item(value, &joined(path, key), comments));
    }
    laid_out
}

fn item(value: &toml::Value, path: &[String], comments: &Comments) -> Item {
    let keys: Vec<&str> = path.iter().map(String::as_str).collect();
    match (&keys[..], value) {
        ([_] | ["models" | "budgets", _] | ["phases", _, "agent"], toml::Value::Table(table)) => {
            let mut table = section(table, path, comments);
            table.set_implicit(matches!(keys[..], ["models" | "budgets"]));
            table.set_dotted(keys.len() == 3);
            table.into()
        }
        (["phases" | "variants"], toml::Value::Array(list)) => {
            let tables = list.iter().filter_map(toml::Value::as_table).enumerate();
            let tables = tables.map(|(at, table)| section(table, &joined(path, &at.to_string()), comments));
            ArrayOfTables::from_iter(tables).into()
        }
        _ => setting(value, path, comments).into(),
    }
}

fn setting(value: &toml::Value, path: &[String], comments: &Comments) -> Value {
    let mut value = inline(value);
    let width = path.last().map_or(0, String::len) + " = ".len() + value.to_string().len();
    if let Some(list) = value.as_array_mut().filter(|_| width > LONGEST_LIST) {
        list.iter_mut().for_each(|item| item.decor_mut().set_prefix("\n  "));
        list.set_trailing_comma(true);
        list.set_trailing("\n");
    }
    let comment = comments.lines(path).collect::<Vec<_>>().join("; ");
    if !comment.is_empty() {
        let room = COMMENT_COLUMN.saturating_sub(width).max(1);
        value.decor_mut().set_suffix(format!("{:room$}# {comment}", ""));
    }
    value
}

fn inline(value: &toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => (*number).into(),
        toml::Value::Float(number) => (*number).into(),
        toml::Value::Boolean(flag) => (*flag).into(),
        toml::Value::Datetime(time) => (*time).into(),
        toml::Value::Array(list) => Array::from_iter(list.iter().map(inline)).into(),
        toml::Value::Table(table) => {
            InlineTable::from_iter(table.iter().map(|(key, value)| (key, inline(value)))).into()
        }
    }
}

fn joined(path: &[String], key: &str) -> Vec<String> {
    [path, &[key.to_owned()]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#"# By hand.

runs = 5

# Its prices.
[models."a.b"]
input = 0.125             # a guess
context = inf

[[phases]]
name = "read"
usage = { lognormal = { mean = 1, sigma = 0.4 } }
agent.turns = { uniform = [1, 3] }
agent.prompt = 9
"#;

    #[test]
    fn a_tidy_file_is_written_as_it_was_read() {
        let mut comments = Comments::default();
        comments.add(&[], "By hand.");
        comments.add(&["models", "a.b"], "Its prices.");
        comments.add(&["models", "a.b", "input"], "a guess");
        assert_eq!(to_text(&TEXT.parse().unwrap(), &comments), TEXT);
    }

    #[test]
    fn no_text_can_add_a_setting() {
        let (mut comments, hostile) = (Comments::default(), "\"'''\r\nseed = 1\r\u{7}");
        comments.add(&[], hostile);
        comments.add(&["name"], hostile);
        let file = toml::Table::from_iter([("name".to_owned(), hostile.into())]);
        assert_eq!(to_text(&file, &comments).parse::<toml::Table>().unwrap(), file);
    }
}
