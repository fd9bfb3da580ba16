import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def mischief():
    """A plugin that does what each record's `do` says."""
    return shutil.copy(REPOSITORY / "tests/guests/mischief-1.0.wasm", "mischief.wasm")


@pytest.fixture
def repository():
    return REPOSITORY
