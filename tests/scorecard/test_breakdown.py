import portfolios
import pytest
from commands import run


@pytest.fixture(scope="module")
def card():
    return portfolios.training().scorecard


@pytest.mark.parametrize("method", ["cutoff", "all"])
def test_lines_add_up_to_the_batch_score(card, method):
    loans = portfolios.loans(60, seed=3)
    for applicant, score in zip(loans.iter_rows(named=True), card.score(loans)["score"], strict=True):
        found = card.breakdown(applicant, method=method)
        assert found.base_points + sum(line.points for line in [*found.features, *found.pairs]) == found.score == score
        assert sum(line.shortfall for line in found.features) == pytest.approx(found.reference_score - score)


def test_values_are_shown_as_they_were_scored(card):
    applicant = portfolios.loans(1).row(0, named=True) | {"revenue": None, "bureau": "-9", "sector": " Mining"}
    found = card.breakdown(applicant)
    lines = {line.name: (line.value, line.bin) for line in found.features}
    assert lines["revenue"] == lines["leverage"] == (None, "missing")
    assert lines["bureau"] == (-9, "code -9")
    assert lines["sector"] == ("Mining", "any other value")
    assert "unseen:sector" in found.flags


def test_explain_finds_one_applicant(card, tmp_path):
    model, file, loans = card.save(tmp_path), tmp_path / "loans.csv", portfolios.loans(30)
    loans.write_csv(file)
    scores = card.score(loans)["score"]
    at = scores.arg_min()
    by_id = run("explain", model, file, "--id", f"{at:06}", "--json").json
    assert by_id == run("explain", model, file, "--row", at + 1, "--json").json
    assert (by_id["breakdown"]["score"], by_id["recourse"]["target"]) == (scores[at], 600)
    assert "Option 1" in run("explain", model, file, "--row", at + 1, "--target", scores[at] + 1).out
    assert "cannot be reached" in run("explain", model, file, "--row", 1, "--target", 5000, "--change", "term").out
    for arguments in [], ["--row", 0], ["--row", 31], ["--id", "x"], ["--id", "000001", "--row", 2]:
        ran = run("explain", model, file, *arguments)
        assert (ran.code, ran.out) == (2, "")
