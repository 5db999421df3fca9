/** The entry for Node. */
import { readFileSync } from "node:fs";
import { initSync } from "../wasm/fansim.js";

initSync({ module: readFileSync(new URL("../wasm/fansim_bg.wasm", import.meta.url)) });

export * from "./index.js";
