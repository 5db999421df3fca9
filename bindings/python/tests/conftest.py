import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def repo() -> Path:
    return Path(__file__).resolve().parents[3]


@pytest.fixture
def folder(repo: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """A working folder with the shipped scenarios, and with `scenario.toml` as `fansim init` writes it."""
    shutil.copytree(repo / "scenarios", tmp_path, dirs_exist_ok=True)
    shutil.copy(tmp_path / "starter.toml", tmp_path / "scenario.toml")
    monkeypatch.chdir(tmp_path)
    return tmp_path
