import portfolios
import pytest
from commands import run
from export_engines import assert_same, in_sqlite


@pytest.fixture
def model(tmp_path):
    return portfolios.training().scorecard.save(tmp_path / "model").parent


def test_the_options_reach_the_query(model, tmp_path):
    card, frame, output = portfolios.training().scorecard, portfolios.loans(50), tmp_path / "card.sql"
    options = "--dialect", "sqlite", "--table", "main.applicants", "--reasons", 2, "--method", "all", "--json"
    assert run("export", model, "--to", "sql", "-o", output, *options).json["hash"] == card.hash
    assert_same(in_sqlite(output.read_text("utf-8"), frame), card.score(frame, reasons=2, method="all"))


@pytest.mark.parametrize("to", ["sql", "pmml", "xlsx"])
def test_the_same_card_gives_the_same_bytes(to, model, tmp_path):
    first, second = tmp_path / f"first.{to}", tmp_path / f"second.{to}"
    assert [run("export", model, "--to", to, "-o", path).code for path in (first, second)] == [0, 0]
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--to", "pmml", "--reasons", 2], "--reasons applies only to --to sql"),
        (["--to", "xlsx"], "End its name with .xlsx"),
        (["--to", "sql", "--reasons", -1], "Ask for 0 to"),
        (["--to", "sql", "--table", "loans."], "not the name of a table"),
    ],
)
def test_bad_options_leave_no_file(options, message, model, tmp_path):
    ran = run("export", model, "-o", tmp_path / "out", *options)
    assert (ran.code, message in ran.err, (tmp_path / "out").exists()) == (2, True, False)


def test_the_card_is_not_overwritten(model):
    ran = run("export", model, "--to", "sql", "-o", model / "scorecard.json")
    assert (ran.code, "also an input" in ran.err) == (2, True)
