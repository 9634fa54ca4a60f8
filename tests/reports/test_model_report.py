import hashlib
import html
import re
import shlex
import subprocess

import needs
import numpy as np
import polars as pl
import pydantic
import pytest
from commands import run
from sklearn.metrics import roc_auc_score

from aboveboard.reports.formats import MINUS
from aboveboard.reports.model.contents import model_report
from aboveboard.reports.model.facts import Facts
from aboveboard.reports.rendering import to_html, to_pdf


@pytest.fixture(scope="module")
def scored(model):
    loans = model.loans.with_row_index().filter(pl.col("status") != "open")
    return loans.with_columns(model.scorecard.score(loans)["score"], held=pl.col("index") % 5 == 0)


@pytest.fixture(scope="module")
def pdf_text(model):
    command = [needs.program("pdftotext"), "-raw", model.folder / "report.pdf", "-"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def section(model, title):
    return model.html.split(f">{title}</h")[1].split("</section>")[0]


def table_rows(page):
    cells = (re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row) for row in re.findall(r"<tr>(.*?)</tr>", page, re.DOTALL))
    return [[html.unescape(cell).replace(MINUS, "-") for cell in row] for row in cells]


def test_the_top_of_the_json_says_what_an_inventory_needs(model, scored):
    facts, held = model.facts, scored.filter("held")
    assert (facts["format"], facts["format_version"]) == ("aboveboard.report", 1)
    assert facts["card_hash"] == model.scorecard.hash
    assert facts["certified"] is facts["fairness_tested"] is True
    assert facts["holdout_auc"] == pytest.approx(roc_auc_score(held["status"] == "good", held["score"]))


def test_findings_are_ranked_and_have_ids_of_their_own(model):
    findings = model.facts["findings"]
    by_id = {finding["id"]: finding for finding in findings}
    ranks = [["high", "medium", "low"].index(finding["severity"]) for finding in findings]
    assert ranks == sorted(ranks)
    assert len(by_id) == len(findings)
    assert {"validation.booked_loans_only", "calibration.sample_only", "documentation.missing"} <= by_id.keys()
    assert by_id["fairness.proxy_left_out:branch"]["area"] == "fairness"
    assert all(finding["title"] in html.unescape(model.html) for finding in findings)


def test_page_and_pdf_can_be_made_again_from_the_json_alone(model):
    document = model_report(pydantic.TypeAdapter(Facts).validate_json((model.folder / "report.json").read_bytes()))
    assert to_html(document) == model.html
    assert to_pdf(document) == (model.folder / "report.pdf").read_bytes()


def test_the_command_reproduces_the_card(model, monkeypatch):
    made = model.facts["reproduction"]
    program, *arguments = shlex.split(made["command"])
    assert "--decimal=." in arguments
    monkeypatch.chdir(model.spec.parent)
    assert (program, run(*arguments).code) == ("aboveboard", 0)
    again = (model.spec.parent / "reproduced" / "scorecard.json").read_bytes()
    assert again == (model.folder / "scorecard.json").read_bytes()
    assert hashlib.sha256(again).hexdigest() == made["file_sha256"]


def test_files_are_named_by_relative_path_and_hash(model):
    files = {file["path"]: file["sha256"] for file in model.facts["data"]["files"]}
    expected = {"../the loans.csv": model.data, "my spec.toml": model.spec}
    assert files == {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in expected.items()}
    assert str(model.root) not in f"{model.facts}{model.html}"


def test_every_row_is_accounted_for(model):
    data = model.facts["data"]
    (funnel,) = data["funnels"]
    assert (funnel["rows_read"], funnel["exclusions"]["Outcome neither good nor bad"]) == (4000, 50)
    assert funnel["rows_kept"] == data["fit"]["loans"] + data["holdout"]["loans"] == 3950
    assert ["Outcome neither good nor bad", "-50"] in table_rows(section(model, "Exclusions"))


def test_printed_edges_read_back_as_the_stored_ones(model):
    labels = [row[1] for row in table_rows(section(model, "Leverage"))[1:]]
    edges = [float(found[1]) for label in labels if (found := re.search(r"under (\S+)", label))]
    assert edges == list(model.scorecard.tables.feature("leverage").edges)
    assert 0.0340001 in edges


def test_a_score_can_be_added_up_from_the_page(model, scored):
    tables = model.scorecard.tables
    labels = {feature.name: html.escape(feature.label).replace("&quot;", "&#34;") for feature in tables.features}
    lines = dict(zip(labels, model.scorecard.bins(scored) + 1, strict=True))
    total = np.full(scored.height, int(re.search(r"A score is (\d+) base points", model.html)[1]))

    def slots(headings, name):
        runs = (re.findall(r"(\d+)(?:\N{EN DASH}(\d+))?", heading.split(":")[0]) for heading in headings)
        slot = {line: at for at, run in enumerate(runs) for a, b in run for line in range(int(a), int(b or a) + 1)}
        return [slot[line] for line in lines[name]]

    for name, label in labels.items():
        points = {int(row[0]): int(row[2]) for row in table_rows(section(model, label)) if row[0] != "#"}
        total += [points[line] for line in lines[name]]
    assert tables.pairs
    for down, across in (pair.features for pair in tables.pairs):
        header, *rows = table_rows(section(model, f"{labels[down]} with {labels[across]}"))
        cells = np.array([[int(cell) for cell in row[1:]] for row in rows])
        total += cells[slots([row[0] for row in rows], down), slots(header[1:], across)]
    assert total.tolist() == scored["score"].to_list()


def test_every_reason_and_claim_is_listed(model):
    page, sentences = html.unescape(model.html), model.scorecard.reason_plan.sentences
    assert all(each.text.replace('"Rarity Ltd"', "[a rare level]") in page and each.code in page for each in sentences)
    assert all(check.claim in page for check in model.scorecard.certificate.checks)
    assert "A short or thin credit history" in page


def test_approval_rates_are_those_of_the_card(model, scored):
    fitted = scored.filter(~pl.col("held"))
    rates = dict(fitted.group_by("group").agg((pl.col("score") >= 600).mean()).iter_rows())
    groups = {each["group"]: each for each in model.facts["disparities"]["comparisons"][0]["groups"]}
    name = f"B {model.markup}"
    assert groups[name]["air"] == pytest.approx(rates[name] / rates["A"])
    assert (groups["C"]["n"], groups["C"]["rate"], groups["C"]["verdict"]) == (3, None, "too few to tell")


def test_nothing_leads_back_to_an_applicant(model, pdf_text):
    assert "rarity ltd" in (model.folder / "scorecard.json").read_text()
    assert model.facts["explained_declines"]
    for text in (str(model.facts), model.html, pdf_text):
        assert not re.search("rarity|LOAN-|'row':", text, re.IGNORECASE)


def test_nothing_is_claimed_that_the_spec_did_not_say(model):
    words = model.html.split("</style>", 1)[1].lower()
    assert "default" not in words
    assert "complian" not in words
    assert "the sample's only" in html.unescape(words)
    assert section(model, "Purpose and design").count(">Missing<") == 6


def test_links_lead_to_sections(model):
    assert set(re.findall(r'href="#([^"]+)"', model.html)) <= set(re.findall(r' id="([^"]+)"', model.html))


def test_the_pdf_has_every_section_on_numbered_pages_and_shows_markup_as_text(model, pdf_text):
    pages = pdf_text.split("\f")[:-1]
    assert all(f"{number} / {len(pages)}" in page for number, page in enumerate(pages, 1))
    assert "What needs attention" in pages[0]
    assert all(title in pdf_text for title in re.findall("<h2>(.*)</h2>", model.html))
    assert "".join(model.markup.split()) in "".join(pdf_text.split())
