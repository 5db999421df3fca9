//! The fuzzer's harness, on its seeds and on whatever it has found.

#[path = "../../fuzz/parsers.rs"]
mod parsers;

use crate::support::repo;
use rand::{RngExt, SeedableRng};

#[test]
fn seeds_are_accepted_and_findings_no_longer_panic() {
    for (name, parser) in parsers::ALL {
        let files =
            repo(&format!("tests/fuzzed/{name}")).read_dir().unwrap().map(|entry| entry.unwrap().path());
        let accepted: Vec<_> = files.filter(|path| parser(&std::fs::read(path).unwrap())).collect();
        assert!(accepted.iter().any(|path| path.ends_with("seed")), "{name}");
    }
}

/// `FANSIM_CASES` sets how many are tried.
#[test]
fn mutated_logs_do_not_panic() {
    const PIECES: [&str; 14] = [
        "0",
        "4294967295",
        "99999999999999999999",
        "-1",
        "1e308",
        "0.000001",
        "null",
        "\"\"",
        "{}",
        "[]",
        "true",
        "é",
        "\n",
        "9223372036",
    ];
    let mut paths: Vec<_> =
        repo("tests/fuzzed/log").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let seeds: Vec<String> = paths.iter().map(crate::support::read).collect();
    let (_, log) = parsers::ALL.into_iter().find(|(name, _)| *name == "log").unwrap();
    let (cases, mut accepted) =
        (std::env::var("FANSIM_CASES").map_or(150, |cases| cases.parse().unwrap()), 0);
    let words =
        |text| str::split_inclusive(text, [',', ':', '\n', '{', '}']).map(str::to_owned).collect::<Vec<_>>();
    for case in 0..cases {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(case);
        let mut text = words(&seeds[case as usize % seeds.len()]);
        for _ in 0..rng.random_range(1..4) {
            let [at, other] = [0; 2].map(|_| rng.random_range(0..text.len()));
            let value = (at..text.len())
                .find(|&at| text[at].trim_start_matches([' ', '"']).starts_with(char::is_numeric));
            match (rng.random_range(0..5), value) {
                (0, _) => text[at] = text[other].clone(),
                (1, _) => text = [text.clone(), vec![["", "\x0c"][at % 2].to_owned()], text].concat(),
                (_, Some(at)) => {
                    let end = text[at].pop().unwrap_or(',');
                    text[at] = format!("{}{end}", PIECES[other % PIECES.len()]);
                }
                _ => text[at].clear(),
            }
        }
        let text = text.concat();
        accepted +=
            u64::from(std::panic::catch_unwind(|| log(text.as_bytes())).unwrap_or_else(|_| panic!("{text}")));
    }
    assert!(accepted > cases / 10);
}
