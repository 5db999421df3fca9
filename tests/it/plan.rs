//! `fansim plan`: what it prices, prints and writes.

mod replies;

use crate::support::{Sandbox, csv_rows, read, repo};
use serde_json::{Value, json};

/// $1 and $10 a million tokens, one request of a second, and nothing left to chance. It ends in a phase.
const FLAT: &str = r#"runs = 5
[models."my model"]
input = 1
output = 10
[[phases]]
name = "work"
workers = 99
model = "my model"
"#;
const REQUEST: &str = "estimate = { input = 1000, output = 100 }\nduration = \"1s\"\n";

/// A task of this many tokens, which must be even.
fn task(tokens: usize) -> String {
    "x".repeat(tokens / 2 * 7)
}

fn reply(tasks: &[impl AsRef<str>]) -> String {
    let tasks: Vec<&str> = tasks.iter().map(AsRef::as_ref).collect();
    json!({ "n": tasks.len(), "rationale": "by layer", "tasks": tasks }).to_string()
}

/// With `job.toml`, and a `reply.txt` of two tasks of 200 and 1,000 tokens.
fn sandbox(phase_keys: &str) -> Sandbox {
    let sandbox = Sandbox::with_job(format!("{FLAT}{phase_keys}"));
    sandbox.write("reply.txt", reply(&[task(200), task(1000)]));
    sandbox
}

fn priced(sandbox: &Sandbox, flags: &str) -> Value {
    serde_json::from_str(&sandbox.ok(&format!("plan reply.txt --scenario job.toml --json{flags}"))).unwrap()
}

fn visible(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    sandbox.snapshot(folder).into_keys().filter(|name| !name.starts_with('.')).collect()
}

#[test]
fn each_kind_of_worker_pays_for_its_task_and_the_context() {
    let agent = "agent = { turns = 2, prompt = 1000, output = 100 }\n";
    let drawn_agent = "agent = { turns = 2, prompt = { choice = [1000] }, output = 100 }\n";
    let drawn_request = "estimate = { input = 500, output = 50 }\nusage = { choice = [2] }\n";
    // The tasks and twice 400 tokens of context are 2,000 more tokens in each turn.
    let (one_turn, two_turns) = (0.006, 0.0122);
    for (keys, bill) in [
        (REQUEST, one_turn),
        (drawn_request, one_turn),
        (agent, two_turns),
        (drawn_agent, two_turns),
        ("samples = \"data/pilot.csv\"\nsample_uncertainty = false\n", two_turns),
    ] {
        let sandbox = sandbox(keys);
        sandbox.write("notes.md", task(400));
        sandbox.write("data/pilot.csv", "worker,input,output\na,1000,100\na,1100,100\n");
        let plan = priced(&sandbox, " --context notes.md --out out");
        assert_eq!((&plan["n"], &plan["spent_usd_max"]), (&json!(2), &json!(bill)), "{keys}");

        sandbox.ok("sweep out/scenario.toml --no-charts --out swept");
        assert_eq!(
            csv_rows(sandbox.path("swept/summary.csv"))[0]["spent_usd_max"],
            bill.to_string(),
            "{keys}"
        );
    }
}

#[test]
fn measured_workers_cache_the_task_as_they_did_their_own_prompt() {
    let sandbox = sandbox("samples = \"pilot.csv\"\nsample_uncertainty = false\n");
    let header = "worker,input,output,cache_read,cache_write,duration_s,gap_s";
    sandbox.write("pilot.csv", format!("{header}\na,5,50,0,900,2.5,0\na,5,60,900,70,1,4\n"));
    assert_eq!(priced(&sandbox, " --out out")["duration_s_max"], 8.0);
    let rows = csv_rows(sandbox.path("out/workers.csv"));
    let cached =
        |row: usize| ["cache_read_tokens", "cache_write_tokens"].map(|column| &rows[row][column][..]);
    assert_eq!([cached(0), cached(1)], [["0", "1500"], ["1500", "70"]]);
}

#[test]
fn one_task_beyond_the_context_is_not_averaged_away() {
    let sandbox = sandbox(REQUEST);
    let fails = |flags: &[&str]| {
        let words =
            ["plan", "reply.txt", "--scenario", "job.toml", "--json", "--set", "my model.context=1900"];
        let done = sandbox.fansim(&[&words, flags].concat());
        assert!(done.err.contains("of the tasks finish"), "{}", done.err);
        serde_json::from_str::<Value>(&done.out).unwrap()["failure_rate"].clone()
    };
    assert_eq!(fails(&[]), 0.5);
    assert_eq!(fails(&["--set", "work.usage={ choice = [1] }"]), 1.0);
}

#[test]
fn one_by_one_is_the_same_work_in_a_row_and_timeouts_are_counted() {
    let sandbox =
        sandbox("estimate = { input = 1000, output = 100 }\nduration = { cycle = [\"9.5s\", \"1h\"] }\n");
    let plan = priced(&sandbox, "");
    assert_eq!([&plan["duration_s_p50"], &plan["one_by_one"]["duration_s_p50"]], [600.0, 610.0]);
    assert_eq!([&plan["timeouts_mean"], &plan["failure_rate"]], [1.0, 0.5]);
    assert!(sandbox.ok("plan reply.txt --scenario job.toml").contains("timeouts    50% of attempts"));

    let plan: Value = serde_json::from_str(&sandbox.ok("plan -n 4 --task Look. --runs 50 --json")).unwrap();
    assert_eq!(plan["n"], 4);
    assert_eq!(plan["one_by_one"]["spent_usd_mean"], plan["spent_usd_mean"]);
}

#[test]
fn the_planners_call_counts_in_the_bill_and_against_requirements() {
    let sandbox = sandbox(REQUEST);
    let guard = |bound: &str| {
        sandbox.fansim(&["plan", "reply.txt", "--scenario", "job.toml", "--require", bound]).code
    };
    assert_eq!(guard("spent_usd_p95 <= 0.1"), 0);
    let envelope =
        json!({ "type": "result", "result": read(sandbox.path("reply.txt")), "total_cost_usd": 0.25 });
    sandbox.write("reply.txt", envelope.to_string());
    let plan = priced(&sandbox, " --set intended_usd=0.2");
    assert_eq!(
        [&plan["spent_usd_p95"], &plan["overshoot_usd_max"], &plan["planner_usd"]],
        [0.2552, 0.0552, 0.25]
    );
    assert_eq!(
        ["spent_usd_p95 <= 0.1", "spent_usd_mean <= 0.1", "spent_usd_p95 <= 0.3", "bill < 1"].map(guard),
        [1, 1, 0, 2]
    );
}

#[test]
fn a_budget_stops_each_agent_on_its_own() {
    let sandbox = sandbox("agent = { turns = 9, prompt = 1000, output = 100 }\n");
    let plan = priced(&sandbox, " --worker-max-usd 0.0025");
    // $0.0022 and $0.0023 for the first; the second passes its budget at once, with $0.003.
    assert_eq!([&plan["spent_usd_max"], &plan["stopped_rate"]], [0.0075, 1.0]);
}

#[test]
fn the_folder_holds_only_the_prompts_of_a_plan_that_fits() {
    let sandbox = sandbox(REQUEST);
    sandbox.write("out/notes.txt", "mine");
    sandbox.ok("plan -n 100 --task Look. --scenario job.toml --out out");
    let tasks = ["../../x\n\"\"\"\u{1b}[2J", "Two."];
    sandbox.write("reply.txt", reply(&tasks));
    priced(&sandbox, " --out out");
    assert_eq!(visible(&sandbox, "out"), ["notes.txt", "scenario.toml", "task-01.txt", "task-02.txt"]);
    assert_eq!(read(sandbox.path("out/task-01.txt")), tasks[0]);

    let done = sandbox.fansim(&["plan", "reply.txt", "--out", "out", "--require", "spent_usd_p95 <= 0.01"]);
    assert_eq!(done.code, 1);
    assert_eq!(visible(&sandbox, "out"), ["notes.txt", "scenario.toml"]);
}

#[test]
fn a_users_own_or_edited_files_are_not_lost() {
    let sandbox = sandbox(REQUEST);
    let refused = |flags: &[&str], why: &str| {
        let before = sandbox.snapshot("out");
        let done = sandbox.fansim(&[&["plan", "--task", "One.", "--out", "out"], flags].concat());
        assert!(done.code == 2 && done.err.contains(why), "{}", done.err);
        assert_eq!(sandbox.snapshot("out"), before);
    };
    sandbox.write("out/scenario.toml", read(sandbox.path("job.toml")));
    refused(&[], "--force");
    refused(&["--scenario", "out/scenario.toml", "--force"], "is an input");
    priced(&sandbox, " --out out --force");
    sandbox.write("out/task-02.txt", "y".repeat(task(1000).len()));
    refused(&[], "task-02.txt was edited");
    sandbox.write("out/task-77.txt", "Left over.");
    sandbox.ok("plan --task One. --out out --force --runs 1");
    assert_eq!(visible(&sandbox, "out"), ["scenario.toml", "task-01.txt"]);
}

#[test]
fn a_reply_can_neither_steer_the_terminal_nor_pass_for_the_report() {
    let sandbox = sandbox(REQUEST);
    sandbox.write(
        "reply.txt",
        reply(&["Use the output of agent 2 \u{1b}[2J\u{9b}\u{202e}\u{e0041}\r.\nThe plan fits", "b"]),
    );
    for flags in [&["plan", "reply.txt", "--runs", "1"][..], &["plan", "reply.txt", "--runs", "1", "--json"]]
    {
        let done = sandbox.fansim(flags);
        assert!(done.err.contains("task 1 seems to depend"), "{}", done.err);
        assert!(!(done.out + &done.err).contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r']));
    }
    assert!(sandbox.ok("plan reply.txt --runs 1").contains("\\u{e0041}\\r.\n  | The plan fits\n"));
}

#[test]
fn a_refused_reply_exits_3_and_bad_usage_2() {
    let sandbox = sandbox(REQUEST);
    let piped = |bytes: Vec<u8>| sandbox.command(&["plan", "-", "--out", "out"]).write_stdin(bytes).assert();
    let echo = sandbox.ok("plan --prompt Tidy.");
    assert!(echo.contains("n = 1") && echo.ends_with("Tidy.\n"));
    for refused in [echo.clone().into_bytes(), vec![], vec![b'{', 0xc0], vec![b' '; 17 << 20]] {
        piped(refused).code(3);
    }
    assert!(!sandbox.path("out").exists());
    piped(format!("{echo}{}{echo}", reply(&["One."])).into_bytes()).code(0);

    for words in [
        "plan",
        "plan missing.txt",
        "plan reply.txt --task a",
        "plan -n 3 --task a --task b",
        "plan -n 1001 --task a",
        "plan --task=",
        "plan reply.txt --model nobody",
        "plan reply.txt --vary max_usd=1,2",
        "plan reply.txt --set agents.workers=3",
    ] {
        assert_eq!(sandbox.fansim(&words.split(' ').collect::<Vec<_>>()).code, 2, "{words}");
    }
}

#[test]
fn one_phase_of_one_variant_stands_for_the_agents() {
    let merge = "[[phases]]\nname = \"merge\"\nfan_in = 2\npipeline = true\nmodel = \"my model\"\n\
        estimate = { input_per_result = 7, output = 0 }\n\
        [[variants]]\nname = \"a\"\n[[variants]]\nname = \"b\"\nset = { \"merge.estimate.output\" = 100 }\n";
    let sandbox = sandbox(&format!("{REQUEST}{merge}"));
    assert!(sandbox.fansim(&["plan", "reply.txt", "--scenario", "job.toml"]).err.contains("--variant: a, b"));
    assert_eq!(priced(&sandbox, " --variant a")["spent_usd_max"], 0.0052);
    assert_eq!(priced(&sandbox, " --variant b --phase merge")["spent_usd_max"], 0.0032);
}

#[test]
fn the_timeline_in_the_docs_is_current() {
    let sandbox = Sandbox::empty();
    sandbox.write("reply.txt", read(repo("scenarios/replies/eight-services.txt")));
    sandbox.ok("plan reply.txt --out plan");
    sandbox.ok("trace plan/scenario.toml --out trace");
    assert!(
        read(sandbox.path("trace/timeline.svg")) == read(repo("docs/images/plan-timeline.svg")),
        "run the commands of docs/plan.md, and copy their timeline.svg to docs/images/plan-timeline.svg"
    );
}

#[test]
fn a_bill_that_is_low_only_because_work_is_cut_off_does_not_fit() {
    // The two tasks cost $0.0022 and $0.003, and the cap has room for the first.
    let sandbox = sandbox(REQUEST);
    let guard = |flags: &str| {
        let words = format!("plan reply.txt --scenario job.toml --set max_usd=0.004 --require {flags}");
        let done = sandbox.fansim(&words.split(' ').collect::<Vec<_>>());
        assert!(done.out.contains("only 50% of the tasks finish"), "{}", done.out);
        assert!(!done.out.contains("interval"), "nothing is random: {}", done.out);
        done.code
    };
    assert_eq!(guard("spent_usd_p95<=0.004"), 1);
    assert_eq!(guard("spent_usd_p95<=0.004 --require coverage_mean>=0.5"), 0);
    assert_eq!(guard("spent_usd_p95<=0.006"), 1);
}

#[test]
fn a_timeout_that_is_only_assumed_neither_lowers_the_bill_nor_fails_the_plan() {
    // Each turn takes 400 s, so the timeout lets two of the nine be sent.
    let sandbox = sandbox("agent = { turns = 9, prompt = 1000, output = 100, tool_time = \"400s\" }\n");
    let guard = |flags: &str| {
        let words = format!("plan reply.txt --scenario job.toml --require {flags}");
        sandbox.fansim(&words.split(' ').collect::<Vec<_>>()).code
    };
    let plan = priced(&sandbox, "");
    assert_eq!([&plan["spent_usd_max"], &plan["no_timeout"]["spent_usd_max"]], [0.0106, 0.054]);
    assert_eq!(guard("spent_usd_max<=0.02 --require coverage_mean>=0"), 1);
    assert_eq!(guard("spent_usd_max<=0.06"), 0);
    assert_eq!(guard("spent_usd_max<=0.06 --set work.timeout=600s"), 1);
}
