"""Playing an orchestrator run after run, and what comes of it."""

import asyncio
import inspect
import json
import os
import random
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from .._native import Error, Trial
from .._request import Options, Scenario, request
from .._results import Row, table
from ._ambient import virtual_surroundings
from ._loop import VirtualLoop
from ._workers import World

if TYPE_CHECKING:
    import pandas

Orchestrator: TypeAlias = Callable[[World], Awaitable[object]]

_NOT_THE_USERS = tuple(os.path.dirname(file) + os.sep for file in (asyncio.__file__, __file__))
_PLACES_SHOWN = 8


class Deadlock(Error):
    """An orchestrator waits for something that will never happen."""


class Played:
    """What an orchestrator's runs came to."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial

    @cached_property
    def rows(self) -> list[Row]:
        """One for each configuration: its settings, and the columns of `summary.csv`."""
        rows: list[Row] = json.loads(self._trial.rows())
        return rows

    @cached_property
    def runs(self) -> list[Row]:
        """One for each run of each, with the columns of `runs.csv`."""
        runs: list[Row] = json.loads(self._trial.runs())
        return runs

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a table."""
        return table(self.rows)

    def require(self, *requirements: str) -> None:
        """Judges these and the scenario's `require` as `fansim check` does.

        Raises `AssertionError`, which names a run to replay, unless all are met.
        """
        __tracebackhide__ = True
        if failure := self._trial.failure(requirements):
            raise AssertionError(failure)


def play(
    orchestrator: Orchestrator,
    scenario: Scenario,
    *,
    run: int | None = None,
    allow_deadlock: bool = False,
    **options: Unpack[Options],
) -> Played:
    """Awaits `orchestrator(world)` once for each of a scenario's runs, or for this `run` alone.

    A run that hangs raises `Deadlock`, or with `allow_deadlock` is counted in `deadlock_prob`. The file's `[sweep]`
    is ignored, but `vary` is not.
    """
    if run is not None and run < 0:
        raise Error("`run` must be 0 or more")
    trial = Trial(request(scenario, options), run)
    with virtual_surroundings():
        while trial.begin_run():
            number, name = trial.run()
            try:
                _play_run(orchestrator, trial, number, allow_deadlock)
            except BaseException as error:
                error.add_note(f"This was {name}: play it alone with run={number}.")
                raise
    return Played(trial)


def _play_run(orchestrator: Orchestrator, trial: Trial, run: int, allow_deadlock: bool) -> None:
    loop = VirtualLoop(trial)
    world = World(trial, loop, run)
    random.seed(trial.random())
    main = loop.create_task(_call(orchestrator, world))
    main.add_done_callback(stop := lambda _: loop.stop())
    try:
        loop.run_forever()
        if main.done():
            main.result()
        if loop.fault is not None:
            raise loop.fault
        fails = not (main.done() or allow_deadlock)
        standstill = [trial.standstill(), *_waiting_places(loop)] if fails else None
        trial.end_run(not main.done())
        if standstill:
            raise Deadlock("\n".join([*standstill, "Threads and real I/O are never waited for."]))
    finally:
        world._live = None
        main.remove_done_callback(stop)
        if main.done() and not main.cancelled():
            main.exception()  # Or asyncio would log a Ctrl-C once more.
        _wind_up(loop)


async def _call(orchestrator: Orchestrator, world: World) -> None:
    called = orchestrator(world)
    if not inspect.isawaitable(called):
        raise TypeError("an orchestrator is an `async def` that takes the world")
    await called


def _wind_up(loop: VirtualLoop) -> None:
    """Cancels the tasks that are left, as `asyncio.run` does."""
    if tasks := asyncio.all_tasks(loop):
        for task in tasks:
            task.cancel()
        asyncio.gather(*tasks, return_exceptions=True).add_done_callback(lambda _: loop.stop())
        loop.run_forever()
    loop.close()


def _waiting_places(loop: VirtualLoop) -> list[str]:
    places = Counter(filter(None, map(_place, asyncio.all_tasks(loop))))
    commonest = sorted(places.items(), key=lambda item: (-item[1], item[0]))[:_PLACES_SHOWN]
    return [f"  {count} waiting at {place}" for place, count in commonest]


def _place(task: asyncio.Task[Any]) -> str | None:
    """The innermost line of a waiting task that is neither asyncio's nor fansim's."""
    place = None
    step: object = task.get_coro()
    while frame := getattr(step, "cr_frame", None):
        if not frame.f_code.co_filename.startswith(_NOT_THE_USERS):
            place = f"{frame.f_code.co_filename}:{frame.f_lineno}, in {frame.f_code.co_name}"
        step = getattr(step, "cr_await", None)
    return place
