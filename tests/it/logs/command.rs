use super::{SECRET, assistant, batch_line, lines};
use crate::support::{Done, Sandbox, read};
use serde_json::Value;

const PILOT: &str = "input_tokens,output_tokens\n1000,100\n1000,100\n";

fn with(name: &str, text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.write(name, text);
    sandbox
}

fn json(sandbox: &Sandbox, words: &str) -> Value {
    serde_json::from_str(&sandbox.ok(&format!("{words} --json"))).unwrap()
}

fn refused(sandbox: &Sandbox, words: &str) -> Done {
    let done = sandbox.fansim(&words.split(' ').collect::<Vec<_>>());
    assert_eq!(done.code, 2, "{words}: {}", done.out);
    done
}

fn mean_bill(sandbox: &Sandbox) -> f64 {
    let sweep =
        "sweep job/scenario.toml --runs 5 --no-charts --set max_usd=inf --set work.sample_uncertainty=false";
    json(sandbox, sweep)["rows"][0]["spent_usd_mean"].as_f64().unwrap()
}

#[test]
fn the_scenario_bills_what_the_logs_cost_at_the_size_asked() {
    let sandbox = with("pilot.csv", format!("\u{feff}{PILOT}"));
    let told = json(&sandbox, "fit pilot.csv --model claude-sonnet-5-5 --workers 10 --out job");
    assert_eq!(
        (&told["workers"], &told["input_tokens"], &told["priced_usd"]),
        (&2.into(), &2000.into(), &0.006.into())
    );
    assert_eq!(mean_bill(&sandbox), 0.03);
}

#[test]
fn nothing_is_replaced_without_force_and_a_log_never() {
    let sandbox = with("pilot.csv", PILOT);
    let theirs = "cost\n1\n";
    sandbox.write("job/workers.csv", theirs);
    let fit = "fit pilot.csv --model claude-sonnet-5-5 --out job";
    assert!(refused(&sandbox, fit).err.contains("--force"));
    assert!(
        refused(&sandbox, "fit job --model claude-sonnet-5-5 --out job --force")
            .err
            .contains("one of the logs")
    );
    assert_eq!(
        sandbox.snapshot("job").into_iter().collect::<Vec<_>>(),
        [("workers.csv".into(), theirs.into())]
    );
    sandbox.ok(&format!("{fit} --force"));
    assert_ne!(read(sandbox.path("job/workers.csv")), theirs);
}

#[test]
fn an_unknown_model_gives_totals_and_the_way_to_price_it() {
    let sandbox = with("pilot.csv", PILOT);
    let fit = "fit pilot.csv --model house --out job";
    let done = refused(&sandbox, fit);
    assert!(done.out.contains("2,000 input") && done.err.contains("--price 'house=INPUT,OUTPUT'"));
    let told = json(&sandbox, fit);
    assert!(told["scenario"].is_null() && told["priced_usd"].is_null() && told["reason"].is_string());
    assert!(!sandbox.path("job").exists());
    sandbox.ok(&format!("{fit} --price house=1,5"));
    assert_eq!(mean_bill(&sandbox), 0.003);
    sandbox.ok(&format!("{fit} --price house=claude-sonnet-5-5 --force"));
    assert_eq!(mean_bill(&sandbox), 0.006);
}

#[test]
fn placeholders_need_a_figure() {
    let sandbox = with("t.jsonl", lines(&[assistant(None, "a", 1, None)]));
    assert!(refused(&sandbox, "fit t.jsonl --out job").err.contains("--output-tokens"));
    assert!(json(&sandbox, "fit t.jsonl --out job")["scenario"].is_null());
    let told = json(&sandbox, "fit t.jsonl --out job --output-tokens 500");
    assert_eq!((&told["output_tokens"], &told["fitted_usd"]), (&1.into(), &0.00537.into()));
    assert_eq!(mean_bill(&sandbox), 0.00537);
}

#[test]
fn a_folder_may_hold_other_files_and_an_earlier_fit_and_no_text_gets_out() {
    let sandbox = with("logs/deep/results", lines(&[batch_line(1), batch_line(2)]));
    sandbox.write("logs/notes.md", format!("{SECRET}\n| input_tokens | meaning |\n"));
    sandbox.write("logs/requests.jsonl", format!("{{\"custom_id\": \"a\", \"body\": \"{SECRET}\"}}\n"));
    sandbox.write("logs/chart.png", [0; 64]);
    let fit = "fit logs logs/deep/results --out logs/job --force";
    let words = sandbox.ok(fit);
    let told = json(&sandbox, fit);
    assert_eq!((&told["workers"], told["skipped"].as_array().unwrap().len()), (&2.into(), 3));
    let files = sandbox.snapshot("logs/job").into_values().map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(files.chain([words, told.to_string()]).all(|text| !text.contains("merger")));

    assert!(refused(&sandbox, "fit logs/notes.md").err.contains("notes.md"));
    sandbox.write("logs/more.csv", "cost\nabc\n");
    assert!(refused(&sandbox, fit).err.contains("more.csv, line 2"));
}

#[test]
fn a_field_that_is_absent_or_holds_text_is_no_phase() {
    let sandbox = with("pilot.csv", format!("text,cost\n{SECRET},1\n"));
    let done = refused(&sandbox, "fit pilot.csv --phase-by text");
    assert!(done.err.contains("not a short name") && !done.err.contains("merger"));
    sandbox.write("batch.jsonl", lines(&[batch_line(1)]));
    assert!(refused(&sandbox, "fit batch.jsonl --phase-by stage").err.contains("field `stage`"));
}

#[test]
fn requests_include_those_that_rows_add_up() {
    let sandbox = with("pilot.csv", "turns,input_tokens,output_tokens\n12,9000,900\n1,500,50\n");
    let told = json(&sandbox, "fit pilot.csv --model claude-sonnet-5-5 --out job");
    assert_eq!((&told["requests"], &told["totals"]), (&13.into(), &1.into()));

    sandbox.write("job/workers.csv", "input_tokens,output_tokens\n12.000,800\n");
    assert!(refused(&sandbox, "run job/scenario.toml").err.contains("`12.000`"));
}
