//! Listed models in scenarios, `fansim prices`, and `--prices`.

use crate::support::{Sandbox, grid, results, try_grid};
use fansim::scenario::{Model, Overrides, Rates};
use fansim::units::{Tokens, Usd};

/// One worker of 100,000 tokens in and 10,000 out, after these tables. It ends in the phase.
fn job(tables: &str, model: &str) -> String {
    format!(
        "runs = 1\n{tables}\n[[phases]]\nname = 'p'\nworkers = 1\nmodel = '{model}'\n\
         estimate = {{ input = 100_000, output = 10_000 }}\n"
    )
}

fn model(name: &str, keys: &str) -> Model {
    grid(&job(&format!("[models.'{name}']\n{keys}"), name)).scenario(0).unwrap().models[0].clone()
}

/// Input, output, cache write and cache read, in dollars.
fn dollars(rates: Rates) -> [f64; 4] {
    [rates.input, rates.output, rates.cache_write, rates.cache_read].map(|rate| rate.0 as f64 / 1e6)
}

#[test]
fn a_listed_model_needs_no_table_and_its_keys_can_be_set() {
    assert_eq!(results(&job("", "gpt-5-mini")).rows[0].spent.mean, Usd(45_000_000_000));
    let set = ["p.model=gpt-4.1", "gpt-4.1.context=9"].map(String::from).to_vec();
    let grid = try_grid(&job("", "gpt-5-mini"), &Overrides { set, ..Overrides::default() }).unwrap();
    assert_eq!(grid.scenario(0).unwrap().models[0].context, Tokens(9));
}

#[test]
fn prices_that_a_table_leaves_out_follow_those_that_it_gives() {
    let haiku = model("claude-haiku-5-5", "input = 0.3\noutput = 1");
    assert_eq!(dollars(haiku.rates), [0.3, 1.0, 0.375, 0.03]);
    assert_eq!(dollars(haiku.long_rates), [1.5, 5.0, 1.875, 0.15]);
    assert_eq!(dollars(model("claude-sonnet-5-5", "input = 6\ncache_read = 1").rates), [6.0, 10.0, 7.5, 1.0]);
    assert_eq!(dollars(model("gpt-5-mini", "input = 0").rates), [0.0, 2.0, 0.0, 0.0]);
}

#[test]
fn a_longer_cache_costs_what_the_vendor_asks() {
    for (name, keys, write) in [
        ("claude-sonnet-5-5", "cache_ttl = '5m'", 2.5),
        ("claude-sonnet-5-5", "cache_ttl = '1h'", 4.0),
        ("claude-sonnet-5-5", "cache_ttl = '1h'\ninput = 3", 6.0),
        ("claude-sonnet-5-5", "cache_ttl = '1h'\ncache_write = 2.5", 2.5),
        ("gpt-6.2-sol", "cache_ttl = '30m'", 2.5),
        ("gpt-6.2-sol", "cache_ttl = '12h'", 5.0),
        ("gpt-5-mini", "cache_ttl = '24h'", 0.25),
    ] {
        assert_eq!(dollars(model(name, keys).rates)[2], write, "{name}: {keys}");
    }
    assert_eq!(dollars(model("claude-haiku-5-5", "cache_ttl = '1h'").long_rates)[2], 1.0);
}

#[test]
fn default_noise_is_never_on_a_time_that_was_given() {
    let sigma = |tables: &str, keys: &str| {
        let scenario = grid(&(job(tables, "claude-opus-5-5") + keys)).scenario(0).unwrap();
        scenario.phases[0].latency_sigma(&scenario.models[0])
    };
    let stated = "models.claude-opus-5-5.latency_sigma = 0.1";
    assert_eq!(
        [sigma("", ""), sigma("", "duration = '1s'"), sigma(stated, "duration = '1s'")],
        [0.25, 0.0, 0.1]
    );
    assert_eq!(model("own", "input = 1\noutput = 1").latency_sigma, 0.0);
}

#[test]
fn a_tier_is_the_models_own_vendors_and_yields_to_a_stated_quota() {
    let quotas = |name, keys| {
        let quotas = model(name, keys).quotas;
        (quotas.per_minute, quotas.tokens_per_minute)
    };
    assert_eq!(quotas("gpt-6.2-sol", "tier = 'Build'"), ([Some(5000), None, None], Some(1_000_000)));
    assert_eq!(
        quotas("claude-opus-5-5", "tier = 'build'\nrequests_per_minute = inf"),
        ([None, Some(5_000_000), Some(1_000_000)], None)
    );
    assert_eq!(quotas("own", "input = 1\noutput = 1\ntier = 'openai-grow'").1, Some(40_000_000));
    let error = try_grid(&job("models.gpt-5.tier = 'scale'", "gpt-5"), &Overrides::default()).unwrap_err();
    assert!(error.to_string().contains("build, launch, grow"), "{error}");
}

#[test]
fn a_table_that_just_misses_a_model_in_use_is_refused() {
    let parse = |table: &str, more: &str| {
        let text = job(&format!("[models.'{table}']\ninput = 1\noutput = 1"), "claude-sonnet-5-5") + more;
        try_grid(&text, &Overrides { ignore_sweep: true, ..Overrides::default() })
    };
    for table in ["claude-sonnet-5.5", "Claude_Sonnet_55", "claude-sonet-5-5", "sonnet-5-5"] {
        let error = parse(table, "").unwrap_err().to_string();
        assert!(error.contains("job.toml:2:") && error.contains("`claude-sonnet-5-5`?"), "{error}");
    }
    for table in ["claude-sonnet-5-6", "claude-opus-5-5", "claude-sonnet-5-5-eu", "spare"] {
        parse(table, "").unwrap();
    }
    parse("sonnet-5-5", "[models.claude-sonnet-5-5]\ninput = 2").unwrap();
    parse("claude-sonnet-5.5", "[sweep]\np.model = 'claude-sonnet-5-5,claude-sonnet-5.5'").unwrap();
}

#[test]
fn the_table_that_prices_prints_is_the_listed_model() {
    let sandbox = Sandbox::empty();
    for name in ["claude-haiku-5-5", "gpt-5.6-sol", "gpt-4"] {
        let pasted =
            grid(&job(&sandbox.ok(&format!("prices {name}")), name)).scenario(0).unwrap().models[0].clone();
        assert_eq!(pasted, Model { price_source: None, ..model(name, "") });
    }
    assert!(sandbox.ok("prices gpt-6.2").lines().any(|line| line.starts_with("gpt-6.2-astra ")));
    let unknown = sandbox.fansim(&["prices", "claude-opus-5-5-fast"]);
    assert_eq!((unknown.code, &unknown.out[..]), (2, ""));
}

#[test]
fn a_newer_list_comes_first_and_travels_with_shards() {
    let sandbox =
        Sandbox::with_job(job("[sweep]\np.model = ['claude-sonnet-5-5', 'claude-9', 'gpt-5-mini']", "x"));
    sandbox.write(
        "new.json",
        r#"[{ "id": "anthropic", "name": "A", "api_pattern": "a", "model_match": { "contains": "claude" }, "models": [
            { "id": "claude-9", "match": { "equals": "claude-9" }, "prices": { "input_mtok": 10, "output_mtok": 100 } },
            { "id": "claude-sonnet-5-5", "match": { "equals": "claude-sonnet-5-5" }, "prices": [
                { "prices": { "input_mtok": 2, "output_mtok": 10 } },
                { "constraint": { "start_date": "2027-06-01" }, "prices": { "input_mtok": 1, "output_mtok": 5 } }
            ] }
        ] }]"#,
    );
    sandbox.ok("sweep job.toml --prices new.json --no-charts --shard 1/1 --out part");
    sandbox.ok("merge part --out all");
    let rows = crate::support::csv_rows(sandbox.path("all/summary.csv"));
    assert_eq!(rows.iter().map(|row| &row["spent_usd_mean"]).collect::<Vec<_>>(), ["0.15", "2", "0.045"]);
    let wrong = sandbox.fansim(&["run", "job.toml", "--prices", "job.toml"]);
    assert!(wrong.code == 2 && wrong.err.contains("no price list"), "{}", wrong.err);
}
