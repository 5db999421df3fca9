/** Simulates LLM agent fan-outs under a budget. `node.ts` and `browser.ts` load the module, and export this. */
export * from "./commands.js";
export { FansimError, type Options, type Path, type Scenario } from "./request.js";
export type * from "./results.js";
export {
  Deadlock,
  play,
  type Orchestrator,
  type Played,
  type PlayOptions,
  type RunRow,
} from "./world/play.js";
export type { Limits, Reply, Status, Usage, Worker, WorkOptions, World } from "./world/workers.js";
