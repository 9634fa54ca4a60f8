import pytest
import tenacity

from aboveboard.models.engines import server


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(server, "BACKOFF", tenacity.wait_none())
