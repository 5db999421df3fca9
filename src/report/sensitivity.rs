//! What `sensitivity` found, in words and as JSON.

use super::decision::{verdict_lines, verdicts_json};
use super::figures::shown;
use super::json::{self, Object};
use super::words::{count, labelled};
use crate::decide::require::Status;
use crate::decide::sensitivity::{Effect, Moved, Sensitivity, Tolerance};
use crate::sweep::Column;
use serde_json::{Value, json};

/// So many guesses are listed for each column.
const SHOWN: usize = 6;

/// What a column is called above its ranking: `the mean bill`, or its name.
pub fn subject(column: &Column) -> &str {
    match &column.name[..] {
        "spent_usd_mean" => "the mean bill",
        "duration_s_mean" => "the mean time",
        name => name,
    }
}

/// For a person.
pub fn text(found: &Sensitivity) -> String {
    let Sensitivity { name, percent, requirements, base, .. } = found;
    let runs = count(base.summary.runs, "run");
    let mut parts = vec![format!(
        "{name}: each guess down and up by {percent}%, on the same {runs}\n{}",
        verdict_lines("  ", requirements, base)
    )];
    parts.extend(found.columns.iter().map(|column| ranking(found, column)));
    parts.push(match base.status() {
        Status::Met => tolerances(found),
        _ => "The requirements are not met as it is, so no guess has room to be off. `fansim solve` finds limits that meet them.\n".to_owned(),
    });
    parts.extend((!found.idle.is_empty()).then(|| format!("No effect: {}\n", found.idle.join(", "))));
    parts.join("\n")
}

fn ranking(found: &Sensitivity, column: &Column) -> String {
    let heading =
        format!("Effect on {}, which is {}", subject(column), shown(column.of(&found.base.summary)));
    let mut ranked = found.ranked(column);
    ranked.retain(|effect| found.swing(effect, column) > 0.0);
    if ranked.is_empty() {
        return heading + ": none\n";
    }
    let line = |effect: &&Effect| {
        let [down, up] = effect.moved.each_ref().map(|side| shown(column.of(&side.judged.summary)));
        let percent = effect.moved[0].percent;
        let remark = if percent == found.percent { String::new() } else { format!(", by only {percent}%") };
        (effect.key.clone(), format!("{down} if down, {up} if up{remark}"))
    };
    let rest =
        (ranked.len() > SHOWN).then(|| format!("  and {} more; --json lists all\n", ranked.len() - SHOWN));
    let lines: Vec<_> = ranked.iter().take(SHOWN).map(line).collect();
    format!("{heading}\n{}{}", labelled("  ", &lines), rest.unwrap_or_default())
}

/// The guesses with the least room first.
fn tolerances(found: &Sensitivity) -> String {
    let mut all: Vec<_> =
        found.effects.iter().filter_map(|effect| Some((&effect.key, effect.tolerance?))).collect();
    let room = |side: &Tolerance| side.then_fails.map_or(u32::MAX, |_| side.percent);
    all.sort_by_key(|(_, sides)| sides.iter().map(room).min());
    let line = |&(key, [down, up]): &(&String, [Tolerance; 2])| {
        let limit = |side: Tolerance, way: &str| {
            Some(format!("{}% {way}, then {}", side.percent, found.requirements.list()[side.then_fails?]))
        };
        let limits: Vec<String> = [limit(up, "up"), limit(down, "down")].into_iter().flatten().collect();
        let free = format!("none fails from {}% down to {}% up", down.percent, up.percent);
        (key.clone(), if limits.is_empty() { free } else { limits.join("; ") })
    };
    format!(
        "How far each can be off before a requirement is no longer met\n{}",
        labelled("  ", &all.iter().map(line).collect::<Vec<_>>())
    )
}

/// For a program.
pub fn json(found: &Sensitivity) -> Object {
    let figures = |summary| json::summary(&[], 0, &found.columns, summary);
    let guess = |effect: &Effect| {
        let side = |side: usize| {
            let (Moved { percent, judged }, tolerance) =
                (&effect.moved[side], effect.tolerance.map(|sides| sides[side]));
            let fails = tolerance
                .and_then(|side| side.then_fails)
                .map(|one| found.requirements.list()[one].to_string());
            let mut object = json::summary(&[], 0, &found.columns, &judged.summary);
            object.insert("percent".into(), json!(percent));
            object.insert("passes".into(), json!(judged.status() == Status::Met));
            object.insert("holds_to_percent".into(), json!(tolerance.map(|side| side.percent)));
            object.insert("then_fails".into(), json!(fails));
            object
        };
        json!({ "key": effect.key, "down": side(0), "up": side(1) })
    };
    let ranking = |column: &Column| {
        (column.name.clone(), found.ranked(column).iter().map(|effect| &effect.key[..]).collect())
    };
    let entries: [(&str, Value); 6] = [
        ("name", json!(found.name)),
        ("base", figures(&found.base.summary).into()),
        ("requirements", verdicts_json(&found.requirements, &found.base)),
        ("guesses", found.effects.iter().map(guess).collect()),
        ("rankings", found.columns.iter().map(ranking).collect::<Object>().into()),
        ("no_effect", json!(found.idle)),
    ];
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
