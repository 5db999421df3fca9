/** The entry for browsers and their workers. It fetches the module from beside itself. */
import init from "../wasm/fansim.js";

await init();

export * from "./index.js";
