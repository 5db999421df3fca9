//! Lists that an API gives a page at a time.

use super::object::Object;
use super::reading::MissingPages;
use std::collections::BTreeMap;

/// What an envelope says of the list that it is a part of.
pub struct Page {
    records: u64,
    number: Option<u64>,
    listed: Option<u64>,
    is_last: bool,
}

impl Page {
    /// `None` for an envelope that is no page.
    pub fn of(envelope: &Object, records: u64) -> Option<Self> {
        let number = |keys: &[&str]| keys.iter().find_map(|key| envelope.field(key)?.parse::<u64>().ok());
        let by_pages =
            || number(&["total_pages", "totalPages", "meta.totalPages"]).filter(|&pages| pages > 1);
        let size = || number(&["page_size", "pageSize", "limit", "meta.limit"]).unwrap_or(records);
        let listed = number(&["total", "total_count", "totalCount", "meta.totalItems"])
            .or_else(|| by_pages().map(|pages| (pages - 1).saturating_mul(size()).saturating_add(1)));
        let links = ["next_page", "nextPageToken", "next_page_token", "next_cursor"];
        let is_last = match envelope.text("has_more") {
            Some(has_more) => Some(has_more == "false"),
            None => links.into_iter().find(|key| envelope.has(key)).map(|key| envelope.text(key).is_none()),
        };
        let page =
            Self { records, number: number(&["page", "meta.page"]), listed, is_last: is_last == Some(true) };
        (listed.is_some() || is_last.is_some()).then_some(page)
    }
}

/// What these pages lack of their list. Pages that give different lengths are of different lists, unless their numbers
/// show one list that grew while it was fetched.
pub fn missing(pages: &[Page]) -> Option<MissingPages> {
    let mut lists: BTreeMap<u64, u64> = BTreeMap::new();
    let mut numbers: Vec<_> = pages.iter().map(|page| page.number).collect();
    numbers.sort();
    let is_one_list =
        numbers.first().is_some_and(Option::is_some) && numbers.windows(2).all(|pair| pair[0] != pair[1]);
    let longest = pages.iter().filter_map(|page| page.listed).max();
    for page in pages {
        if let Some(listed) = if is_one_list { longest } else { page.listed } {
            *lists.entry(listed).or_default() += page.records;
        }
    }
    let read = lists.values().sum::<u64>();
    let listed = lists.iter().fold(0, |sum: u64, (&listed, &read)| sum.saturating_add(listed.max(read)));
    match longest {
        Some(_) => (0 < read && read < listed).then_some(MissingPages::Counted { read, listed }),
        None => {
            (!pages.is_empty() && !pages.iter().any(|page| page.is_last)).then_some(MissingPages::Uncounted)
        }
    }
}
