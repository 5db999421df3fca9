/** The entry for Node. */
import { readFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers";
import promisedTimers from "node:timers/promises";
import { initSync } from "../wasm/fansim.js";
import { disk } from "./disk.js";
import { useDisk } from "./files.js";
import { useNodeModules } from "./world/ambient.js";

useNodeModules({ timers, promisedTimers, syncExports: syncBuiltinESMExports });
initSync({ module: readFileSync(new URL("../wasm/fansim_bg.wasm", import.meta.url)) });
useDisk(disk);

export * from "./index.js";
