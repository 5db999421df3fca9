//! The right price or a refusal. Sonnet 5.5 costs 2 for input, 10 for output, 2.50 or 4 for a write and 0.10 for a read.

use super::lines;
use crate::support::{Sandbox, read};
use serde_json::{Value, json};

pub const SONNET: &str = "claude-sonnet-5-5";

/// What `fit --json` says of these files, and where it ran.
pub fn fit(files: &[&str], flags: &str) -> (Value, Sandbox) {
    let sandbox = Sandbox::empty();
    files.iter().enumerate().for_each(|(number, text)| sandbox.write(&format!("logs/{number}.jsonl"), text));
    let told = sandbox.ok(format!("fit logs --out job --json {flags}").trim_end());
    (serde_json::from_str(&told).unwrap(), sandbox)
}

#[track_caller]
pub fn assert_bill(files: &[&str], flags: &str, expected: f64) {
    let (told, _) = fit(files, flags);
    let bill = told["fitted_usd"].as_f64().unwrap_or_else(|| panic!("{}", told["reason"]));
    assert!((bill - expected).abs() <= 1e-4 * expected, "{bill}, not {expected}, for {files:?}");
}

#[track_caller]
pub fn assert_refused(files: &[&str], flags: &str, words: &str) {
    let (told, sandbox) = fit(files, flags);
    assert!(told["reason"].as_str().is_some_and(|reason| reason.contains(words)), "{told:#}");
    assert!(told["fitted_usd"].is_null() && !sandbox.path("job").exists());
}

/// The first row of `run --json` on the fitted scenario, with nothing left to chance.
pub fn run(sandbox: &Sandbox) -> Value {
    let told = sandbox
        .ok("run job/scenario.toml --runs 1 --json --set work.sample_uncertainty=false --set work.drift=0");
    serde_json::from_str::<Value>(&told).unwrap()["rows"][0].take()
}

fn reply(model: &str, usage: Value) -> String {
    json!({"model": model, "usage": usage}).to_string()
}

fn message(session: &str, uuid: &str, id: &str, input: u32) -> Value {
    json!({"type": "assistant", "sessionId": session, "uuid": uuid, "message": {
        "id": id, "model": SONNET, "stop_reason": "end_turn", "usage": {"input_tokens": input, "output_tokens": 1000}}})
}

pub fn span(id: &str, name: &str, seconds: [u64; 2], mut attributes: Value) -> Value {
    attributes["gen_ai.request.model"] = SONNET.into();
    let [start, end] = seconds.map(|second| ((1_790_000_000 + second) * 1_000_000_000).to_string());
    json!({"traceId": "t", "spanId": id, "name": name, "startTimeUnixNano": start, "endTimeUnixNano": end, "attributes": attributes})
}

#[test]
fn what_changes_the_price_reaches_the_forecast() {
    let with = |more: Value| {
        let mut usage = json!({"input_tokens": 100_000, "output_tokens": 10_000});
        usage.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        usage
    };
    let step = |kind: &str, model: &str| with(json!({"type": kind, "model": model}));
    let twelve_hours = json!({"input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 100_000,
        "cache_write_tokens_details": {"ttl_12h_tokens": 100_000, "ttl_30m_tokens": 0}}});
    let audio = json!({"prompt_tokens": 1000, "completion_tokens": 1000,
        "prompt_tokens_details": {"audio_tokens": 500}, "completion_tokens_details": {"audio_tokens": 500}});
    let advised = json!({"iterations": [{"type": "message", "input_tokens": 100_000, "output_tokens": 10_000},
        {"type": "advisor_message", "model": "claude-opus-5-5", "input_tokens": 50_000, "output_tokens": 5000}]});
    for (log, expected) in [
        (reply(SONNET, with(json!({"service_tier": "batch"}))), 0.15),
        (reply(SONNET, with(json!({"inference_geo": "us"}))), 0.33),
        (reply(SONNET, with(json!({"server_tool_use": {"web_search_requests": 7}}))), 0.37),
        (
            reply(
                SONNET,
                with(
                    json!({"cache_creation": {"ephemeral_1h_input_tokens": 10_000}, "server_tool_use": {"web_search_requests": 1}}),
                ),
            ),
            0.35,
        ),
        (reply(SONNET, with(json!({"cost": 0.9}))), 0.9),
        (reply(SONNET, with(json!({"cost": 0.1}))), 0.3),
        (reply(SONNET, with(advised)), 0.6),
        (reply(SONNET, with(json!({"iterations": [step("message", "sonnet-5.5")]}))), 0.3),
        (
            reply(
                SONNET,
                with(
                    json!({"iterations": [step("message", "claude-opus-5-5"), step("fallback_message", SONNET)]}),
                ),
            ),
            0.9,
        ),
        (
            json!({"custom_id": "mine", "response": {"model": SONNET, "usage": with(json!({}))}}).to_string(),
            0.3,
        ),
        (reply("claude-opus-5-5", with(json!({"speed": "fast"}))), 1.2),
        (reply("claude-opus-4-8-fast", with(json!({}))), 1.5),
        (reply("gpt-5-mini", with(json!({"service_tier": "priority"}))), 0.081),
        (reply("gemini-3.5-flash", with(json!({"serviceTier": "flex"}))), 0.12),
        (reply("openai/gpt-oss-120b", with(json!({"provider": "Groq"}))), 0.021),
        (reply("anthropic/claude-4.5-sonnet-thinking", with(json!({}))), 0.45),
        (reply("house-model", with(json!({"cost": 0.7}))), 0.7),
        (reply("gpt-5.6-sol", with(twelve_hours)), 1.55),
        (reply("gpt-audio-mini", audio), 0.0165),
    ] {
        let (told, sandbox) = fit(&[&log], "");
        for bill in [&told["fitted_usd"], &run(&sandbox)["spent_usd_mean"]] {
            assert!(bill.as_f64().is_some_and(|bill| (bill - expected).abs() < 1e-5), "{bill} for {log}");
        }
    }
}

#[test]
fn a_service_with_no_known_price_is_refused_until_it_has_one() {
    let usage = |key: &str, value: &str| json!({"input_tokens": 1_000_000, "output_tokens": 0, key: value, "completion_tokens": 100_000});
    for (model, key, value, label) in [
        ("claude-opus-4-6", "speed", "fast", "claude-opus-4-6-fast"),
        ("gpt-5-mini", "service_tier", "scale", "gpt-5-mini-scale"),
        ("gpt-oss-120b", "provider", "basement", "gpt-oss-120b@basement"),
    ] {
        let log = reply(model, usage(key, value));
        assert_refused(&[&log], "", &format!("--price '{label}="));
        assert_bill(&[&log], &format!("--price {label}=3,10"), 4.0);
    }
}

#[test]
fn a_reused_id_joins_nothing_and_a_copied_line_counts_once() {
    let session = |name: &str| {
        lines(&[1, 2].map(|turn| message(name, &format!("{name}{turn}"), "relay", 10_000 * turn)))
    };
    assert_bill(&[&session("a"), &session("b"), &session("a")], "", 0.16);
    let forked = lines(&[message("b", "new", "m1", 10_000), message("b", "newer", "m2", 20_000)]);
    assert_bill(&[&message("a", "old", "m1", 10_000).to_string(), &forked], "", 0.08);
    let relayed = |input: u32| json!({"id": "chatcmpl-1", "model": SONNET, "usage": {"prompt_tokens": input, "completion_tokens": 1000}});
    assert_bill(&[&lines(&[relayed(10_000), relayed(20_000), relayed(30_000)])], "", 0.15);
    assert_bill(&[&lines(&[relayed(10_000), relayed(10_000)])], "", 0.03);
}

#[test]
fn results_count_once_whether_their_totals_carry_on_or_restart() {
    let result = |session: &str, own: u32, total: u32| {
        let (input, output) = (40_000, 2000);
        lines(&[
            json!({"type": "result", "session_id": session, "uuid": total, "total_cost_usd": f64::from(total) / 10.0,
            "usage": {"input_tokens": own * input, "output_tokens": own * output},
            "modelUsage": {SONNET: {"inputTokens": total * input, "outputTokens": total * output}}}),
        ])
    };
    assert_bill(&[&result("s", 1, 3), &result("s", 1, 1), &result("s", 1, 2)], "", 0.3);
    assert_bill(&[&result("s", 1, 1), &result("fork", 2, 3), &result("other-fork", 1, 2)], "", 0.4);
    assert_bill(&[&result("s", 1, 1), &result("s", 2, 2)], "", 0.3);
    // Subagents make up the difference, in a release that starts from zero.
    let heading = lines(&[
        json!({"type": "system", "subtype": "init", "session_id": "s", "claude_code_version": "2.1.90"}),
    ]);
    assert_bill(&[&(heading.clone() + &result("s", 1, 1)), &(heading + &result("s", 1, 4))], "", 0.5);
}

#[test]
fn one_call_on_two_spans_counts_once_and_two_like_calls_twice() {
    let gen_ai = json!({"gen_ai.usage.input_tokens": 10_000, "gen_ai.usage.output_tokens": 1000});
    let inference = json!({"llm.token_count.prompt": 10_000, "llm.token_count.completion": 1000});
    let first = span("a", "chat", [0, 9], gen_ai.clone());
    assert_bill(&[&lines(&[first.clone(), span("b", "ChatAnthropic", [1, 8], inference)])], "", 0.03);
    assert_bill(&[&lines(&[first, span("b", "chat", [1, 8], gen_ai)])], "", 0.06);
}

#[test]
fn exports_that_overlap_count_once_and_share_their_workers() {
    let table = |rows: &[(u32, &str)]| {
        let row = |(minute, worker): &(u32, &str)| {
            format!("2026-12-01 10:{minute:02},{worker},{SONNET},10000,1000\n")
        };
        format!(
            "timestamp,worker,model,input_tokens,output_tokens\n{}",
            rows.iter().map(row).collect::<String>()
        )
    };
    let (told, _) = fit(
        &[&table(&[(1, "a"), (2, "a"), (2, "a")]), &table(&[(2, "a"), (2, "a"), (2, "b"), (3, "a")])],
        "",
    );
    assert_eq!((&told["requests"], &told["workers"]), (&5.into(), &2.into()));
}

#[test]
fn a_source_counts_the_cache_one_way_in_all_its_records() {
    let cached = |id: &str, input: u32| {
        span(
            id,
            "chat",
            [0, 1],
            json!({"ai.usage.inputTokens": input, "ai.usage.outputTokens": 100, "ai.usage.cachedInputTokens": 8000}),
        )
    };
    assert_bill(&[&lines(&[cached("a", 9000)])], "", 0.0038);
    assert_bill(&[&lines(&[cached("a", 9000)]), &lines(&[cached("b", 500)])], "", 0.0226);
    let header = "model,input_tokens,cache_read_tokens,output_tokens,total_tokens";
    assert_bill(
        &[&format!("{header}\n{SONNET},100000,80000,1000,101000\n{SONNET},100000,80000,1000,\n")],
        "",
        0.116,
    );
    assert_bill(&[&format!("{header}\n{SONNET},100000,80000,1000,181000\n")], "", 0.218);
    let always_within = format!("{header}\n{}", format!("{SONNET},100000,95000,1000,\n").repeat(10));
    assert_refused(&[&always_within], "", "may or may not include");
    assert_bill(&[&always_within], "--column prompt=input_tokens", 0.295);
}

#[test]
fn no_count_is_left_unread() {
    let table =
        |model: &str| format!("model,prompt_tokens,completion_tokens,total_tokens\n{model},1000,500,9500\n");
    assert_bill(&[&table("gemini-2.5-flash")], "", 0.02155);
    assert_refused(&[&table(SONNET)], "", "the total in `total_tokens`");
    assert_bill(&[&table(SONNET)], "--column total=", 0.007);
    let log = reply(SONNET, json!({"input_tokens": 1000, "output_tokens": 500, "citation_tokens": 2000}));
    assert_refused(&[&log], "", "`usage.citation_tokens`");
    assert_bill(&[&log], "--column tool_prompt=usage.citation_tokens", 0.011);
    let two = json!({"model": SONNET, "judge": {"input_tokens": 5, "output_tokens": 5}, "agent": {"input_tokens": 9, "output_tokens": 5}});
    assert_refused(&[&two.to_string()], "", "`judge.input_tokens` and `agent.input_tokens` differ");
    let gemini = json!({"modelVersion": "gemini-2.5-flash", "usageMetadata": {"promptTokenCount": 11_000, "cachedContentTokenCount": 10_000,
        "toolUsePromptTokenCount": 9000, "candidatesTokenCount": 300, "thoughtsTokenCount": 100, "totalTokenCount": 20_400}});
    assert_bill(&[&gemini.to_string()], "", 0.0043);
}

#[test]
fn missing_usage_is_imputed_or_refused() {
    let header = "task_id,model,input_tokens,output_tokens";
    assert_bill(&[&format!("{header}\na,{SONNET},2000,1000\nb,{SONNET},2000,0\n")], "", 0.028);
    assert_refused(&[&format!("{header}\nb,{SONNET},2000,0\n")], "", "--output-tokens");
    assert_bill(
        &[&format!("{header}\na,{SONNET},2000,1000\nb,{SONNET},7000,1000\nb,{SONNET},,\n")],
        "",
        0.062,
    );
    assert_refused(&[&format!("{header}\na,{SONNET},2000,1000\na,gpt-5,,\n")], "", "have no usage");
    assert_bill(&[&format!("{header},status\na,{SONNET},2000,1000,ok\nb,{SONNET},,,error\n")], "", 0.014);
    assert_refused(
        &[&format!("{header},state\na,{SONNET},2000,1000,busy\n")],
        "--running state=busy",
        "still running",
    );

    let compaction = |sizes: Value| {
        lines(&[
            message("s", "1", "m", 150_000),
            json!({"type": "system", "subtype": "compact_boundary", "sessionId": "s", "compactMetadata": sizes}),
        ])
    };
    assert_bill(&[&compaction(json!({"preTokens": 160_000, "postTokens": 4000}))], "", 0.67);
    assert_refused(&[&compaction(json!({"preTokens": 160_000}))], "", "compaction");
}

#[test]
fn a_page_is_not_the_whole_job() {
    let row = json!({"model": SONNET, "prompt_tokens": 1000, "completion_tokens": 100});
    let (told, sandbox) =
        fit(&[&json!({"data": [row, row], "total": 200, "page": 1}).to_string(), r#"{"data": []}"#], "");
    assert!(
        told["skipped"].as_array().unwrap().is_empty()
            && read(sandbox.path("job/scenario.toml")).contains("workers = 200")
    );
    assert!(
        sandbox.ok("run job/scenario.toml --runs 1").contains("Assumed  the pages hold 2 of 200 records")
    );
    let page = |has_more: bool| json!({"data": [row], "has_more": has_more}).to_string();
    assert_refused(&[&page(true)], "", "--workers");
    assert_bill(&[&page(true), &page(false)], "", 0.006);
}

#[test]
fn a_sum_keeps_its_requests_and_has_no_long_prompt_and_no_time() {
    let day = "start_time,end_time,num_model_requests,model,input_tokens,output_tokens\n1796083200,1796169600,400,claude-haiku-5-5,600000,60000\n";
    let (told, sandbox) = fit(&[day], "");
    assert_eq!((&told["fitted_usd"], &told["requests"]), (&0.09.into(), &400.into()));
    assert_eq!(
        read(sandbox.path("job/workers.csv")),
        "requests,input_tokens,output_tokens\n400,600000,60000\n"
    );
    assert_bill(
        &["date,model,input_tokens,output_tokens\n2026-12-01,claude-haiku-5-5,600000,60000\n"],
        "",
        0.09,
    );
    let long = "usage_date_utc,model_version,context_window,usage_input_tokens_no_cache,usage_output_tokens\n2026-12-01,claude-haiku-5-5,> 100k,600000,60000\n";
    assert_bill(&[long], "", 0.45);
}

#[test]
fn a_workers_time_has_its_gaps() {
    let table = |times: [&str; 2]| {
        format!(
            "timestamp,worker,model,input_tokens,output_tokens,duration_s\n{}",
            times.map(|time| format!("{time},w,{SONNET},9,9,10\n")).concat()
        )
    };
    let seconds = |log: &str, flags: &str| run(&fit(&[log], flags).1)["duration_s_mean"].as_f64().unwrap();
    assert_eq!(seconds(&table(["3/4/2026 11:50 AM", "3/4/2026 12:15 PM"]), ""), 1510.0);
    assert_eq!(seconds(&table(["12/4/26 23:55", "13/4/26 0:05"]), "--max-gap 1m"), 80.0);
    let either = table(["3/4/2026 23:55", "4/4/2026 0:05"]);
    assert_refused(&[&either], "", "--dates mdy");
    assert_eq!(seconds(&either, "--dates dmy"), 610.0);
    assert_refused(&[&table(["Tuesday 10h", "Tuesday 11h"])], "", "--column start=");
    assert_eq!(seconds(&table(["0", "300"]).replace("timestamp", "think_time_s"), ""), 320.0);
}

#[test]
fn a_codex_fork_does_not_pay_for_its_parents_requests() {
    let count = |total: u32, last: u32| {
        let usage = |input: u32| json!({"input_tokens": input, "cached_input_tokens": input / 2, "output_tokens": input / 100});
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": {"total_token_usage": usage(total), "last_token_usage": usage(last)}}})
    };
    let rollout = |meta: Value, counts: &[Value]| {
        lines(&[
            json!({"type": "session_meta", "payload": meta}),
            json!({"type": "turn_context", "payload": {"model": "gpt-5"}}),
        ]) + &lines(counts)
    };
    let parent =
        rollout(json!({"id": "p"}), &[count(10_000, 10_000), count(10_000, 10_000), count(30_000, 20_000)]);
    let fork =
        rollout(json!({"id": "f", "forked_from_id": "p"}), &[count(10_000, 10_000), count(50_000, 40_000)]);
    let (told, _) = fit(&[&parent, &fork, &rollout(json!({"id": "twin"}), &[count(10_000, 10_000)])], "");
    assert_eq!([&told["workers"], &told["requests"], &told["input_tokens"]], [3, 4, 40_000]);
}

#[test]
fn a_record_may_be_packed_wrapped_or_have_lists_of_its_own() {
    use std::io::Write;
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100});
    let log = lines(&[
        json!({"level": "info", "text": "starting"}),
        json!({"results": [{"title": "x"}], "model": SONNET, "usage": usage}),
        json!({"data": {"model": SONNET, "usage": usage}, "max_tokens": 4096}),
        json!({"response": {"model": SONNET, "usage": usage, "output": [{"type": "web_search_call"}]}}),
    ]);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(log.as_bytes()).unwrap();
    let sandbox = Sandbox::empty();
    sandbox.write("log.jsonl.gz", packed.finish().unwrap());
    assert!(sandbox.ok("fit log.jsonl.gz --json").contains("\"fitted_usd\": 0.019"));
}

#[test]
fn a_fit_that_writes_no_scenario_leaves_none_looking_current() {
    let (_, sandbox) = fit(&[&reply(SONNET, json!({"input_tokens": 9, "output_tokens": 9}))], "");
    let earlier = read(sandbox.path("job/scenario.toml"));
    sandbox.write("logs/0.jsonl", reply("house", json!({"input_tokens": 9, "output_tokens": 9})));
    sandbox.ok("fit logs --out job --json --force");
    assert!(!sandbox.path("job/scenario.toml").exists());
    assert_eq!(read(sandbox.path("job/scenario.toml.outdated")), earlier);
}

#[test]
fn transcripts_show_their_fan_out_and_need_every_subagent() {
    let of = |agent: Option<&str>, mut line: Value| {
        line["agentId"] = agent.into();
        line
    };
    let spawned = |parent, child: &str| {
        of(parent, json!({"type": "user", "sessionId": "s", "toolUseResult": {"agentId": child}}))
    };
    let work = |agent: Option<&str>| of(agent, message("s", "u", agent.unwrap_or("root"), 1000));
    let session = lines(&[work(None), spawned(None, "a"), spawned(None, "b")]);
    let subagents = lines(&[
        work(Some("a")),
        work(Some("b")),
        spawned(Some("b"), "c"),
        work(Some("c")),
        work(Some("acompact-1")),
    ]);
    let fan_out = fit(&[&session, &subagents], "").0["fan_out"].take();
    let children: Vec<&Value> =
        fan_out["levels"].as_array().unwrap().iter().map(|level| &level["children"]).collect();
    assert_eq!((&fan_out["depth"], children), (&2.into(), vec![&json!([2]), &json!([0, 1]), &json!([0])]));
    assert_refused(&[&session], "", "subagents (2)");
}

#[test]
fn traffic_has_the_logged_arrivals_tenants_and_sizes() {
    let rows = [
        (40, "j2", "Globex Inc"),
        (10, "j1", "acme"),
        (11, "j1", "acme"),
        (12, "j1", "acme"),
        (70, "j3", "acme"),
    ];
    let rows = rows
        .map(|(second, job, team)| format!("{},{job},{team},{SONNET},1000,100\n", 1_790_000_000 + second));
    let log = format!("timestamp,batch_name,tenant,model,input_tokens,output_tokens\n{}", rows.concat());
    let (told, sandbox) = fit(&[&log], "--traffic --column job=batch_name");
    assert_eq!(told["traffic"], json!({"jobs": 3, "tenants": 2, "span_s": 60.0}));
    assert_eq!(read(sandbox.path("job/arrivals.csv")), "at_s,tenant\n0,acme\n30,Globex-Inc\n60,acme\n");
    assert!(
        read(sandbox.path("job/scenario.toml"))
            .contains("workers_per_result = { choice = [0, 2], weights = [2, 1] }")
    );
    let told = sandbox.ok("run job/scenario.toml --runs 300 --json --set first.sample_uncertainty=false --set work.sample_uncertainty=false");
    let bill = serde_json::from_str::<Value>(&told).unwrap()["rows"][0]["total_usd_mean"].as_f64().unwrap();
    assert!((0.014..0.016).contains(&bill), "{bill} for five workers of $0.003");
    assert_eq!(fit(&[&log], "--traffic").0["traffic"]["jobs"], 5);
    sandbox.write("untimed.csv", "cost\n1\n");
    assert!(sandbox.fansim(&["fit", "untimed.csv", "--traffic"]).err.contains("--column start=NAME"));
}

#[test]
fn batch_results_have_no_real_time_latency() {
    let (told, sandbox) = fit(&[&lines(&[super::batch_line(1)])], "");
    assert!(
        read(sandbox.path("job/scenario.toml")).contains(r#"batch = { turnaround = "1h", discount = 0 }"#)
    );
    assert_eq!(run(&sandbox)["spent_usd_mean"], told["fitted_usd"]);
}
