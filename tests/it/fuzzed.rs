//! The fuzzer's harness, on its seeds and on whatever it has found.

#[path = "../../fuzz/parsers.rs"]
mod parsers;

use crate::support::repo;

#[test]
fn seeds_are_accepted_and_findings_no_longer_panic() {
    for (name, parser) in parsers::ALL {
        let files =
            repo(&format!("tests/fuzzed/{name}")).read_dir().unwrap().map(|entry| entry.unwrap().path());
        let accepted: Vec<_> = files.filter(|path| parser(&std::fs::read(path).unwrap())).collect();
        assert!(accepted.iter().any(|path| path.ends_with("seed")), "{name}");
    }
}
