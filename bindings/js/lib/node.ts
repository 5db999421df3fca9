/** The entry for Node. */
import { readFileSync } from "node:fs";
import { initSync } from "../wasm/fansim.js";
import { disk } from "./disk.js";
import { useDisk } from "./files.js";

initSync({ module: readFileSync(new URL("../wasm/fansim_bg.wasm", import.meta.url)) });
useDisk(disk);

export * from "./index.js";
