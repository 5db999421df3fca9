//! Finding the plan in a reply, and refusing the reply that has none.

use super::reply;
use fansim::internals::import::{Proposal, Rejection};
use fansim::units::Usd;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

const PLAN: &str = r#"{"n": 2, "rationale": "by layer", "tasks": ["a", "b"]}"#;
const OTHER: &str = r#"{"n": 1, "tasks": ["c"]}"#;
const PROSE: &[&str] = &[
    "{",
    "}",
    "[",
    "]",
    "\"",
    "\\",
    ":",
    ",",
    " ",
    "\n",
    "```json\n",
    "word",
    "é",
    "😀",
    "\0",
    "7",
    "{\"",
    "{\"a\":",
    "{\"a\": \"",
    "{\"a\": [",
    "{}",
    "{the task}",
];

fn envelope(result: &str, cost: f64) -> String {
    json!({ "type": "result", "result": result, "session_id": "s", "total_cost_usd": cost }).to_string()
}

fn text(random: &mut ChaCha8Rng, pieces: &[&str], most: usize) -> String {
    (0..random.random_range(0..=most)).map(|_| pieces[random.random_range(0..pieces.len())]).collect()
}

#[test]
fn a_plan_comes_back_out_of_any_prose() {
    let in_tasks = [PROSE, &[PLAN, OTHER, "\"n\": 3"]].concat();
    for seed in 0..5000 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let tasks: Vec<String> =
            (0..=seed % 5).map(|_| format!("Do {}", text(&mut random, &in_tasks, 8))).collect();
        let mut whole = [text(&mut random, PROSE, 20), reply(&tasks), text(&mut random, PROSE, 20)].concat();
        for _ in 0..seed % 3 {
            whole = envelope(&whole, 0.5);
        }
        assert_eq!(
            Proposal::find(&whole).as_ref().map(Proposal::tasks),
            Ok(&tasks[..]),
            "seed {seed}: {whole}"
        );
    }
}

#[test]
fn arbitrary_bytes_give_a_valid_plan_or_a_refusal() {
    let pieces = [
        PROSE,
        &[PLAN, OTHER, "{\"n\":", "\"tasks\":", "{\"type\":\"result\",\"result\":", "1e999", "\\ud800"],
    ]
    .concat();
    let mut accepted = 0;
    for seed in 0..20_000 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut bytes = text(&mut random, &pieces, 20).into_bytes();
        let noise = [0.0, 0.02, 1.0][seed as usize % 3];
        bytes
            .iter_mut()
            .for_each(|byte| *byte = if random.random_bool(noise) { random.random() } else { *byte });
        if let Ok(proposal) = Proposal::find(&String::from_utf8_lossy(&bytes)) {
            assert_eq!(
                Proposal::find(&reply(proposal.tasks())).unwrap().tasks(),
                proposal.tasks(),
                "seed {seed}"
            );
            assert!(proposal.dependences().is_empty());
            accepted += 1;
        }
    }
    assert!(accepted > 1000, "{accepted}");
}

/// A search that went back for each brace would take hours here.
#[test]
fn a_plan_is_found_after_a_megabyte_of_openings() {
    for opening in ["{", "{\"a\":", "{\"", "{\"a\":\"", "{\"a\":[", "{ ", "\"", "{\"tasks\":[", "{\"n\":"] {
        let junk = opening.repeat((1 << 20) / opening.len());
        assert!(Proposal::find(&junk).is_err(), "{opening}");
        assert_eq!(Proposal::find(&(junk + PLAN)).map(|plan| plan.tasks().len()), Ok(2), "{opening}");
    }
}

#[test]
fn the_one_plan_is_found_wherever_it_is() {
    let event = json!({ "type": "assistant", "session_id": "s", "input": { "n": 1, "tasks": ["c"] } });
    for reply in [
        PLAN.replace('2', "2.0"),
        format!("{PLAN} To repeat: {PLAN}"),
        format!(r#"{{"answer": {{"plans": [{PLAN}]}}}}"#),
        format!(r#"{{"n": "<count>", "tasks": ["<prompt>"]}} {PLAN} {{"n": 3, "tasks": [...]}} {{"n": 5}}"#),
        format!("{{\"n\": 2, \"tasks\": [\"a\", \nSorry, again: {PLAN}"),
        json!({ "content": [{ "type": "text", "text": PLAN }] }).to_string(),
        format!(r#"{{"type": "result", "result": "", "structured_output": {PLAN}}}"#),
        format!("{event}\n{}\n", envelope(PLAN, 0.1)),
        format!("[{event}, {}]", envelope(PLAN, 0.1)),
    ] {
        assert_eq!(Proposal::find(&reply).map(|plan| plan.tasks().join("")), Ok("ab".to_owned()), "{reply}");
    }
}

#[test]
fn a_plan_that_is_cut_off_anywhere_is_refused() {
    for whole in [reply(&[OTHER, "b"]), envelope(PLAN, 0.1)] {
        for end in 0..whole.len() {
            assert!(Proposal::find(&whole[..end]).is_err(), "{}", &whole[..end]);
        }
    }
    assert_eq!(Proposal::find(&format!("{OTHER} No, better: {}", &PLAN[..50])), Err(Rejection::CutOff));
}

#[test]
fn each_refusal_gives_its_reason() {
    let failed = r#"{"type": "result", "is_error": true, "result": "Credit balance\nis too low"}"#;
    for (text, reason) in [
        ("I would use three.", "no plan"),
        (&format!("{PLAN} or {OTHER}"), "two plans"),
        (&format!("{} {OTHER}", envelope(PLAN, 0.1)), "two plans"),
        (&format!("{PLAN} {}", PLAN.replace('2', "3")), "two plans"),
        (r#"{"tasks": ["a"]}"#, "no `n`"),
        (r#"{"n": 1}"#, "no `tasks`"),
        (r#"{"n": 0, "tasks": []}"#, "`n` is 0,"),
        (r#"{"n": 1.5, "tasks": ["a"]}"#, "`n` is 1.5,"),
        (r#"{"n": "1", "tasks": ["a"]}"#, "`n` is a string"),
        (r#"{"n": 3, "tasks": ["a"]}"#, "number of tasks is 1"),
        (r#"{"n": 1, "tasks": "a"}"#, "`tasks` is a string"),
        (r#"{"n": 1, "tasks": ["a"], "tasks": ["b"]}"#, "`tasks` twice"),
        (r#"{"n": 2, "tasks": ["a", " \u200b\n"]}"#, "task 2 is blank"),
        (&format!(r#"{{"n": 1, "tasks": [{OTHER}]}}"#), "task 1 is an object"),
        (&format!(r#"{{"n": 1, "tasks": ["Answer {OTHER}"]}}"#), "JSON is broken"),
        (r#"{"n": 1, "tasks": ["a",]}"#, "trailing comma"),
        (&reply(&["a"; 1001]), "1 to 1,000"),
        (failed, "failed: Credit balance is too low"),
        (r#"{"type": "result", "subtype": "error_max_turns"}"#, "error_max_turns"),
        (r#"{"type": "system", "session_id": "s"}"#, "cut off"),
        (&envelope(PLAN, -1.0), "total_cost_usd"),
    ] {
        let refusal = Proposal::find(text).expect_err(text).to_string();
        assert!(refusal.contains(reason), "{text}: {refusal}");
    }
}

#[test]
fn the_cost_is_the_envelopes_own_last_total() {
    let cost = |reply: String| Proposal::find(&reply).unwrap().planner_cost;
    assert_eq!(cost(PLAN.to_owned()), None);
    assert_eq!(cost(envelope(PLAN, 0.117_523_750_000_000_01)), Some(Usd(117_523_750_000)));
    assert_eq!(cost(envelope("Thinking.", 0.1) + &envelope(PLAN, 0.3)), Some(Usd::cents(30)));
    assert_eq!(cost(envelope(&envelope(PLAN, 0.0), 0.3)), Some(Usd::cents(30)));
}
