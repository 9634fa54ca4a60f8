"""What some tests need from the machine. Outside CI they skip by name; in CI a missing tool fails."""

import importlib
import importlib.util
import os
import shutil
from pathlib import Path

import pytest

LOANS = Path(__file__).parents[2] / "shared" / "data" / "loans"
TEXT = LOANS.with_name("text")


def lacking(what):
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


def program(name):
    return shutil.which(name) or lacking(f"the program {name}")


def module(name):
    return importlib.import_module(name) if importlib.util.find_spec(name) else lacking(f"the package {name}")


def real_loans(relative):
    """A file among the real loan tables, which are not ours to ship, so their absence always skips."""
    if not (LOANS / relative).exists():
        pytest.skip(f"needs the real loan table {relative}")
    return LOANS / relative


def real_text(relative):
    """The same for the real labelled texts."""
    if not (TEXT / relative).exists():
        pytest.skip(f"needs the real texts {relative}")
    return TEXT / relative
