//! Rows that sum up a table's other rows, and are no workers.

use super::row::Row;
use crate::import::logs::{Counts, Record, Role};
use crate::table::{is_sum_label, text};
use crate::units::{Tokens, Usd};
use csv::ByteRecord;

/// Whether a row that starts with this cell calls itself a sum or an average. One with a model or a time of its
/// own is a record, of a stage that happens to have such a name.
pub fn is_labelled(first: &str, row: &Row) -> bool {
    let is_average = || {
        ["average", "avg", "mean", "median"]
            .iter()
            .any(|word| first.trim_end_matches(':').eq_ignore_ascii_case(word))
    };
    let has_time = || row.time(Role::Start).is_ok_and(|time| time.is_some());
    let has_model =
        || row.cell(Role::Model).is_some_and(|model| model != first && !model.eq_ignore_ascii_case("all"));
    (is_sum_label(first) || is_average()) && !has_time() && !has_model()
}

/// The sums of the rows so far.
#[derive(Default)]
pub struct Above {
    rows: u64,
    counts: Counts,
    cost: i128,
    /// Whether the first column is in use, so that an empty cell there stands out.
    has_labels: bool,
}

impl Above {
    /// Whether a row has no label and holds these sums. If not, it is added to them.
    pub fn is_summed_by(&mut self, cells: &ByteRecord, record: &Record) -> bool {
        let cost = i128::from(record.stated.unwrap_or_default().0);
        // A sum of costs may be rounded to cents.
        let is_same_cost =
            || cost > 0 && (cost - self.cost).abs() <= i128::from(Usd::cents(1).0 / 2).min(cost / 100);
        if self.rows > 1
            && record.counts == self.counts
            && (record.counts != Counts::default() || is_same_cost())
            && self.has_labels
            && text(&cells[0]).is_empty()
        {
            return true;
        }
        let has_labels = self.has_labels || !text(&cells[0]).is_empty();
        *self = Self {
            rows: self.rows + 1,
            counts: self.counts + record.counts,
            cost: self.cost + cost,
            has_labels,
        };
        false
    }

    /// Whether there are prompts, and not one token of output.
    pub fn lacks_output(&self) -> bool {
        self.counts.prompt() > Tokens::ZERO && self.counts.output == Tokens::ZERO
    }
}
