//! Seeded results that must not move. If one has to, `CHANGELOG.md` says so, and
//! `FANSIM_BLESS=1 cargo test golden` writes them anew.

use crate::support::{Sandbox, read, repo};

pub fn compare(committed: &str, made: &[u8]) {
    if std::env::var_os("FANSIM_BLESS").is_some() {
        std::fs::write(repo(committed), made).unwrap();
    }
    assert!(std::fs::read(repo(committed)).unwrap() == made, "{committed} is not what fansim writes now");
}

#[test]
fn every_kind_of_draw_gives_the_same_bytes_as_ever() {
    let sandbox = Sandbox::with_job(read(repo("tests/golden/draws.toml")));
    sandbox.ok("sweep job.toml --out out --per-run --no-charts");
    compare("tests/golden/draws.csv", &sandbox.snapshot("out")["runs.csv"]);
}

#[test]
fn the_committed_example_is_current() {
    let sandbox = Sandbox::with_job(read(repo("scenarios/contracts.toml")));
    std::fs::rename(sandbox.path("job.toml"), sandbox.path("contracts.toml")).unwrap();
    sandbox
        .ok("sweep contracts.toml --out out --vary max_concurrent=1..32:x2 --vary max_usd=0.10..0.60:0.025");
    let made = sandbox.snapshot("out");
    assert!(made.len() > 10);
    for (name, bytes) in made.iter().filter(|(name, _)| !name.starts_with('.')) {
        compare(&format!("output/example/{name}"), bytes);
    }
}
