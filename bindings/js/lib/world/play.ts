/** Playing an orchestrator run after run, and what comes of it. */
import { Trial } from "../../wasm/fansim.js";
import { files } from "../files.js";
import { FansimError, type Scenario, request, withErrors } from "../request.js";
import type { Row } from "../results.js";
import { Surroundings } from "./ambient.js";
import { Clock } from "./clock.js";
import type { Orchestrator, Played, PlayOptions, RunRow } from "./types.js";
import { RunWorld } from "./workers.js";

/** An orchestrator waits for something that will never happen. */
export class Deadlock extends FansimError {
  override name = "Deadlock";
}

class PlayedTrial implements Played {
  readonly #trial: Trial;
  #rows: Row[] | undefined;
  #runs: RunRow[] | undefined;

  constructor(trial: Trial) {
    this.#trial = trial;
  }

  get rows(): Row[] {
    return (this.#rows ??= JSON.parse(withErrors(() => this.#trial.rows())) as Row[]);
  }

  get runs(): RunRow[] {
    return (this.#runs ??= JSON.parse(withErrors(() => this.#trial.runs())) as RunRow[]);
  }

  require(...requirements: string[]): void {
    const failure = withErrors(() => this.#trial.failure(requirements));
    if (failure !== undefined) throw Object.assign(new Error(failure), { name: "AssertionError" });
  }
}

/** Settles when the plays so far have. They share the globals, so they take turns. */
let earlier: Promise<unknown> = Promise.resolve();

/**
 * Awaits `orchestrator(world)` once for each of a scenario's runs. The file's `[sweep]` is ignored, but `vary` is not.
 * Meanwhile timers, clocks and `Math.random` are the run's.
 */
export function play(
  orchestrator: Orchestrator,
  scenario: Scenario,
  options: PlayOptions = {},
): Promise<Played> {
  const played = earlier.then(async () => {
    const { run, allowDeadlock = false, ...flags } = options;
    if (run !== undefined && run !== run >>> 0) throw new FansimError("`run` must be a run's number, from 0");
    const trial = withErrors(() => new Trial(request(scenario, flags), files(flags.files), run));
    await nextTask();
    const surroundings = new Surroundings();
    try {
      while (withErrors(() => trial.begin_run()))
        await playRun(orchestrator, trial, surroundings, allowDeadlock);
    } finally {
      surroundings.restore();
    }
    return new PlayedTrial(trial);
  });
  earlier = played.then(nothing, nothing);
  return played;
}

function nothing(): void {}

/** Lets the caller's other promises settle on the real clock. It uses no timer, which a test may have faked. */
function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

async function playRun(
  orchestrator: Orchestrator,
  trial: Trial,
  surroundings: Surroundings,
  allowDeadlock: boolean,
) {
  const [clock, name] = [new Clock(trial, trial.run()), trial.run_name()];
  const main = () => {
    const called = orchestrator(new RunWorld(clock)) as Partial<PromiseLike<unknown>> | undefined;
    if (!called?.then) throw new TypeError("an orchestrator is an async function that takes the world");
    return called;
  };
  surroundings.clock = clock;
  try {
    const hangs = (await clock.play(main, surroundings.settle)) === "deadlock";
    const standstill = hangs && !allowDeadlock && trial.standstill();
    withErrors(() => trial.end_run(hangs));
    if (standstill) throw new Deadlock(`${standstill} Real I/O is never waited for.`);
  } catch (error) {
    throw withNote(error, `This was ${name}: play it alone with run=${clock.run}.`);
  } finally {
    surroundings.clock = undefined;
    clock.end();
  }
}

/** The same error, so that a test can still tell its kind. */
function withNote(error: unknown, note: string): unknown {
  if (!(error instanceof Error)) return new Error(`${String(error)}\n${note}`, { cause: error });
  const [{ message, stack }, settable] = [error, { configurable: true, writable: true }];
  Reflect.defineProperty(error, "message", { value: `${message}\n${note}`, ...settable });
  Reflect.defineProperty(error, "stack", {
    value: stack?.replace(message, () => error.message),
    ...settable,
  });
  return error;
}
