// Requests a CPU second of a trivial orchestrator in the world.
//
// (cd bindings/js && npm ci && npm run build) && node benches/world.mjs
import { play } from "../bindings/js/dist/node.js";
import pLimit from "../bindings/js/node_modules/p-limit/index.js";

const REQUESTS = 100_000;

function withLimit(world) {
  return pLimit(world.limits.maxConcurrent).map(world.workers("read"), (worker) => worker.work());
}

function withPool(world) {
  const queue = world.workers("read").values();
  const drain = async () => {
    for (const worker of queue) await worker.work();
  };
  return Promise.all(Array.from({ length: world.limits.maxConcurrent }, drain));
}

for (const [name, orchestrator] of [
  ["p-limit", withLimit],
  ["a pool of 16 loops", withPool],
]) {
  const seconds = [];
  let row;
  while (seconds.length < 5) {
    const began = process.cpuUsage();
    [row] = (await play(orchestrator, new URL("world.toml", import.meta.url))).rows;
    const { user, system } = process.cpuUsage(began);
    seconds.push((user + system) / 1e6);
  }
  const rate = Math.round(REQUESTS / seconds.sort((a, b) => a - b)[2]).toLocaleString("en");
  const means = `mean bill $${row.spent_usd_mean.toFixed(3)}, mean time ${row.duration_s_mean.toFixed(0)} s`;
  console.log(`world, ${name}: ${rate} requests/s (${means})`);
}
