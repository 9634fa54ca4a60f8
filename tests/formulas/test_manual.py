import doctest
import re
from pathlib import Path

import pytest

from aboveboard.errors import InputError
from aboveboard.formulas import parse

MANUAL = Path(__file__).parents[2] / "docs" / "formulas.md"
TEXT = MANUAL.read_text(encoding="utf-8")


def test_the_table_of_directions_is_true():
    rows = re.findall(r"^\| `(.+)` \|([a-c, ]+)\| (\w+) \| (\w+) \|$", TEXT, re.MULTILINE)
    assert len(rows) >= 18
    for text, nonnegative, *stated in rows:
        proved = [parse(text).trend(column, re.findall(r"\w", nonnegative)) or "unproved" for column in "ab"]
        assert proved == stated, text


def test_the_error_is_quoted_exactly():
    with pytest.raises(InputError) as caught:
        parse("1 + sqr(a)")
    assert str(caught.value) in TEXT


def test_the_python_example_runs():
    failed, attempted = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed
