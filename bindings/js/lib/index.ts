/** Simulates LLM agent fan-outs under a budget. `node.ts` and `browser.ts` load the module, and export this. */
export { version } from "../wasm/fansim.js";
