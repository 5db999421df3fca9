//! Logs of people's own making. 100,000 tokens in and 10,000 out cost $0.30.

use super::bills::{SONNET, assert_bill, assert_refused, fit, run, span};
use super::lines;
use crate::support::read;
use serde_json::{Value, json};

fn usage() -> Value {
    json!({"input_tokens": 100_000, "output_tokens": 10_000})
}

#[test]
fn a_column_that_changes_the_price_is_read_under_its_usual_names() {
    for (model, name, value, expected) in [
        (SONNET, "cost_cents", "90", 0.9),
        (SONNET, "cost_usd_micros", "900000", 0.9),
        (SONNET, "cost_in_usd_ticks", "9000000000", 0.9),
        (SONNET, "total_price", "0.9", 0.9),
        (SONNET, "is_batch", "1", 0.15),
        (SONNET, "batch", "1", 0.3),
        (SONNET, "tier", "batch", 0.15),
        (SONNET, "tier", "free", 0.3),
        (SONNET, "searches", "30", 0.6),
        ("claude-opus-5-5", "fast_mode", "TRUE", 1.2),
    ] {
        assert_bill(
            &[&format!("model,input_tokens,output_tokens,{name}\n{model},100000,10000,{value}\n")],
            "",
            expected,
        );
    }
    let for_an_hour = format!(
        "model,input_tokens,output_tokens,cache_write_tokens,cache_ttl\n{SONNET},0,10000,100000,1h\n"
    );
    assert_bill(&[&for_an_hour], "", 0.5);
    let judged =
        format!("model,input_tokens,output_tokens,total_tokens,judge_output_tokens\n{SONNET},9,1,10,5\n");
    assert_refused(&[&judged], "", "`judge_output_tokens`");
    assert_refused(
        &["model,input_tokens,cache_read_tokens,output_tokens\ngpt-5,900,500,1\n"],
        "",
        "may or may not",
    );
}

#[test]
fn what_was_served_outranks_what_was_asked_for() {
    let call = json!({"request": {"model": "claude-haiku-5-5", "service_tier": "auto"},
        "response": {"model": SONNET, "service_tier": "batch", "usage": usage()}});
    assert_bill(&[&call.to_string()], "", 0.15);
    let tiers = json!({"gen_ai.usage.input_tokens": 100_000, "gen_ai.usage.output_tokens": 10_000,
        "anthropic.request.service_tier": "auto", "anthropic.response.service_tier": "batch"});
    assert_bill(&[&span("a", "chat", [0, 1], tiers).to_string()], "", 0.15);
}

#[test]
fn usage_in_a_list_is_read_or_refused() {
    let (call, bare) = (json!({"model": SONNET, "usage": usage()}), usage());
    assert_bill(&[&lines(&[call.clone(), json!({"task_id": "a", "calls": [call, call]})])], "", 0.9);
    assert_bill(&[&json!({"model": SONNET, "usage": [bare, bare]}).to_string()], "", 0.6);
    assert_bill(&[&json!({"model": SONNET, "usage": bare, "steps": [call]}).to_string()], "", 0.3);
    let parent = json!({"model": SONNET, "usage": bare, "result": {"subagents": [call, call]}}).to_string();
    assert_refused(&[&parent], "", "the list `result.subagents`");
    assert_bill(&[&parent], "--column ignore=result.subagents", 0.3);
}

#[test]
fn a_call_with_no_usage_is_imputed_however_it_lacks_it() {
    let metered = json!({"model": SONNET, "input_tokens": 100_000, "output_tokens": 10_000});
    let chunk = |usage: Value| json!({"id": "chatcmpl-1", "object": "chat.completion.chunk", "model": SONNET, "usage": usage});
    for (others, expected) in [
        (vec![json!({"model": SONNET, "input_tokens": null, "output_tokens": null})], 0.6),
        (vec![json!({"model": SONNET, "choices": []})], 0.6),
        (vec![json!({"model": SONNET, "latency_s": 3})], 0.6),
        (vec![json!({"model": SONNET, "status": "timeout", "usage": null})], 0.6),
        (
            vec![
                json!({"model": SONNET, "stop_reason": "end_turn", "usage": {"input_tokens": 100_000, "output_tokens": 0}}),
            ],
            0.6,
        ),
        (vec![chunk(Value::Null), chunk(Value::Null)], 0.6),
        (
            vec![chunk(Value::Null), chunk(json!({"prompt_tokens": 200_000, "completion_tokens": 20_000}))],
            0.9,
        ),
        (vec![json!({"model": SONNET, "messages": [], "max_tokens": null})], 0.3),
    ] {
        assert_bill(&[&(lines(std::slice::from_ref(&metered)) + &lines(&others))], "", expected);
    }
}

#[test]
fn a_sum_is_told_in_json_as_in_a_table() {
    for (name, value, expected) in [
        ("date", "2026-12-01", 0.09),
        ("date", "2026-12-01 00:00:00", 0.09),
        ("date", "46357", 0.09),
        ("month", "2026-12", 0.09),
        ("hour", "2026-12-01 10:00", 0.09),
        ("calls", "400", 0.09),
        ("timestamp", "2026-12-01 10:00", 0.45),
    ] {
        let record = json!({name: value, "model": "claude-haiku-5-5", "input_tokens": 600_000, "output_tokens": 60_000});
        assert_bill(&[&record.to_string()], "", expected);
        assert_bill(
            &[&format!("{name},model,input_tokens,output_tokens\n{value},claude-haiku-5-5,600000,60000\n")],
            "",
            expected,
        );
    }
    let on_one_day = json!({"date": "2026-12-01", "model": "claude-haiku-5-5", "input_tokens": 600_000, "output_tokens": 60_000});
    assert_bill(&[&lines(&[on_one_day.clone(), on_one_day])], "", 0.9);
}

#[test]
fn geminis_batches_are_half_price_and_their_failures_free() {
    let reply = json!({"modelVersion": "gemini-2.5-flash", "usageMetadata": {"promptTokenCount": 100_000, "candidatesTokenCount": 10_000}});
    let vertex = |status: &str, reply: &Value| json!({"status": status, "processed_time": "2026-12-01T10:00:00Z", "request": {}, "response": reply});
    assert_bill(&[&lines(&[vertex("", &reply), vertex("Bad Request", &json!({}))])], "", 0.0275);
    assert_bill(&[&json!({"key": "a", "metadata": {}, "response": reply}).to_string()], "", 0.0275);
    let in_place = json!({"response": {"inlinedResponses": {"inlinedResponses": [{"response": reply}]}}});
    assert_bill(&[&in_place.to_string()], "", 0.0275);
    assert_bill(&[&json!({"status": 200, "request": {}, "response": reply}).to_string()], "", 0.055);
}

#[test]
fn a_worker_takes_as_long_as_its_clock_shows() {
    let seconds = |rows: &[(u32, u32, &str)]| {
        let rows: String =
            rows.iter().map(|(start, time, gap)| format!("w,{SONNET},9,9,{start},{time},{gap}\n")).collect();
        let log = format!("worker,model,input_tokens,output_tokens,start_time,duration_s,gap_s\n{rows}");
        run(&fit(&[&log], "").1)["duration_s_mean"].as_f64().unwrap()
    };
    assert_eq!(seconds(&[(1, 10, ""), (21, 10, "500")]), 30.0);
    assert_eq!(seconds(&[(1, 30, ""), (2, 10, ""), (3, 10, ""), (41, 10, "")]), 50.0);
}

#[test]
fn jobs_whose_workers_are_dear_together_stay_dear() {
    let scenario = |size: fn(u32, u32) -> u32| {
        let row = |number: u32| {
            format!(
                "{},{},{SONNET},{},100\n",
                1_790_000_000 + number,
                number / 8,
                size(number / 8, number % 8)
            )
        };
        let log = format!(
            "timestamp,job,model,input_tokens,output_tokens\n{}",
            (0..160).map(row).collect::<String>()
        );
        read(fit(&[&log], "--traffic").1.path("job/scenario.toml"))
    };
    assert!(scenario(|_, worker| 1000 + 900 * worker).contains("workers = 8"));
    let by_job = scenario(|job, worker| 1000 + 900 * job + worker);
    assert!(by_job.contains("workers = 1 ") && by_job.contains("drawn from 20 logged"), "{by_job}");
}

#[test]
fn a_worker_of_too_many_requests_is_refused_with_the_way_on() {
    let sandbox = crate::support::Sandbox::empty();
    sandbox.write("log.csv", format!("session_id,cost\n{}", "s,1\n".repeat(10_001)));
    assert!(sandbox.fansim(&["fit", "log.csv"]).err.contains("--column worker="));
}
