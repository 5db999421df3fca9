/** The commands as functions. An option is the flag of the same name, in camel case. */
import { call, version as libraryVersion } from "../wasm/fansim.js";
import { files } from "./files.js";
import { type FileOptions, type Options, type Path, type Scenario, request, withErrors } from "./request.js";
import type { Answer, CheckResult, RunResult, Solution, SweepResult } from "./results.js";

export interface SweepOptions extends Options {
  /** Also gives `runsCsv`, with a row for each run. */
  perRun?: boolean;
}

export interface SolveOptions extends Options {
  /** The axis, cap or column to make least. */
  minimize?: string;
  /** The axis or column to make greatest instead. */
  maximize?: string;
  /** Such as `"complete_prob >= 0.99"`. */
  require?: string | readonly string[];
  /** Gives up on a configuration that is still undecided after this many runs. */
  maxRuns?: number;
}

export interface CheckOptions extends Options {
  /** Such as `"complete_prob >= 0.99"`. */
  require?: string | readonly string[];
  /** Compares every number exactly with the results stored in this file. */
  baseline?: Path;
  /** Stores these results in the baseline. */
  update?: boolean;
  /** Ignores `[sweep]`, and checks the limits that the scenario itself sets. */
  noSweep?: boolean;
}

export interface EstimateOptions extends FileOptions {
  workers: number;
  model: string;
  /** Tokens in a worker's prompt, on average; with `turns`, in its first. */
  input: number;
  /** Tokens in each response, on average. */
  output: number;
  /** Requests of a worker, on average. */
  turns?: number;
  /** Tokens that a tool adds after each response, on average. */
  toolTokens?: number;
  /** Ends with a worker that reads every answer, on `model` or on this one. */
  merge?: boolean | string;
  /** Such as `"10m"`. */
  deadline?: string;
  /** The rate-limit tier at the model's vendor. */
  tier?: string;
  /** The system that will run it, such as `"claude-code"`. */
  preset?: string;
  /** Goes on with runs that would take hours or gigabytes. */
  allowLong?: boolean;
  /** Writes the scenario to this `.toml` file; never over an existing one. */
  out?: Path;
}

/** The version of fansim. */
export const version: () => string = libraryVersion;

/** Tells one run of each variant, and its spread over many. The scenario's `[sweep]` is ignored. */
export function run(scenario: Scenario, options: Options = {}): RunResult {
  return answer("run", [scenario], options);
}

/** Simulates every configuration of a grid. It writes no file. */
export function sweep(scenario: Scenario, options: SweepOptions = {}): SweepResult {
  return answer("sweep", [scenario], options);
}

/** Finds the best settings that meet the requirements. */
export function solve(scenario: Scenario, options: SolveOptions = {}): Solution {
  return answer("solve", [scenario], options);
}

/** Holds scenarios to their requirements and to a baseline. In a test, assert that it `passed`. */
export function check(scenarios: Scenario | readonly Scenario[], options: CheckOptions = {}): CheckResult {
  return answer("check", scenarios, options);
}

/** Prices a job with no scenario, and finds the cap and the concurrency to set. */
export function estimate(options: EstimateOptions): Solution {
  return answer("estimate", [], options);
}

function answer<A extends Answer>(
  command: string,
  scenarios: Scenario | readonly Scenario[],
  options: FileOptions,
): A {
  const outcome = withErrors(() => call(command, request(scenarios, options), files(options.files)));
  const { passed, text, json, warnings, summaryCsv, runsCsv } = outcome;
  outcome.free();
  const exact = json.replace(/"seed": ?(\d{16,})/g, (entry, seed: string) =>
    Number.isSafeInteger(+seed) ? entry : `"seed":"${seed}"`,
  );
  return {
    ...JSON.parse(exact),
    passed,
    text,
    warnings,
    ...(summaryCsv && { summaryCsv }),
    ...(runsCsv && { runsCsv }),
  } as A;
}
