import ledgers
import postgres
import pytest


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return postgres.fresh_database() if request.param == "postgres" else None


@pytest.fixture
def office(tmp_path):
    staffed = ledgers.office(tmp_path / "home")
    with staffed.ledger:
        yield staffed


@pytest.fixture
def either(tmp_path, database):
    """An office on SQLite, then one with both its log and its keys on PostgreSQL."""
    staffed = ledgers.office(tmp_path / "home", database, database)
    with staffed.ledger:
        yield staffed


@pytest.fixture
def travel(monkeypatch):
    """Sets the ledger's clock to noon of a day."""
    return lambda day: monkeypatch.setattr("aboveboard.ledger.entry.now", lambda: f"{day}T12:00:00.000000Z")
