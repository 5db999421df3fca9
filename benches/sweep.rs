//! The engine on the kinds of job that it meets. Throughput is in runs of configurations.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use fansim::scenario::{Grid, Overrides, Source};
use fansim::sweep::Sweep;

const READERS: &str = include_str!("readers.toml");
const AGENTS: &str = include_str!("agents.toml");

/// A name, a scenario, and its flags: `KEY=VALUE` sets and `KEY~AXIS` varies.
const JOBS: &[(&str, &str, &str)] = &[
    ("one", READERS, "runs=2000"),
    ("8x8", READERS, "runs=200 max_concurrent~1..128:x2 max_usd~0.1..0.59:0.07"),
    ("64x64", READERS, "runs=20 max_concurrent~1..64 max_usd~0.1..0.604:0.008"),
    ("5000 workers", READERS, "runs=10 read.workers=5000 max_concurrent~4..64:4 max_usd~1.7..10:0.13"),
    ("a million workers", READERS, "runs=1 read.workers=1000000 max_usd=inf"),
    ("failures", READERS, "runs=1000 read.failure_rate=0.2 read.retries=3"),
    ("not caps", READERS, "runs=20 margin~1..1.9:0.1 small.input~0.1..1:0.1"),
    ("pipeline", READERS, "runs=500 merge.fan_in=10 merge.pipeline=true"),
    ("429s", READERS, "runs=100 max_concurrent=300 small.requests_per_minute=60 request_retries=50"),
    ("agents", AGENTS, "runs=100"),
    ("agents 32x32", AGENTS, "runs=2 max_concurrent~2..64:2 session_usd~2..64:2"),
];

fn sweeps(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sweep");
    group.sample_size(20);
    for &(name, text, flags) in JOBS {
        let with = |sign| {
            flags.split(' ').filter(|flag| flag.contains(sign)).map(|flag| flag.replace('~', "=")).collect()
        };
        let overrides = Overrides { set: with('='), vary: with('~'), ..Overrides::default() };
        let grid = Grid::parse(Source { name: name.into(), text: text.into() }, &overrides).unwrap();
        let sweep = Sweep::new(&grid).unwrap();
        group.throughput(Throughput::Elements(grid.cells() as u64 * sweep.runs()));
        group.bench_function(name, |bencher| bencher.iter(|| sweep.run().unwrap()));
    }
}

criterion_group!(benches, sweeps);
criterion_main!(benches);
