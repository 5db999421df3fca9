"""The clocks, luck and threads that code reaches without its event loop."""

import asyncio
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ._loop import VirtualLoop

# What `time.time()` gives when a run begins: midnight in UTC, 1 January 2030.
_EPOCH = 1_893_456_000
_one_at_a_time = threading.RLock()


def _sleep(loop: VirtualLoop, seconds: float) -> None:
    if seconds > 0:
        loop.refuse("`time.sleep`", "use `await asyncio.sleep`")


_VIRTUAL: list[tuple[object, str, Callable[..., object]]] = [
    (time, "time", lambda loop: _EPOCH + loop.time()),
    (time, "time_ns", lambda loop: _EPOCH * 10**9 + round(loop.time() * 1e9)),
    *((time, name, VirtualLoop.time) for name in ("monotonic", "perf_counter")),
    *((time, name, lambda loop: round(loop.time() * 1e9)) for name in ("monotonic_ns", "perf_counter_ns")),
    (time, "sleep", _sleep),
    (threading.Thread, "start", lambda loop, _: loop.refuse("a thread", "make its function `async`")),
]


def _either(real: Callable[..., object], virtual: Callable[..., object]) -> Callable[..., object]:
    """Other threads get the real one, and so does whoever has kept this after the runs."""

    def call(*args: Any) -> object:
        loop = asyncio._get_running_loop()
        return virtual(loop, *args) if isinstance(loop, VirtualLoop) else real(*args)

    return call


@contextmanager
def virtual_surroundings() -> Iterator[None]:
    """Lends them to the runs, and puts all back."""
    with _one_at_a_time, ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        for owner, name, virtual in _VIRTUAL:
            real = getattr(owner, name)
            undo.callback(setattr, owner, name, real)
            setattr(owner, name, _either(real, virtual))
        # A notebook or an async test has a loop of its own, which stands still meanwhile.
        if outer := asyncio._get_running_loop():
            if task := asyncio.current_task():
                asyncio._leave_task(outer, task)
                undo.callback(asyncio._enter_task, outer, task)
            asyncio._set_running_loop(None)
            undo.callback(asyncio._set_running_loop, outer)
        yield
