use super::*;
use fansim::internals::import::{Dropped, Kind, Output};
use fansim::units::{Nanos, Tokens};

#[test]
fn a_message_counts_once_across_blocks_and_files() {
    let progress =
        json!({"type": "progress", "sessionId": "s", "data": {"message": assistant(None, "inner", 9, None)}});
    let first = lines(&[
        json!({"type": "summary"}),
        assistant(None, "a", 1, None),
        progress,
        assistant(None, "a", 70, Some("end_turn")),
    ]);
    let second = lines(&[assistant(None, "a", 1, None), assistant(Some("x"), "b", 5, Some("end_turn"))]);
    let reading = read(&[&first, &second]);
    assert_eq!(sums(&reading), [2, 2, 20, 75, 200, 2000]);
    assert_eq!(reading.log.totals().placeholders, 0);
}

#[test]
fn compaction_is_billed_to_its_session_and_is_no_worker() {
    let compaction = lines(&[assistant(Some("acompact-1"), "c", 6, None)]);
    let with_session = read(&[&compaction, &lines(&[assistant(None, "a", 1, None)])]);
    assert_eq!((with_session.workers, with_session.log.records().len()), (1, 2));
    let without = read(&[&compaction, &lines(&[assistant(Some("x"), "a", 1, None)])]);
    assert_eq!((without.workers, without.logged.requests, without.log.records().len()), (1, 2, 1));
}

#[test]
fn a_parent_gives_the_true_output_of_a_subagents_last_request() {
    let parent =
        json!({"type": "user", "sessionId": "s", "toolUseResult": {"agentId": "x", "usage": usage(3000)}});
    let reading = read(&[&lines(&[parent]), &lines(&[assistant(Some("x"), "a", 4, None)])]);
    let record = reading.log.records().next().unwrap();
    assert_eq!((record.counts.output, record.output), (Tokens(3000), Output::Measured));
    assert_eq!(reading.logged.counts.output, Tokens(4));
}

#[test]
fn a_request_lasts_from_the_question_to_its_last_block() {
    let at = |mut line: Value, second: u32| {
        line["timestamp"] = format!("2026-01-01T00:00:{second:02}Z").into();
        line
    };
    let user = json!({"type": "user", "sessionId": "s"});
    let text =
        lines(&[at(user, 10), at(assistant(None, "a", 1, None), 12), at(assistant(None, "a", 9, None), 17)]);
    assert_eq!(read(&[&text]).log.records().next().unwrap().duration, Some(Nanos::seconds(7)));
}

#[test]
fn a_call_is_its_last_result_whichever_files_hold_it() {
    let result = |turn: u32| {
        json!({"type": "result", "session_id": "s", "uuid": turn, "total_cost_usd": turn,
            "usage": {"cache_creation": {"ephemeral_1h_input_tokens": 1000}},
            "modelUsage": {"claude-opus-5-5": {"outputTokens": 5},
                "claude-haiku-5-5": {"inputTokens": 100_000 * turn, "cacheCreationInputTokens": 1000}}})
    };
    let message = json!({"type": "assistant", "session_id": "s", "message": {"id": "a", "usage": usage(1)}});
    let reading = read(&[&lines(&[message, result(1), result(2)]), &format!("{:#}", result(2))]);
    assert_eq!(sums(&reading), [1, 0, 200_000, 5, 1000, 0]);
    // A total pays no long-prompt rate, and a one-hour write costs twice the input rate.
    assert_eq!(cost(&reading), 20_000.0 + 200.0 + 100.0);
}

#[test]
fn an_old_result_counts_at_its_stated_cost() {
    let reading = read(&[&json!({"type": "result", "total_cost_usd": 0.25, "usage": usage(5)}).to_string()]);
    assert_eq!((sums(&reading), cost(&reading)), ([1, 0, 10, 5, 100, 1000], 250_000.0));
}

#[test]
fn threads_are_grouped_by_run() {
    let thread = |id: &str, run: Option<&str>, usage: Value| {
        json!({"type": "session_thread", "id": id, "workflow_run_id": run, "usage": usage,
            "agent": {"model": {"id": "claude-sonnet-5-5"}, "system": SECRET}, "stats": {"active_seconds": 1.5}})
    };
    let used = |output: u32| {
        json!({"input_tokens": 10, "output_tokens": output, "list_cost": {"amount": "3", "currency": "USD"},
            "cache_creation": {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200}})
    };
    let page = json!({"next_page": null, "data": [
        thread("main", None, used(1)), thread("a", Some("r1"), used(2)), thread("b", Some("r1"), used(3)),
        thread("c", Some("r2"), used(4)), thread("d", Some("r2"), Value::Null)]});
    let later = thread("a", Some("r1"), used(20));
    let reading = read(&[&page.to_string(), &later.to_string()]);
    assert_eq!(sums(&reading), [5, 0, 40, 28, 1200, 0]);
    assert_eq!(
        reading.runs.iter().map(|run| (&run.id[..], run.threads.len())).collect::<Vec<_>>(),
        [("r1", 2), ("r2", 2)]
    );
    assert_eq!(cost(&reading), 3.0 * (20.0 + 250.0 + 800.0) + 270.0);
    let first = reading.log.records().next().unwrap();
    assert_eq!(
        (first.kind, first.stated, first.duration),
        (Kind::Total, Some(Usd::cents(3)), Some(Nanos::millis(1500)))
    );
}

#[test]
fn batches_pay_batch_prices_and_drop_what_failed() {
    let failed =
        ["errored", "canceled", "expired"].map(|kind| json!({"custom_id": kind, "result": {"type": kind}}));
    let anthropic = read(&[&(lines(&[batch_line(1)]) + &lines(&failed))]);
    assert_eq!(cost(&anthropic), (20.0 + 500.0 + 250.0 + 100.0) / 2.0);
    assert_eq!(anthropic.dropped[&Dropped::Failed], 3);

    let body = json!({"model": "gpt-4o", "usage": {"prompt_tokens": 1000, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 400}}});
    let openai = read(&[&lines(&[
        json!({"custom_id": "a", "response": {"status_code": 200, "body": body}, "error": null}),
        json!({"custom_id": "b", "response": {"status_code": 400, "body": {}}}),
        json!({"custom_id": "c", "response": null, "error": {"message": SECRET}}),
    ])]);
    assert_eq!((sums(&openai), openai.dropped[&Dropped::Failed]), ([1, 1, 600, 10, 0, 400], 2));
}

#[test]
fn litellm_keeps_cached_tokens_in_a_string() {
    let metadata = json!({"usage_object": {"prompt_tokens_details": {"cached_tokens": 60}, "cache_creation_input_tokens": 30}});
    let row = |id: u32, cache_hit: &str| {
        json!({"request_id": id, "session_id": "s", "model": "anthropic/claude-sonnet-5-5", "spend": 0.5, "cache_hit": cache_hit,
            "prompt_tokens": 100, "completion_tokens": 7, "metadata": metadata.to_string(),
            "startTime": "2026-01-24 09:20:46.5", "endTime": "2026-01-24 09:20:48"})
    };
    let reading =
        read(&[&json!([row(1, "None"), row(2, "False"), row(2, "False"), row(3, "True")]).to_string()]);
    assert_eq!(sums(&reading), [1, 2, 20, 14, 60, 120]);
    assert_eq!(cost(&reading), 2.0 * (20.0 + 70.0 + 75.0 + 6.0));
    assert_eq!(reading.log.records().next().unwrap().duration, Some(Nanos::millis(1500)));
}

#[test]
fn only_innermost_spans_count_and_a_trace_is_a_worker() {
    let span = |trace: &str, id: &str, parent: &str, attributes: &[(&str, Value)]| {
        let attributes: Vec<_> =
            attributes.iter().map(|(key, value)| json!({"key": key, "value": {"intValue": value}})).collect();
        json!({"traceId": trace, "spanId": id, "parentSpanId": parent, "attributes": attributes})
    };
    let gen_ai =
        [("gen_ai.usage.input_tokens", json!(100)), ("gen_ai.usage.cache_read.input_tokens", json!("40"))];
    let inference = [("llm.token_count.prompt", json!("7")), ("llm.token_count.completion", json!(3))];
    let spans = [
        span("t", "inner", "between", &gen_ai),
        span("t", "between", "outer", &[]),
        span("t", "outer", "", &gen_ai),
        span("t", "sibling", "outer", &gen_ai),
        span("u", "outer", "", &inference),
    ];
    let otlp = json!([{"resourceSpans": [{"resource": {}, "scopeSpans": [{"scope": {}, "spans": spans}]}]}]);
    let tempo = json!({"trace": {"batches": [{"instrumentationLibrarySpans": [{"spans": spans}]}]}});
    let (otlp, tempo) = (format!("{otlp:#}"), tempo.to_string());
    for files in [&[&otlp[..]][..], &[&tempo], &[&otlp, &tempo]] {
        assert_eq!(sums(&read(files)), [2, 3, 127, 3, 0, 80]);
    }
}

#[test]
fn the_layout_of_json_larger_than_the_window_changes_nothing() {
    let records: Vec<Value> = (0..9000).map(batch_line).collect();
    let wrapped = json!({"total": 9000, "data": records});
    for text in [
        lines(&records),
        lines(&records).replace('\n', "\r\n"),
        wrapped.to_string(),
        format!("{:#}", wrapped["data"]),
    ] {
        assert_eq!(sums(&read(&[&text])), [1, 1, 10, 50, 100, 1000].map(|each| 9000 * each));
    }
    let broken = lines(&records) + "{\"custom_id\" 1}\n" + &lines(&records[..1]);
    assert!(error(&broken).starts_with("log0, line 9001: this is not valid JSON"));
}

#[test]
fn a_last_line_cut_anywhere_is_dropped_with_a_warning() {
    let (whole, last) = (lines(&[batch_line(1)]), batch_line(2).to_string());
    for (cut, end) in (1..last.len()).flat_map(|cut| [(cut, ""), (cut, "\n")]) {
        let reading = read(&[&format!("{whole}{}{end}", &last[..cut])]);
        assert_eq!(reading.workers, 1);
        assert!(reading.warnings[0].starts_with("log0 is cut off at line 2"), "{cut}");
    }
}

#[test]
fn a_line_cut_anywhere_else_is_an_error_without_its_text() {
    let (whole, middle) = (lines(&[batch_line(1)]), batch_line(2).to_string());
    for cut in 1..middle.len() {
        let message = error(&format!("{whole}{}\n{whole}", &middle[..cut]));
        assert!(message.starts_with("log0, line 2: ") && !message.contains("merger"), "{cut}: {message}");
    }
}

#[test]
fn bad_records_are_named_by_line_and_key() {
    let with_output = |value: Value| {
        let mut line = batch_line(2);
        line["result"]["message"]["usage"]["output_tokens"] = value;
        line
    };
    for bad in [json!(SECRET), json!(-1), json!(1.5), json!(1e12), Value::Null] {
        let message = error(&lines(&[batch_line(1), with_output(bad)]));
        assert!(
            message.contains("line 2") && message.contains("output_tokens`") && !message.contains("merger"),
            "{message}"
        );
    }
    assert!(
        error(&lines(&[json!({"other": 1}), batch_line(1)])).contains("line 1: this record does not belong")
    );
}

/// A span as the Python SDK prints it, with attributes under `gen_ai.usage.`.
fn plain_span(id: &str, parent: &str, operation: &str, usage: &[(&str, u32)]) -> Value {
    let mut attributes = json!({"gen_ai.operation.name": operation});
    usage.iter().for_each(|(key, count)| attributes[format!("gen_ai.usage.{key}")] = (*count).into());
    json!({"context": {"trace_id": "t", "span_id": id}, "parent_id": parent, "attributes": attributes})
}

#[test]
fn a_spans_total_shows_what_its_other_counts_leave_out() {
    for (key, expected) in
        [("reasoning.output_tokens", [500, 150, 0]), ("cache_read.input_tokens", [500, 100, 50])]
    {
        let usage = [("input_tokens", 500), ("output_tokens", 100), (key, 50), ("total_tokens", 650)];
        let [_, _, input, output, _, cached] =
            sums(&read(&[&plain_span("a", "", "chat", &usage).to_string()]));
        assert_eq!([input, output, cached], expected);
    }
}

#[test]
fn a_missing_output_count_is_a_placeholder_unless_there_is_no_output() {
    let span = |operation| plain_span("a", "", operation, &[("input_tokens", 500)]);
    let row =
        |call| json!({"request_id": "a", "call_type": call, "prompt_tokens": 500, "completion_tokens": null});
    for (record, placeholders) in
        [(span("chat"), 1), (span("embeddings"), 0), (row("acompletion"), 1), (row("aembedding"), 0)]
    {
        assert_eq!(read(&[&record.to_string()]).logged.placeholders, placeholders, "{record}");
    }
}

#[test]
fn a_call_whose_usage_no_span_holds_is_reported() {
    let metered = plain_span("metered", "around", "chat", &[("input_tokens", 5), ("output_tokens", 5)]);
    let covered =
        lines(&[plain_span("around", "", "chat", &[]), metered, plain_span("in", "metered", "chat", &[])]);
    assert_eq!(read(&[&covered]).logged.unmetered, 0);
    let reading = read(&[&covered, &plain_span("streamed", "", "chat", &[]).to_string()]);
    assert_eq!(reading.logged.unmetered, 1);
}

#[test]
fn compaction_on_the_server_is_billed() {
    let mut line = batch_line(1);
    line["result"]["message"]["usage"]["iterations"] = json!([
        {"type": "compaction", "input_tokens": 90_000, "output_tokens": 3000},
        {"type": "message", "input_tokens": 10, "output_tokens": 50}]);
    assert_eq!(sums(&read(&[&line.to_string()])), [1, 2, 90_010, 3050, 100, 1000]);
}

#[test]
fn a_call_that_crashed_counts_its_messages_at_their_streamed_output() {
    let event = |event: Value| json!({"type": "stream_event", "session_id": "s", "event": event});
    let reading = read(&[&lines(&[
        event(json!({"type": "message_start", "message": {"id": "a"}})),
        json!({"type": "assistant", "session_id": "s", "message": {"id": "a", "usage": usage(1)}}),
        event(json!({"type": "message_delta", "usage": {"output_tokens": 800}})),
        json!({"type": "result", "session_id": "s", "total_cost_usd": 0, "usage": {"input_tokens": 0}, "modelUsage": {}}),
    ])]);
    assert_eq!((sums(&reading), reading.logged.placeholders), ([1, 1, 10, 800, 100, 1000], 0));
}

#[test]
fn a_thread_that_is_still_running_is_reported() {
    let thread = |status| {
        json!({"type": "session_thread", "id": "a", "status": status, "usage": usage(5)}).to_string()
    };
    assert!(read(&[&thread("running")]).log.worker(0).running);
    assert!(!read(&[&thread("running"), &thread("idle")]).log.worker(0).running);
}

#[test]
fn litellm_callbacks_are_joined_by_trace_and_counted_once() {
    let row = |id| json!({"id": id, "trace_id": "t", "call_type": "completion", "prompt_tokens": 9, "completion_tokens": 1});
    assert_eq!(sums(&read(&[&lines(&[row("a"), row("b"), row("a")])])), [1, 2, 18, 2, 0, 0]);
}
