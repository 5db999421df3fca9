//! What a newcomer meets first: `init`, help, the schema and completions.

use crate::support::{JOB, Sandbox, read, repo};
use std::process::{Command, Stdio};

#[test]
fn init_offers_every_shipped_scenario_and_overwrites_nothing() {
    let sandbox = Sandbox::empty();
    let list = sandbox.ok("init --list");
    let files =
        ["scenarios", "scenarios/incidents"].into_iter().flat_map(|folder| repo(folder).read_dir().unwrap());
    for path in
        files.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|e| e == "toml"))
    {
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(list.contains(name), "{name}");
        sandbox.ok(&format!("init {name} --out {name}.toml"));
        assert_eq!(read(sandbox.path(&format!("{name}.toml"))), read(&path));
    }
    sandbox.ok("init");
    assert!(sandbox.ok("sweep scenario.toml --runs 20").contains("report.html"));
    sandbox.write("scenario.toml", "mine");
    assert_eq!((sandbox.fansim(&["init"]).code, read(sandbox.path("scenario.toml"))), (2, "mine".to_owned()));
}

#[test]
fn every_command_has_an_example_and_completions() {
    let sandbox = Sandbox::empty();
    let (help, completions) = (sandbox.ok("--help"), sandbox.ok("completions fish"));
    let lines =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> = lines
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert_eq!(commands.len(), 16, "{help}");
    for command in commands {
        let help = sandbox.ok(&format!("{command} --help"));
        assert!(
            help.split_once("Example")
                .is_some_and(|(_, example)| example.contains(&format!("fansim {command}"))),
            "{help}"
        );
        assert!(completions.contains(&format!("-a \"{command}\"")), "{command}");
    }
}

#[test]
fn every_key_of_the_schema_is_described_and_in_the_manual() {
    let schema: serde_json::Value = serde_json::from_str(&Sandbox::empty().ok("schema")).unwrap();
    let manual = read(repo("docs/scenario.md"));
    let tables = schema["definitions"].as_object().unwrap().values().chain([&schema]);
    let keys: Vec<_> = tables.filter_map(|table| table["properties"].as_object()).flatten().collect();
    assert!(keys.len() > 70);
    for (key, about) in keys {
        assert!(about["description"].is_string() && manual.contains(key), "{key}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::with_job(JOB);
    for args in ["run job.toml", "sweep job.toml --no-charts --json", "schema", "completions bash", "--help"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut fansim = Command::new(env!("CARGO_BIN_EXE_fansim"));
        let done = fansim
            .args(args.split(' '))
            .current_dir(sandbox.path(""))
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert!(done.status.success() && done.stderr.is_empty(), "{args}: {done:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_sweep_that_cannot_write_all_leaves_the_last_results() {
    let sandbox = Sandbox::with_job(JOB);
    sandbox.ok("sweep job.toml --out out");
    let before = sandbox.snapshot("out");
    // A limit on the size of files fails writes midway, as a full disk does.
    let script = "trap '' XFSZ; ulimit -f 16; exec \"$0\" sweep job.toml --out out --seed 1";
    let done = Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_fansim")])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert!(
        done.status.code() == Some(2) && String::from_utf8_lossy(&done.stderr).contains("cannot write out/"),
        "{done:?}"
    );
    assert!(sandbox.snapshot("out") == before);
}
