//! What people type that could be misread, and the other forms that a scenario can take.

use super::{flags, refused};
use crate::support::{JOB, Sandbox, grid, try_grid};
use fansim::units::Usd;

fn labels(text: &str, vary: &str) -> Result<Vec<String>, String> {
    let grid = try_grid(text, &flags(&[], &[vary])).map_err(|error| error.to_string())?;
    Ok(grid.axes().last().unwrap().values.iter().map(|value| value.label.clone()).collect())
}

#[test]
fn a_point_that_may_part_thousands_is_refused_in_any_count() {
    let agent =
        "[[phases]]\nname = 'a'\nworkers = 1\nmodel = 'small'\nagent = { turns = 1, output = 9, prompt =";
    for more in [
        "shared_prefix = 6.000".to_owned(),
        "max_output = '1.000.000'".to_owned(),
        "[sweep]\nmax_tokens = [5, 120.000]".to_owned(),
        "[sweep]\nmax_tokens = '1.000..9.000'".to_owned(),
        "[[variants]]\nname = 'v'\nset = { read.estimate.input = 6.500 }".to_owned(),
        format!("{agent} 9 }}").replace("turns = 1", "turns = 1.000"),
        format!("{agent} 9 }}").replace("workers = 1", "workers_per_result = 2.000"),
        "[models.gpt-5]\ntokens_per_second = 1.000".to_owned(),
        format!("{agent} {{ uniform = [2.500, 9000] }} }}"),
    ] {
        refused(&more, &["ambiguous"]);
    }
    for set in ["read.workers=1.000", "read.estimate={ input = 6.000, output = 1 }"] {
        assert!(try_grid(JOB, &flags(&[set], &[])).unwrap_err().to_string().contains("_000"), "{set}");
    }
}

#[test]
fn a_decimal_with_three_places_is_still_a_decimal() {
    let grid =
        grid(&format!("{JOB}max_output = 300.0\n[limits]\nmargin = 1.125\n[sweep]\nmax_usd = [1.250]"));
    assert_eq!(grid.scenario(0).unwrap().caps.limits.max_usd, Usd::cents(125));
    assert_eq!(grid.axes()[0].values[0].label, "1.25");
}

#[test]
fn a_fraction_of_a_token_or_a_turn_can_be_written() {
    let agent = |turns: &str, prompt: &str| {
        format!(
            "[[phases]]\nname = 'a'\nworkers = 1\nmodel = 'small'\nagent = {{ turns = {turns}, output = 9, prompt = {prompt} }}"
        )
    };
    refused(&agent("1", "412.345"), &["412_345", "or else 412.3450"]);
    grid(&format!("{JOB}{}", agent("8.125", "412.3450")));
    assert_eq!(labels(&format!("{JOB}{}", agent("1", "6.25")), "a.agent.prompt=±30%").unwrap()[2], "8.125");
}

#[test]
fn commas_that_may_be_inside_numbers_are_refused() {
    for vary in [
        "max_usd=0,50,1,50",
        "max_usd=1,50,2,75",
        "max_usd=0,50",
        "max_usd=0,5,1",
        "margin=1,2,1,5",
        "max_tokens=1,500,2,500",
    ] {
        assert!(labels(JOB, vary).unwrap_err().contains("ambiguous"), "{vary}");
    }
    for vary in [
        "max_usd=1,2,50",
        "max_usd=9,3",
        "max_usd=5,1,9",
        "max_usd=0, 50, 1, 50",
        "max_concurrent=64,128,16",
        "max_usd=[5,1,9]",
        "max_concurrent=16,4,64",
        "read.retries=0,10",
    ] {
        labels(JOB, vary).unwrap();
    }
}

#[test]
fn a_sigma_that_looks_like_a_percentage_is_refused() {
    refused("drift = 5", &["job.toml:13:1", "\"5%\""]);
    refused("drift = 20", &["\"20%\""]);
    refused("[models.gpt-5]\nlatency_sigma = 7.5", &["\"7.5%\""]);
    refused("duration = { lognormal = { mean = '20s', sigma = 5 } }", &["log space"]);
    let drift = |text: &str| grid(&format!("{JOB}drift = {text}")).scenario(0).unwrap().phases[0].drift;
    assert_eq!(["'5%'", "2.2", "'500%'"].map(drift), [0.05, 2.2, 5.0]);
}

#[test]
fn a_flag_finds_a_phase_whatever_it_is_called() {
    for name in ["k=5", "max_usd=1", " padded", "a.b", "jobs"] {
        let text = JOB.replace("\"read\"", &format!("'{name}'"));
        let grid = try_grid(&text, &flags(&[&format!("{name}.retries=3")], &[])).unwrap();
        assert_eq!(grid.scenario(0).unwrap().phases[0].retries, 3, "{name}");
    }
}

#[test]
fn plus_or_minus_goes_around_the_keys_own_value() {
    let text = format!("{JOB}timeout = '1m'\nfailure_rate = 0.9\n[models.gpt-5-mini]\n");
    for (vary, expected) in [
        ("read.workers=±25%", ["23", "30", "38"]),
        ("read.timeout=+-50%", ["30s", "1m", "90s"]),
        ("read.failure_rate=±30%", ["0.63", "0.9", "1"]),
        ("gpt-5-mini.input=±20%", ["0.2", "0.25", "0.3"]),
        ("small.tokens_per_second=±30%", ["42", "60", "78"]),
        ("margin=±10%", ["0.9", "1", "1.1"]),
    ] {
        assert_eq!(labels(&text, vary).unwrap(), expected, "{vary}");
    }
    assert_eq!(labels(JOB, "read.usage=±30%").unwrap()[0], "{ lognormal = { mean = 0.7, sigma = 0.4 } }");
    assert_eq!(labels(JOB, "read.estimate=±50%").unwrap()[2], "{ input = 9000, output = 900 }");
    assert!(labels(JOB, "max_usd=±30%").unwrap_err().contains("no value"));
    assert!(labels(JOB, "read.workers=±30").unwrap_err().contains("percentage"));
}

#[test]
fn json_and_standard_input_give_what_the_file_does() {
    let text = format!(
        "name = 'j'\n{JOB}[[variants]]\nname = 'v'\nset.read.usage.uniform = [1, 2]\n[sweep]\nmax_usd = [1, 2]"
    );
    let mut json = serde_json::to_value(text.parse::<toml::Table>().unwrap()).unwrap();
    json["seed"] = serde_json::Value::Null;
    let json = format!("{json:#}");
    assert_eq!(grid(&json).scenario(1).unwrap(), grid(&text).scenario(1).unwrap());
    let sandbox = Sandbox::with_job(&text);
    let piped = sandbox.command(&["run", "-"]).write_stdin(json).output().unwrap();
    assert_eq!(String::from_utf8(piped.stdout).unwrap(), sandbox.ok("run job.toml"));
}

#[test]
fn an_error_in_json_points_at_its_line() {
    for (text, words) in [
        ("{\n\"limits\": {\n\"max_uds\": 1 } }", ["job.toml:3:", "`max_usd`"]),
        ("{\n\"runs\": 1,\n}", ["job.toml:3:", "not valid JSON"]),
        ("{\"runs\": 1,\n\"runs\": 2 }", ["job.toml:2:", "twice"]),
        ("{\n\"runs\": 1.000 }", ["job.toml:2:", "ambiguous"]),
    ] {
        let error = try_grid(text, &flags(&[], &[])).unwrap_err().to_string();
        assert!(words.iter().all(|word| error.contains(word)), "{error}");
    }
}

#[test]
fn under_json_an_error_is_json_too() {
    let sandbox = Sandbox::with_job(format!("{JOB}retrys = 1"));
    for (args, word) in [(["run", "job.toml", "--json"], "`retries`"), (["run", "--json", "--sed"], "--sed")]
    {
        let done = sandbox.fansim(&args);
        let json: serde_json::Value = serde_json::from_str(&done.out).unwrap();
        assert!(done.code == 2 && json["error"].as_str().unwrap().contains(word) && done.err.contains(word));
    }
}
