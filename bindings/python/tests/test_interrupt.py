"""Ctrl-C stops work that would take minutes."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import fansim

LONG = """
runs = 1_000_000
require = ["complete_prob >= 0.9999"]
limits.max_concurrent = 16

[[phases]]
name = "read"
workers = 50_000
model = "claude-haiku-5-5"
estimate = { input = 6000, output = 600 }
usage = { lognormal = { mean = 1, sigma = 0.4 } }
"""

PROGRAM = """
import fansim, os, signal, threading, time

# A shell starts its background jobs with the signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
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


@pytest.fixture(autouse=True)
def _long_scenario(folder: Path) -> None:
    (folder / "long.toml").write_text(LONG)


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
@pytest.mark.parametrize(
    "call",
    [
        "sweep('long.toml', out='out', jobs=2)",
        "solve('long.toml', vary={'max_concurrent': [8, 16]})",
        "check('long.toml', baseline='out/base.json', update=True)",
    ],
)
def test_a_call_is_stopped_and_leaves_no_thread_or_file(folder: Path, call: str) -> None:
    words = [sys.executable, "-c", PROGRAM % call]
    ended = subprocess.run(words, capture_output=True, text=True, timeout=60, check=True)
    assert ended.stdout == "stopped\n"
    assert not list(folder.glob("out/*"))


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_the_command_is_stopped(folder: Path) -> None:
    words = ["sweep", "long.toml", "--out", "out"]
    with subprocess.Popen([sys.executable, "-m", "fansim", *words]) as sweeping:
        while not list(folder.glob("out/*/new")) and sweeping.poll() is None:
            time.sleep(0.01)
        sweeping.send_signal(signal.SIGINT)
        assert sweeping.wait(60) == 130
    assert not list(folder.glob("out/*"))
    assert fansim.sweep("article.toml", out="out")
