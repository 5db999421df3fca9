#!/usr/bin/env python3
"""Times sweeps from Python and from Node beside `fansim sweep --no-charts --json`.

    cargo build --release && pip install ./bindings/python && (cd bindings/js && npm ci && npm run build)
    benches/packages.py

Times are CPU seconds, the best of three. The command's is its whole process. A package's is the first call in
a new process, up to having the rows.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A scenario, its runs and its axes.
SWEEPS: dict[str, tuple[str, int, dict[str, str]]] = {
    "One configuration": ("benches/readers.toml", 200_000, {}),
    "8 x 8": ("benches/readers.toml", 10_000, {"max_concurrent": "1..128:x2", "max_usd": "0.1..0.6:0.07"}),
    "Agents": ("benches/agents.toml", 2000, {}),
    "100 x 100": ("benches/readers.toml", 500, {"max_concurrent": "1..100", "max_usd": "0.105..0.6:0.005"}),
}

PYTHON = """
import fansim, json, sys, time
scenario, runs, vary = json.loads(sys.argv[1])
start = time.process_time()
fansim.sweep(scenario, runs=runs, vary=vary).rows
print(time.process_time() - start)
"""

NODE = """
import { sweep } from "./bindings/js/dist/node.js";
const [scenario, runs, vary] = JSON.parse(process.argv[1]);
const start = process.cpuUsage();
sweep(scenario, { runs, vary });
const { user, system } = process.cpuUsage(start);
console.log((user + system) / 1e6);
"""


def output(*words: str) -> bytes:
    return subprocess.run(words, cwd=ROOT, capture_output=True, check=True).stdout


def command_seconds(scenario: str, runs: int, vary: dict[str, str]) -> float:
    flags = [f"--runs={runs}", *(f"--vary={key}={axis}" for key, axis in vary.items())]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as out:
        output("target/release/fansim", "sweep", scenario, "--no-charts", "--json", "--out", out, *flags)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


print("| Sweep | The command | Python ÷ that | Node ÷ that |\n|---|---|---|---|")
for name, sweep in SWEEPS.items():
    tries = [
        (
            command_seconds(*sweep),
            float(output(sys.executable, "-c", PYTHON, json.dumps(sweep))),
            float(output("node", "--input-type=module", "--eval", NODE, json.dumps(sweep))),
        )
        for _ in range(3)
    ]
    command, python, node = map(min, zip(*tries, strict=True))
    print(f"| {name} | {command:.2f} s | {python / command:.2f} | {node / command:.2f} |", flush=True)
