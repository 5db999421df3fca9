"""Requests a CPU second of a trivial orchestrator in the world, and of the same job in SimPy.

pip install ./bindings/python simpy==4.1.2 && python benches/world.py
"""

import asyncio
import random
import statistics
import time
from collections.abc import Callable, Generator
from pathlib import Path

import simpy
from fansim.world import Worker, World, play

RUNS, WORKERS, SLOTS = 100, 1000, 16


async def with_semaphore(world: World) -> None:
    slots = asyncio.Semaphore(SLOTS)

    async def run(worker: Worker) -> None:
        async with slots:
            await worker.work()

    await asyncio.gather(*map(run, world.workers("read")))


async def with_pool(world: World) -> None:
    queue = iter(world.workers("read"))

    async def drain() -> None:
        for worker in queue:
            await worker.work()

    await asyncio.gather(*(drain() for _ in range(SLOTS)))


def in_world(orchestrator: Callable[[World], object]) -> tuple[float, float]:
    (row,) = play(orchestrator, Path(__file__).with_suffix(".toml")).rows
    return row["spent_usd_mean"], row["duration_s_mean"]


def simpy_run(seed: int) -> tuple[float, float]:
    clock, luck, bill = simpy.Environment(), random.Random(seed), 0.0
    slots = simpy.Resource(clock, SLOTS)

    def worker() -> Generator[simpy.Event, None, None]:
        nonlocal bill
        with slots.request() as slot:
            yield slot
            size = luck.lognormvariate(-(0.4**2) / 2, 0.4)
            prompt, output = round(6000 * size), round(600 * size)
            yield clock.timeout((1.5 + output / 60) * luck.lognormvariate(-(0.25**2) / 2, 0.25))
            bill += (0.1 * prompt + 0.5 * output) / 1e6

    for _ in range(WORKERS):
        clock.process(worker())
    clock.run()
    return bill, clock.now


def in_simpy() -> tuple[float, float]:
    bills, times = zip(*map(simpy_run, range(RUNS)), strict=True)
    return statistics.mean(bills), statistics.mean(times)


for name, job in {
    "world, a task each behind a semaphore": lambda: in_world(with_semaphore),
    "world, a pool of 16 tasks": lambda: in_world(with_pool),
    "SimPy, a process each behind a resource": in_simpy,
}.items():
    seconds = []
    for _ in range(5):
        began = time.process_time()
        bill, duration = job()
        seconds.append(time.process_time() - began)
    rate = RUNS * WORKERS / statistics.median(seconds)
    print(f"{name}: {rate:,.0f} requests/s (mean bill ${bill:.3f}, mean time {duration:.0f} s)")
