// The real p-limit in the world. Run for run, it must equal the engine's slots.
import assert from "node:assert/strict";
import { test } from "node:test";
import { play, sweep } from "fansim";
import pLimit from "p-limit";

const MODEL = `
runs = 25

[models.big]
input = 2
output = 10
latency_sigma = 0.3
requests_per_minute = 20

[platform]
session_usd = 0.3
`;

const FLAT = `${MODEL}
[[phases]]
name = "lead"
workers = 24
model = "big"
estimate = { input = 4000, output = 400 }
usage = { lognormal = { mean = 1, sigma = 0.6 } }
failure_rate = 0.2
retries = 2
`;

const TREE = `${MODEL}
[[phases]]
name = "lead"
workers = 3
model = "big"
agent = { turns = 2, prompt = 3000, output = 300 }
spawn = { phase = "dig", count = { uniform = [1, 4] }, rounds = 2, result_tokens = 800 }

[[phases]]
name = "dig"
model = "big"
agent = { turns = 1, prompt = 2000, output = { exponential = { mean = 300 } } }
spawn = { phase = "dig", count = 0.3 }
failure_rate = 0.2
retries = 1
`;

const COLUMNS = [
  "spent_usd",
  "finished",
  "stop",
  "duration_s",
  "wasted_usd",
  "started",
  "peak",
  "rate_limited",
];

/** Returns the runs, for the test to see that they were hard enough. */
async function assertEqualsEngine(orchestrator, scenario, options) {
  const { runs } = await play(orchestrator, scenario, { ...options, allowDeadlock: true });
  const table = sweep(scenario, { ...options, perRun: true }).runsCsv;
  const [names, ...rows] = table
    .trim()
    .split("\n")
    .map((line) => line.split(","));
  const cell = (row, name) => (name === "stop" ? String : Number)(row[names.indexOf(name)]);
  assert.deepEqual(
    runs.map((run) => COLUMNS.map((name) => run[name])),
    rows.map((row) => COLUMNS.map((name) => cell(row, name))),
  );
  return runs;
}

async function attempt(worker, runAll) {
  let reply;
  while (!(reply = await worker.work()).ended) await runAll(reply.children);
  return reply;
}

async function withOneLimit(world) {
  const limit = pLimit(world.limits.maxConcurrent);
  const run = async (worker) => {
    while ((await limit(attempt, worker, runAll)).hasRetry);
  };
  const runAll = (workers) => Promise.all(workers.map(run));
  await runAll(world.workers("lead"));
}

async function withALimitInEachCall(world) {
  const run = async (worker) => {
    while ((await attempt(worker, runAll)).hasRetry);
  };
  const runAll = (workers) => pLimit(world.limits.maxConcurrent).map(workers, run);
  await runAll(world.workers("lead"));
}

const stops = (runs) => [...new Set(runs.map((run) => run.stop))].sort();

test("one p-limit is max_concurrent", async () => {
  const runs = await assertEqualsEngine(withOneLimit, FLAT, { vary: { max_concurrent: [1, 5, Infinity] } });
  assert.deepEqual(stops(runs), ["budget_reached", "done"]);
  assert.ok(runs.some((run) => run.rate_limited > 0));
});

test("one p-limit for a whole tree holds its slots, and deadlocks in the same runs", async () => {
  const runs = await assertEqualsEngine(withOneLimit, TREE, { vary: { max_concurrent: [3, 4, 6] } });
  assert.deepEqual(stops(runs), ["budget_reached", "deadlock", "done"]);
  await assert.rejects(play(withOneLimit, TREE, { set: { max_concurrent: 3 } }), /waiting for children: 3\./);
});

test("a p-limit made in each call is nesting = per_parent", async () => {
  const options = { set: { nesting: "per_parent" }, vary: { max_concurrent: [1, 2] } };
  const runs = await assertEqualsEngine(withALimitInEachCall, TREE, options);
  assert.ok(runs.some((run) => run.peak > 2));
});
