#!/usr/bin/env python3
"""Times whole commands, and prints the tables of docs/performance.md.

    cargo build --release && benches/commands.py [WORD]

With a WORD, only the rows that have it. Times are CPU seconds, the best of three, or of one for a slow row.
"""
import csv
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
READERS, AGENTS = "benches/readers.toml --set max_usd=inf", "benches/agents.toml"
GRID = "--vary max_concurrent=1..64 --vary max_usd=0.1..0.604:0.008"
MILLION = "--set read.workers=1000000"

# Sweeps without charts, reported for each attempt that they simulate.
JOBS = {
    "1,000 workers": f"{READERS} --runs 20000 --set read.workers=1000",
    "1,000,000 workers": f"{READERS} --runs 20 {MILLION}",
    "1,000 workers, all at once": f"{READERS} --runs 10000 --set read.workers=1000 --set max_concurrent=inf",
    "1,000,000 workers, all at once": f"{READERS} --runs 10 {MILLION} --set max_concurrent=inf",
    "300 workers, a fifth failing, with retries": f"{READERS} --runs 10000 --set read.failure_rate=0.2 --set read.retries=3",
    "300 measured workers": "benches/samples.toml --runs 10000",
    "A pipeline": f"{READERS} --runs 10000 --set merge.fan_in=10 --set merge.pipeline=true",
    "A storm of 429s, 36 for each worker": f"{READERS} --runs 500 --set max_concurrent=300 --set small.requests_per_minute=60 --set request_retries=50",
    "20,000 workers pacing in one line": f"{READERS} --runs 50 --set read.workers=20000 --set max_concurrent=inf --set small.requests_per_minute=600 --set rate_limited=wait",
    "100 settings that are not caps": f"{READERS} --runs 1000 --vary margin=1..1.9:0.1 --vary small.input=0.1..1:0.1",
    "300 agents of 11 requests": f"{AGENTS} --runs 2000",
    "300 agents that wait for a quota": f"{AGENTS} --runs 1000 --set claude-sonnet-5-5.input_tokens_per_minute=300000 --set rate_limited=wait",
    "1,000,000 agents": f"{AGENTS} --runs 1 --set work.workers=1000000 --set session_usd=inf",
}

COMMANDS = {
    "`estimate`, 300 workers": "estimate --workers 300 --model gpt-5-mini --input 6000 --output 600",
    "`run` contracts.toml": "run scenarios/contracts.toml",
    "`run`, 1,000,000 workers × 10 runs": f"run {READERS} --runs 10 {MILLION}",
    "`sweep` contracts.toml, with charts and report": "sweep scenarios/contracts.toml --out {out}",
    "`sweep`, 20,400 configurations × 1,000 runs, with charts and report": "sweep scenarios/contracts.toml --vary max_concurrent=1..400 --out {out}",
    "`sweep --per-run` contracts.toml: 2,040,000 rows": "sweep scenarios/contracts.toml --per-run --no-charts --out {out}",
    "`sweep`, 4,096 configurations × 10,000 runs": f"sweep benches/readers.toml {GRID} --runs 10000 --no-charts --out {{out}}",
    "`sweep` nightly.toml, 252 configurations × 1,000 runs": "sweep scenarios/nightly.toml --out {out}",
    "`sweep` research.toml": "sweep scenarios/research.toml --out {out}",
    "`sweep` service.toml": "sweep scenarios/service.toml --out {out}",
    "`sensitivity` starter.toml": "sensitivity scenarios/starter.toml --out {out}",
    "`solve` starter.toml": "solve scenarios/starter.toml",
    "`solve` contracts.toml": "solve scenarios/contracts.toml",
    "`solve` nightly.toml": "solve scenarios/nightly.toml",
    "`check --no-sweep` nightly.toml": "check scenarios/nightly.toml --no-sweep",
    "`trace` nightly.toml": "trace scenarios/nightly.toml --out {out}",
    "`trace`, 100,000 workers": f"trace {READERS} --set read.workers=100000 --out {{out}}",
    "`fit`, 100,000 rows of CSV": "fit {inputs}/log.csv --model claude-haiku-5-5 --force --out {out}",
    "`backtest` of the same": "backtest {inputs}/log.csv --model claude-haiku-5-5 --out {out}",
    "`plan`, 8 tasks": "plan {inputs}/8.json",
    "`plan`, 1,000 tasks": "plan {inputs}/1000.json",
}


def once(words):
    """CPU seconds and peak megabytes."""
    child = subprocess.Popen([ROOT / "target/release/fansim", *shlex.split(words)], cwd=ROOT, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, words
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def best(words):
    first = once(words)
    return first if first[0] > 2 else min(first, once(words), once(words))


def write_inputs(folder):
    luck = random.Random(0)
    rows = (f"{luck.lognormvariate(8, 0.6):.0f},{luck.lognormvariate(6, 0.6):.0f}\n" for _ in range(100_000))
    (folder / "log.csv").write_text("input_tokens,output_tokens\n" + "".join(rows))
    for n in (8, 1000):
        tasks = [f"Review module {i}. " * (1 + i % 9) for i in range(n)]
        (folder / f"{n}.json").write_text(json.dumps({"n": n, "rationale": "by module", "tasks": tasks}))


def main(folder, word=""):
    write_inputs(folder)
    out = folder / "out"
    print("| Job | For each attempt | Peak memory |\n|---|---|---|")
    for name, flags in JOBS.items():
        if word in name:
            cpu, memory = best(f"sweep {flags} --no-charts --out {out}")
            with open(out / "summary.csv", newline="") as rows:
                attempts = sum(float(row["started_mean"]) * int(row["runs"]) for row in csv.DictReader(rows))
            print(f"| {name} | {cpu / attempts * 1e9:,.0f} ns | {memory:.0f} MB |", flush=True)
    print("\n| Command | Time | Peak memory |\n|---|---|---|")
    for name, words in COMMANDS.items():
        if word in name:
            cpu, memory = best(words.format(out=out, inputs=folder))
            print(f"| {name} | {cpu:.2f} s | {memory:.0f} MB |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
