import time

import pytest


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses between retries, which are noted and not taken."""
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    return taken
