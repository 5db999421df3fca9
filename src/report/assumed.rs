//! What a scenario says that it takes for granted, repeated beside its results.

/// How many of a scenario's assumptions are repeated. Its writer puts the weightiest first.
const MOST_REPEATED: usize = 3;

/// The weightiest assumptions, then how many more there are.
pub fn first_few(assumed: &[String]) -> Vec<String> {
    let more = assumed.len().saturating_sub(MOST_REPEATED);
    let first = assumed.iter().take(MOST_REPEATED).map(|phrase| phrase.replace(char::is_control, " "));
    let rest = (more > 0).then(|| format!("and {more} more, under `assumed` in the scenario"));
    first.chain(rest).collect()
}

/// Lines that begin `Assumed` and end in a line break, or nothing if nothing is assumed.
pub fn briefly(assumed: &[String]) -> String {
    let lines = first_few(assumed).into_iter().enumerate();
    lines.map(|(at, line)| format!("{:7}  {line}\n", if at == 0 { "Assumed" } else { "" })).collect()
}
