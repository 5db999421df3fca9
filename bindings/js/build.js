// Compiles the library into wasm/. `node build.js dev` is quicker to build and slower to run.
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import process from "node:process";

const profile = process.argv[2] ?? "release";
const cargo = (...words) =>
  execFileSync("cargo", words, {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    maxBuffer: Infinity,
  });

const messages = cargo(
  ...["build", "--locked", "--package", "fansim-js", "--target", "wasm32-unknown-unknown"],
  ...["--profile", profile, "--message-format", "json-render-diagnostics"],
);
const built = messages
  .trim()
  .split("\n")
  .flatMap((line) => JSON.parse(line).filenames ?? []);
cargo(
  "run",
  "--locked",
  "--package",
  "fansim-js-glue",
  "--",
  built.find((file) => file.endsWith(".wasm")),
  "wasm",
);
copyFileSync("../../LICENSE", "LICENSE");
