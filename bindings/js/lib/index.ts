/** Simulates LLM agent fan-outs under a budget. `node.ts` and `browser.ts` load the module, and export this. */
export * from "./commands.js";
export { FansimError, type Options, type Path, type Scenario } from "./request.js";
export type * from "./results.js";
export { Deadlock, play } from "./world/play.js";
export type * from "./world/types.js";
