use super::*;
use fansim::internals::import::{DecimalMark, Dropped, Kind, Log};
use fansim::units::{Nanos, Tokens};

fn records(text: &str) -> Vec<Record> {
    read(&[text]).log.records().collect()
}

fn columns(flags: &[&str]) -> Options {
    Options { columns: flags.iter().map(|flag| flag.parse().unwrap()).collect(), ..Options::default() }
}

#[test]
fn a_table_as_people_save_it_reads_as_a_clean_one() {
    let clean = records("model,input_tokens,output_tokens,cost\nm,12000,800,1250.5\nm,300,1000,0.125\n");
    assert_eq!((clean[0].counts.input, clean[1].stated), (Tokens(12_000), Some(Usd(125_000_000_000))));
    for saved in [
        "Model;Input Tokens;OUTPUT_TOKENS;Cost (USD)\r\nm;12.000;800;1.250,5\r\nm;300;1.000;0,125\r\n",
        "Cost\n[pilot], \"March\n\nmodel,input_tokens,output_tokens,cost,,\n,,,\nm,\"12,000\",800,\"$1,250.50\",,\n\nm, 300 ,1000.0,1.25e-1\nTotal,12300,1800,1250.625\n",
        "sep=\t\nmodel\tinputTokens\toutputTokens\tcost\nm\t12\u{a0}000\t800\t1 250,5\nm\t300\t1'000\t0,125",
        "model|input_tokens|output_tokens|cost\rm|12000|800|1250.5\rmodel|input_tokens|output_tokens|cost\rm|300|1000|.125\r",
    ] {
        assert_eq!(records(saved), clean, "{saved}");
    }
}

#[test]
fn an_ambiguous_number_asks_for_the_decimal_mark() {
    let text = "task;cost\na;1,234\n";
    assert!(
        error(text).contains("line 2: `cost` (1,234) could have a decimal mark or a thousands separator")
    );
    for (mark, micros) in [(DecimalMark::Comma, 1.234e6), (DecimalMark::Point, 1234e6)] {
        assert_eq!(
            cost(&try_read(Options { decimal: Some(mark), ..Options::default() }, &[text]).unwrap()),
            micros
        );
    }
    assert_eq!(cost(&read(&["cost\n1,234\n0,5\n0\n"])), 1.734e6);
}

#[test]
fn column_names_say_whether_the_input_includes_cached_tokens() {
    for (header, uncached) in [
        ("input_tokens,cache_read_input_tokens", 100),
        ("prompt_tokens,cache_read_tokens", 60),
        ("input_tokens,cached_tokens", 60),
        ("input_tokens,reused_tokens", 60),
    ] {
        assert_eq!(
            sums(&read(&[&format!("{header},output_tokens\n100,40,1\n")])),
            [1, 1, uncached, 1, 0, 40],
            "{header}"
        );
    }
    let text = "input_tokens,hits,output_tokens\n100,40,1\n";
    assert!(
        try_read(columns(&["cache_read=hits"]), &[text]).unwrap().refusals[0]
            .contains("may or may not include")
    );
    assert_eq!(
        sums(&try_read(columns(&["cache_read=hits", "prompt=input_tokens"]), &[text]).unwrap())[2],
        60
    );
}

#[test]
fn workers_are_joined_filtered_and_put_in_time_order() {
    let text = "run,agent,stage,timestamp,input_tokens,output_tokens,latency_ms\n\
        1,1,merge,2026-01-01 00:00:09,4,1,250\n1,2,read,2026-01-01 00:00:05,2,1,250\n2,1,read,2026-01-01 00:00:06,3,1,250\n\
        1,2,read,2026-01-01T01:00:01+01:00,1,1,250\n3,1,read,2026-01-01 00:00:00,9,1,250\n";
    let filters = ["run=1", "RUN=2"].map(|filter| filter.parse().unwrap()).into();
    let options = Options { filters, phase_by: Some("stage".into()), ..columns(&["worker=run,agent"]) };
    let log = try_read(options, &[text]).unwrap().log;
    let workers: Vec<(usize, Vec<i64>)> = log
        .workers()
        .map(|worker| (worker.phase, worker.records().map(|record| record.counts.input.0).collect()))
        .collect();
    assert_eq!(workers, [(0, vec![1, 2]), (0, vec![3]), (1, vec![4])]);
    assert_eq!(log.phases, ["read", "merge"]);
    assert_eq!(log.records().next().unwrap().duration, Some(Nanos::millis(250)));
}

#[test]
fn a_sum_over_requests_is_not_one_prompt() {
    let kinds = |text| records(text).iter().map(|record| record.kind).collect::<Vec<_>>();
    assert_eq!(kinds("input_tokens,output_tokens,turns\n5,5,1\n5,5,3\n"), [Kind::Request, Kind::Total]);
    assert_eq!(kinds("input_tokens,output_tokens\n5,5\n3000000,5\n"), [Kind::Total; 2]);
}

#[test]
fn a_bad_row_has_its_line_and_a_cut_one_a_warning() {
    for end in ["\n", "\r\n"] {
        let top = ["Title", "", "note,input_tokens,output_tokens", "\"two", "lines\",1,2", "", ""].join(end);
        for bad in ["a,1", "a,1,2,3", "a,-1,2", "a,1.5,2", "a,,2", &format!("a,{SECRET},2"), "a,1,\"2"] {
            let message = error(&format!("{top}{bad}{end}b,1,2{end}"));
            assert!(message.starts_with("log0, line 7: ") && !message.contains("merger"), "{bad}: {message}");
        }
        for cut in ["a", "a,1", "a,1,", "\"a"] {
            let reading = read(&[&format!("{top}{cut}")]);
            assert_eq!((reading.workers, reading.dropped[&Dropped::CutOff]), (1, 1));
            assert!(reading.warnings[0].contains("cut off at line 7"), "{cut}");
        }
        assert!(error(&format!("{top}a,x,2")).starts_with("log0, line 7: "));
    }
    assert!(!error(&format!("{SECRET},7\n")).contains("merger"));
}

#[test]
fn thinning_keeps_each_phases_share_from_end_to_end() {
    let mut log = Log::new(Vec::new(), vec!["many".into(), "one".into()]);
    let worker = |number: i64| [Record { start: Some(Nanos(number)), ..Record::default() }];
    (0..99_999).for_each(|number| log.push(0, worker(number)));
    log.push(1, worker(99_999));
    let kept = log.thinned(10_000).unwrap();
    let mean =
        kept.workers().map(|worker| worker.start().unwrap().0).sum::<i64>() / kept.workers().len() as i64;
    assert!((9_900..10_100).contains(&kept.workers().len()) && (49_500..50_500).contains(&mean));
    assert_eq!(kept.workers().last().unwrap().phase, 1);
    assert!(log.thinned(100_000).is_none());
}

#[test]
fn reasoning_beside_the_output_is_added_and_inside_it_is_not() {
    for (table, output) in [
        ("completion_tokens,reasoning_tokens,total_tokens\n1000,100,50,1150", 150),
        ("completion_tokens,reasoning_tokens,total_tokens\n1000,100,50,1100", 100),
        ("completion_tokens,reasoning_tokens\n1000,100,50", 100),
        ("completion_tokens,reasoning_tokens\n1000,100,50\n1000,100,900", 1150),
        ("candidates_token_count,thoughts_token_count\n1000,100,50", 150),
    ] {
        assert_eq!(sums(&read(&[&format!("prompt_tokens,{table}\n")]))[3], output, "{table}");
    }
}

#[test]
fn cached_tokens_are_read_once_or_asked_about() {
    for header in [
        "input_tokens,output_tokens,cache_creation_input_tokens,cache_read_input_tokens,ephemeral_1h_input_tokens",
        "r.input_tokens,r.output_tokens,r.cache_creation_input_tokens,r.cache_read_input_tokens,r.c.ephemeral_1h_input_tokens",
        "Input,Output,Cache Create,Cache Read,Cost",
    ] {
        assert_eq!(
            sums(&read(&[&format!("{header}\n100,10,5000,9000,4000\n")])),
            [1, 1, 100, 10, 5000, 9000],
            "{header}"
        );
    }
    let text = "input_tokens,output_tokens,kv_cache_written,cache_read_ratio\n100,10,5000,80\n";
    assert!(read(&[text]).refusals[0].contains("the tokens in `kv_cache_written` are of no known kind"));
    for (flag, written) in [("cache_write=kv_cache_written", 5000), ("ignore=kv_cache_written", 0)] {
        let reading = try_read(columns(&[flag]), &[text]).unwrap();
        assert_eq!((sums(&reading)[4], reading.refusals.len()), (written, 0));
    }
}

#[test]
fn a_row_that_sums_up_the_others_is_no_worker() {
    let top = "worker,model,input_tokens,output_tokens\na,m,100,10\nb,m,300,30\n";
    for (last, workers) in [
        (",,400,40", 2),
        ("Summe,,400,40", 2),
        ("Average,,200,20", 2),
        ("c,m,400,40", 3),
        ("sum,m,9000,900", 3),
    ] {
        assert_eq!(read(&[&format!("{top}{last}\n")]).workers, workers, "{last}");
    }
    assert_eq!(read(&["task,cost\na,1.004\nb,2\n,3.00\n"]).workers, 2);
    assert!(error(&format!("{top},m,350,35\n")).contains("line 4: it names no worker"));
}

#[test]
fn round_thousands_are_never_read_as_units() {
    for separator in [",", "\t", ";"] {
        let text = "input_tokens,output_tokens\n12.000,800\n".replace(',', separator);
        assert!(error(&text).contains("(12.000) could have a decimal mark or a thousands separator"));
    }
    assert!(error("input_tokens;output_tokens;cost\n12.000;800;0.138\n").contains("(12.000) could have"));
    assert_eq!(sums(&read(&["input_tokens,output_tokens\n12.000,1800.000\n"]))[2], 12);
}
