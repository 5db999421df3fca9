/** The timers, clocks and luck that code finds around it, lent to the run in progress. */
import type { Clock, Settle } from "./clock.js";

/** What `Date.now()` gives when a run begins. */
const EPOCH = Date.UTC(2030, 0, 1);

/* eslint-disable @typescript-eslint/no-explicit-any, @typescript-eslint/no-unsafe-argument -- as the globals are typed */
type Callback = (...values: any[]) => unknown;
type Virtual = (clock: Clock, real: Callback, ...values: any[]) => unknown;

/** What a timer's setter returns. It has the methods of Node's. */
class Timer {
  #number = 0;

  constructor(
    private readonly clock: Clock,
    private readonly delay: number,
    private readonly repeats: boolean,
    private readonly callback: () => unknown,
  ) {
    this.refresh();
  }

  refresh(): this {
    this.close();
    this.#number = this.clock.setTimer(this.delay, () => {
      if (this.repeats) this.refresh();
      this.callback();
    });
    return this;
  }

  close(): this {
    this.clock.cancelTimer(this.#number);
    return this;
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }
}

/** As in Node, a delay that is missing or out of range is a millisecond. */
function delayOf(given: unknown): number {
  const delay = Number(given);
  return delay >= 1 && delay < 2 ** 31 ? delay : 1;
}

function sleep(
  clock: Clock,
  delay: number,
  value: unknown,
  { signal }: { signal?: AbortSignal } = {},
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const abort = () => {
      clock.cancelTimer(timer);
      const error = new Error("The operation was aborted", { cause: signal?.reason });
      reject(Object.assign(error, { name: "AbortError", code: "ABORT_ERR" }));
    };
    const timer = clock.setTimer(delay, () => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    });
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort, { once: true });
  });
}

const milliseconds = (clock: Clock) => clock.trial.now() * 1000;
const date = (clock: Clock) => EPOCH + Math.floor(milliseconds(clock) + 1e-7);
const clear: Virtual = (_, real, timer) => void (timer instanceof Timer ? timer.close() : real(timer));

const TIMERS: Record<string, Virtual> = {
  setTimeout: (clock, _, callback: Callback, delay, ...values) =>
    new Timer(clock, delayOf(delay), false, () => callback(...values)),
  setInterval: (clock, _, callback: Callback, delay, ...values) =>
    new Timer(clock, delayOf(delay), true, () => callback(...values)),
  setImmediate: (clock, _, callback: Callback, ...values) =>
    new Timer(clock, 0, false, () => callback(...values)),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
};

const PROMISED_TIMERS: Record<string, Virtual> = {
  setTimeout: (clock, _, delay, value, options) => sleep(clock, delayOf(delay), value, options),
  setImmediate: (clock, _, value, options) => sleep(clock, 0, value, options),
};

const timeout: Virtual = (clock, _, delay) => {
  const controller = new AbortController();
  clock.setTimer(delay, () => controller.abort(new DOMException("The operation timed out", "TimeoutError")));
  return controller.signal;
};

const nanoseconds = (clock: Clock) => Math.round(clock.trial.now() * 1e9);
const hrtime: Virtual = (clock, _, [seconds, nanos]: [number, number] = [0, 0]) => {
  const since = nanoseconds(clock) - seconds * 1e9 - nanos;
  return [Math.floor(since / 1e9), since % 1e9];
};

/** Node's modules, given by its entry. */
export interface NodeModules {
  timers: object;
  promisedTimers: object;
  syncExports: () => void;
}

let node: NodeModules | undefined;

export function useNodeModules(modules: NodeModules): void {
  node = modules;
}

/** Whoever has kept a stand-in gets the real thing from it when no run is in progress. */
export class Surroundings {
  clock: Clock | undefined;
  readonly settle: Settle;
  readonly #undo: (() => void)[] = [];

  constructor() {
    this.#lend(globalThis, TIMERS);
    this.#lend(Date, { now: date });
    this.#replace(
      globalThis,
      "Date",
      new Proxy(Date, {
        construct: (real, values, kind) =>
          Reflect.construct(
            real,
            this.clock && values.length === 0 ? [date(this.clock)] : values,
            kind,
          ) as object,
      }),
    );
    this.#lend(performance, { now: milliseconds });
    this.#lend(AbortSignal, { timeout });
    this.#lend(Math, { random: (clock) => clock.trial.random() });
    if (node) {
      this.#lend(node.timers, TIMERS);
      this.#lend(node.promisedTimers, PROMISED_TIMERS);
      this.#lend(process.hrtime, { bigint: (clock) => BigInt(nanoseconds(clock)) });
      this.#lend(process, { hrtime });
      node.syncExports();
    }
    this.settle = node ? this.#settleInNode() : this.#settleInBrowser();
  }

  restore(): void {
    this.clock = undefined;
    this.#undo.reverse().forEach((undo) => undo());
    node?.syncExports();
  }

  /** A tick that a microtask asks for comes after all microtasks, and before any real timer or I/O. */
  #settleInNode(): Settle {
    const [nextTick, resolved] = [process.nextTick.bind(process), Promise.resolve()];
    let [next, hasOtherTicks] = [() => {}, false];
    this.#lend(process, {
      nextTick: (_, real, ...values) => {
        hasOtherTicks = true;
        real(...values);
      },
    });
    const tick = () => {
      if (!hasOtherTicks) return next();
      hasOtherTicks = false;
      void resolved.then(askForTick);
    };
    const askForTick = () => nextTick(tick);
    return (step) => {
      next = step;
      void resolved.then(askForTick);
    };
  }

  #settleInBrowser(): Settle {
    const { port1, port2 } = new MessageChannel();
    this.#undo.push(() => port1.close());
    return (step) => {
      port1.onmessage = step;
      port2.postMessage(null);
    };
  }

  #lend(owner: object, virtuals: Record<string, Virtual>): void {
    for (const [name, virtual] of Object.entries(virtuals)) {
      const own = Reflect.get(owner, name) as Callback | undefined;
      if (!own) continue;
      const real = own.bind(owner);
      // A proxy keeps the function's properties, such as the one that `util.promisify` looks for.
      const apply = (_: Callback, __: unknown, values: unknown[]) =>
        this.clock ? virtual(this.clock, real, ...values) : real(...values);
      this.#replace(owner, name, new Proxy(own, { apply }));
    }
  }

  #replace(owner: object, name: string, value: unknown): void {
    const was = Object.getOwnPropertyDescriptor(owner, name);
    Object.defineProperty(owner, name, {
      value,
      configurable: true,
      writable: true,
      enumerable: was?.enumerable,
    });
    this.#undo.push(() =>
      was ? Object.defineProperty(owner, name, was) : Reflect.deleteProperty(owner, name),
    );
  }
}
