/** What an orchestrator is given: the world of one run, and its workers. */
import { Trial } from "../../wasm/fansim.js";
import { withErrors } from "../request.js";
import type { Clock } from "./clock.js";

/** Money and tokens. Whole pico-dollars add and compare exactly, as the engine's do, up to $9,000. */
export interface Usage {
  usd: number;
  picoUsd: number;
  tokens: number;
}

/** The scenario's `[limits]`, which are the orchestrator's to keep. `Infinity` is no limit. */
export interface Limits {
  maxConcurrent: number;
  maxWorkers: number;
  maxUsd: number;
  maxTokens: number;
  /** In seconds. */
  deadline: number;
}

/** The first three are those of an attempt that goes on. */
export type Status =
  | "ready"
  | "working"
  | "spawned"
  | "finished"
  | "failed"
  | "escalated"
  | "timed_out"
  | "rate_limited"
  | "outage"
  | "too_long"
  | "over_quota"
  | "expired"
  | "stopped";

/** A worker's answer. Its usage is that of the request for `turn`, and of the whole attempt for `work`. */
export interface Reply {
  status: Status;
  /** Whether the attempt is over. */
  ended: boolean;
  /** Whether it gave a result. */
  finished: boolean;
  /** Whether the engine would try again: by the phase's `retries`, or to escalate. */
  hasRetry: boolean;
  used: Usage;
  /** Cached ones too. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** Those that it has called for. When it is next set to work, it hears of the ones that finished. */
  children: Worker[];
}

export interface WorkOptions {
  /** One of the worker's `models`, for an attempt that begins. */
  model?: string;
  /** Stops the worker, and rejects the call with the signal's reason. */
  signal?: AbortSignal;
}

const [READY, RESPONSE, END] = [0, 1, 2];
const FINISHED = 3;
let statuses: Status[] | undefined;

function usage(picoUsd = 0, tokens = 0): Usage {
  return { usd: picoUsd / 1e12, picoUsd, tokens };
}

function latestReply(clock: Clock): Reply {
  const { trial } = clock;
  const code = trial.figure(0);
  const children = [];
  for (let count = trial.figure(9); children.length < count;) {
    children.push(new Worker(clock, trial.figure(8) + children.length));
  }
  return {
    status: (statuses ??= Trial.statuses() as Status[])[code]!,
    ended: code >= FINISHED,
    finished: code === FINISHED,
    hasRetry: trial.figure(1) > 0,
    used: usage(trial.figure(2), trial.figure(3)),
    inputTokens: trial.figure(4),
    outputTokens: trial.figure(5),
    cacheReadTokens: trial.figure(6),
    cacheWriteTokens: trial.figure(7),
    children,
  };
}

/** One run of one configuration. */
export class World {
  /** Its number. */
  readonly run: number;
  readonly #clock: Clock;
  #limits: Limits | undefined;

  constructor(clock: Clock) {
    this.run = clock.run;
    this.#clock = clock;
  }

  get limits(): Limits {
    if (!this.#limits) {
      const given = JSON.parse(this.#clock.trial.limits()) as Record<string, number | null>;
      const limit = (name: string) => given[name] ?? Infinity;
      this.#limits = {
        maxConcurrent: limit("max_concurrent"),
        maxWorkers: limit("max_workers"),
        maxUsd: limit("max_usd"),
        maxTokens: limit("max_tokens"),
        deadline: limit("deadline"),
      };
    }
    return this.#limits;
  }

  /** The seconds since the run began. */
  get now(): number {
    return this.#clock.trial.now();
  }

  /** A phase's workers, planned from the results so far. The phases before it end. */
  workers(phase: string): Worker[] {
    return this.#hire(() => this.#clock.trial.workers(String(phase)));
  }

  /** For a pipeline: the new workers that the results so far call for. `workers` then gives the rest. */
  earlyWorkers(phase: string): Worker[] {
    return this.#hire(() => this.#clock.trial.early_workers(String(phase)));
  }

  /** What the later phases' `set_aside` keeps back from this one. */
  setAside(phase: string): Usage {
    return usage(...withErrors(() => this.#clock.trial.set_aside(String(phase))));
  }

  #hire(ids: () => Uint32Array): Worker[] {
    return Array.from(withErrors(ids), (id) => new Worker(this.#clock, id));
  }
}

/** One of the engine's workers, with the same luck. */
export class Worker {
  readonly #clock: Clock;
  readonly #id: number;

  constructor(clock: Clock, id: number) {
    this.#clock = clock;
    this.#id = id;
  }

  /** Plays its attempt until that ends or calls for children. After a failure, it begins a retry. */
  work(options?: WorkOptions): Promise<Reply> {
    return this.#go(END, options);
  }

  /** As `work`, but only as far as the next response. A compaction is a response of its own. */
  turn(options?: WorkOptions): Promise<Reply> {
    return this.#go(RESPONSE, options);
  }

  /** Waits for its tool, or gives it its children's results, but sends nothing. */
  ready(options?: Pick<WorkOptions, "signal">): Promise<Reply> {
    return this.#go(READY, options);
  }

  /** Gives up its attempt and descendants, whose requests under way are billed. A fresh result is lost. */
  stop(): Reply {
    withErrors(() => this.#clock.trial.stop(this.#id));
    this.#clock.answer(this.#id);
    return latestReply(this.#clock);
  }

  /** What an attempt is expected to use, times the scenario's `margin`. */
  need(model?: string): Usage {
    return usage(...withErrors(() => this.#clock.trial.need(this.#id, model?.toString())));
  }

  /** The same for its next request alone. */
  requestNeed(model?: string): Usage {
    return usage(...withErrors(() => this.#clock.trial.request_need(this.#id, model?.toString())));
  }

  /** What its latest attempt has been billed, without its children. */
  get billed(): Usage {
    return usage(...this.#clock.trial.billed(this.#id));
  }

  /** Its phase's model and the fallbacks, or the one that it has escalated to. */
  get models(): string[] {
    return this.#clock.trial.models(this.#id);
  }

  get phase(): string {
    return this.#clock.trial.phase(this.#id);
  }

  /** Its number in the phase or, if it is a child, in its round. */
  get number(): number {
    return this.#clock.trial.numbers(this.#id)[0]!;
  }

  get depth(): number {
    return this.#clock.trial.numbers(this.#id)[1]!;
  }

  /** The number of the attempt under way, or else of the next, from 0. */
  get attempt(): number {
    return this.#clock.trial.numbers(this.#id)[2]!;
  }

  #go(until: number, options: WorkOptions = {}): Promise<Reply> {
    const [clock, { model, signal }] = [this.#clock, options];
    return new Promise((resolve, reject) => {
      if (typeof options !== "object") throw new TypeError("name a model as in `work({ model })`");
      if (signal?.aborted) {
        this.stop();
        signal.throwIfAborted();
      }
      // Code that retries on any error would never let the run end.
      if (clock.fault && clock.isRunning) return;
      try {
        withErrors(() => clock.trial.ask(this.#id, until, model?.toString()));
      } catch (error) {
        clock.fault = error as Error;
        throw error;
      }
      const abort = () => {
        reject(signal?.reason as Error);
        if (clock.isRunning) this.stop();
      };
      signal?.addEventListener("abort", abort, { once: true });
      clock.awaited[this.#id] = () => {
        signal?.removeEventListener("abort", abort);
        resolve(latestReply(clock));
      };
    });
  }
}
