//! What was stored with release 0.1.0 still opens.

use crate::support::{Sandbox, repo};

fn fansim(words: &str) -> (i32, String) {
    let sandbox = Sandbox::empty();
    let mut command = sandbox.command(&words.split(' ').collect::<Vec<_>>());
    let output = command.current_dir(repo("tests/stored/0.1.0")).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn its_scenarios_and_samples_are_played() {
    let folders = ["scenarios", "scenarios/incidents", "scenarios/pilot"];
    let files = folders.iter().flat_map(|folder| repo("tests/stored/0.1.0").join(folder).read_dir().unwrap());
    let scenarios: Vec<_> = (files.map(|file| file.unwrap().path()))
        .filter(|path| path.extension().is_some_and(|end| end == "toml"))
        .collect();
    assert_eq!(scenarios.len(), 14);
    for path in scenarios {
        let done = Sandbox::empty().fansim(&["run", path.to_str().unwrap(), "--runs", "1"]);
        assert_eq!(done.code, 0, "{}: {}", path.display(), done.err);
    }
}

#[test]
fn its_baseline_holds_with_the_keys_that_the_changelog_gives() {
    for scenario in [
        "scenarios/article.toml",
        "scenarios/contracts.toml",
        "scenarios/incidents/shared-balance.toml --set claude-sonnet-5-5.latency_sigma=0",
    ] {
        let (code, out) = fansim(&format!("check {scenario} --no-sweep --baseline scenarios/baseline.json"));
        assert!(code == 0 && out.contains("nothing moved"), "{scenario}: {out}");
    }
}

#[test]
fn a_column_that_it_ignored_is_read_or_says_how_to_be_ignored() {
    let run = |csv: &str| {
        let job = "[[phases]]\nname = 'w'\nworkers = 2\nmodel = 'claude-haiku-5-5'\nsamples = 'w.csv'";
        let sandbox = Sandbox::with_job(job);
        sandbox.write("w.csv", format!("input_tokens,output_tokens,{csv}"));
        sandbox.fansim(&["run", "job.toml", "--runs", "1"])
    };
    assert_eq!(run("session_id\n9,9,a\n9,9,\n").code, 0);
    assert!(run("latency\n9,9,slow\n").err.contains("begin its name with `note`"));
    assert_eq!(run("note_latency\n9,9,slow\n").code, 0);
}
