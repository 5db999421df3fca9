//! Shards merge into the unsharded sweep's bytes, or not at all.

use crate::support::{JOB, Sandbox};

const GRID: &str = "[[phases]]\nname = 'more'\nworkers = 3\nmodel = 'small'\nsamples = 'workers.csv'\n\
                    [[variants]]\nname = 'a'\n[[variants]]\nname = 'b'\nset = { margin = 2 }\n\
                    [sweep]\nmax_usd = '0.01..0.04:0.01'\nmax_concurrent = [8, 2]";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_job(format!("{JOB}{GRID}"));
    sandbox.write("workers.csv", "input_tokens,output_tokens\n100,10\n900,70\n400,20\n");
    sandbox
}

#[test]
fn merged_shards_are_the_whole_sweep() {
    // More shards than runs, several batches, and more rows of one cell than are held at once.
    for (shards, flags) in [
        (3, "--per-run --seed 5 --x max_concurrent"),
        (4, "--no-charts --runs 2 --vary max_tokens=1000..400000:2000"),
        (
            2,
            "--per-run --no-charts --runs 530000 --variant a --set read.workers=0 --set max_usd=1 --set max_concurrent=1",
        ),
    ] {
        let sandbox = sandbox();
        let told = sandbox.ok(&format!("sweep job.toml --out whole {flags}"));
        for shard in 1..=shards {
            sandbox.ok(&format!(
                "sweep job.toml --out part{} --shard {shard}/{shards} --jobs {shard} {flags}",
                shard % 2
            ));
        }
        std::fs::remove_file(sandbox.path("workers.csv")).unwrap();
        assert_eq!(sandbox.ok("merge part0 part1 --out merged"), told.replace("whole/", "merged/"));
        assert!(sandbox.snapshot("merged") == sandbox.snapshot("whole"), "{flags}");
    }
}

#[test]
fn missing_repeated_cut_off_and_mismatched_shards_are_refused() {
    let sandbox = sandbox();
    for (folder, flags) in [
        ("one", "1/2"),
        ("two", "2/2"),
        ("seed", "2/2 --seed 1"),
        ("rows", "2/2 --per-run"),
        ("third", "2/3"),
    ] {
        sandbox.ok(&format!("sweep job.toml --out {folder} --shard {flags}"));
    }
    sandbox.write("workers.csv", "input_tokens,output_tokens\n100,10\n");
    sandbox.ok("sweep job.toml --out samples --shard 2/2");
    let whole = &sandbox.snapshot("two")["shard-2-of-2.fansim"];
    sandbox.write("cut/shard-2-of-2.fansim", &whole[..whole.len() - 40]);
    sandbox.write("empty/shard-2-of-2.fansim", "");
    for (others, words) in [
        ("", "missing 1 of the 2 shards: 2/2"),
        ("two two", "2/2 is repeated"),
        ("cut", "cut off"),
        ("empty", "cut off"),
        ("seed", "scenario"),
        ("samples", "their samples"),
        ("rows", "--per-run"),
        ("third", "number of shards"),
        (".", "has no shard"),
    ] {
        let args: Vec<&str> = "merge --out merged one".split(' ').chain(others.split_whitespace()).collect();
        let done = sandbox.fansim(&args);
        assert!(done.code == 2 && done.err.contains(words), "{others}: {}", done.err);
        assert!(!sandbox.path("merged").exists());
    }
    assert_eq!(
        ["0/2", "3/2", "2"].map(|shard| sandbox.fansim(&["sweep", "job.toml", "--shard", shard]).code),
        [2; 3]
    );
}

#[test]
fn traffic_gives_the_same_bytes_on_any_threads_and_shards() {
    let traffic = "[traffic]\narrivals = 'arrivals.csv'\n[budgets.daily]\nper = 'tenant'\nleak = 0.1\n\
                   [sweep]\n'daily.max_usd' = [0.05, 1]\nmax_usd = [0.02, 1]";
    let sandbox = Sandbox::with_job(format!("{JOB}{traffic}"));
    sandbox.write("arrivals.csv", "at,tenant\n0,a\n1,b\n2,a\n30,c\n31,a\n");
    let sweep = |flags: &str| sandbox.ok(&format!("sweep job.toml --runs 7 --per-run --no-charts {flags}"));
    for flags in
        ["--out one --jobs 1", "--out three --jobs 3", "--out parts --shard 1/2", "--out parts --shard 2/2"]
    {
        sweep(flags);
    }
    std::fs::remove_file(sandbox.path("arrivals.csv")).unwrap();
    sandbox.ok("merge parts --out merged");
    assert!(
        sandbox.snapshot("one") == sandbox.snapshot("three")
            && sandbox.snapshot("one") == sandbox.snapshot("merged")
    );
}
