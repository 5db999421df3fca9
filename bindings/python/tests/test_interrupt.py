"""Ctrl-C stops work that would take minutes."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import fansim

PROGRAM = """
import fansim, os, signal, threading, time

long = dict(runs=1_000_000, set=dict([("read.workers", 2000), ("max_usd", 100), ("max_workers", 9000)]))
# A sweep that writes files must not take the signal over.
fansim.sweep("article.toml", out="first", no_charts=True)
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    fansim.%s
except KeyboardInterrupt:
    while len(os.listdir("/proc/self/task")) > 1:
        time.sleep(0.01)
    print("stopped")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
@pytest.mark.parametrize(
    "call",
    [
        "sweep('scenario.toml', out='out', jobs=2, **long)",
        "solve('scenario.toml', max_runs=1_000_000, **long)",
        "check('scenario.toml', baseline='out/base.json', update=True, **long)",
    ],
)
def test_a_call_is_stopped_and_leaves_no_thread_or_file(folder: Path, call: str) -> None:
    words = [sys.executable, "-c", PROGRAM % call]
    ended = subprocess.run(words, capture_output=True, text=True, timeout=60, check=True)
    assert ended.stdout == "stopped\n"
    assert not list(folder.glob("out/*"))


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_the_command_is_stopped(folder: Path) -> None:
    words = ["sweep", "scenario.toml", "--runs", "1000000", "--set", "read.workers=2000", "--out", "out"]
    with subprocess.Popen([sys.executable, "-m", "fansim", *words]) as sweeping:
        while not list(folder.glob("out/*/new")) and sweeping.poll() is None:
            time.sleep(0.01)
        sweeping.send_signal(signal.SIGINT)
        assert sweeping.wait(60) == 130
    assert not list(folder.glob("out/*"))
    assert fansim.sweep("article.toml", out="out")
