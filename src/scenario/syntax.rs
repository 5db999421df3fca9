//! What was probably meant, where a file is not valid TOML.

/// Advice on the line that has this offset, if it shows a common slip.
pub fn hint(text: &str, offset: usize) -> Option<&'static str> {
    let start = text.get(..offset)?.rfind('\n').map_or(0, |end| end + 1);
    let line = text[start..].lines().next()?.split('#').next()?;
    let value = line.split_once('=').map_or("", |(_, value)| value.trim());
    let is_number = value.starts_with(|c: char| c.is_ascii_digit() || c == '.');
    Some(if line.contains(['\u{a0}', '\u{202f}', '\u{200b}']) {
        "The line has a no-break or invisible space; type it again with plain spaces."
    } else if line.contains(['“', '”', '‘', '’']) {
        "The line has curly quotes; use straight ones."
    } else if ["[phases]", "[variants]"].contains(&line.trim()) {
        "Each phase or variant begins with double brackets, as in [[phases]]."
    } else if is_number && value.contains(',') {
        "Write decimals with a point, and thousands as 3_000_000."
    } else if value.starts_with('.') {
        "Write a 0 before the point."
    } else if value.starts_with('$')
        || is_number && (value.contains("..") || value.ends_with(['s', 'm', 'h', '%']))
    {
        "Put it in quotes, as in \"$0.30\", \"30s\", \"5%\" or \"1..8\"."
    } else {
        return None;
    })
}
