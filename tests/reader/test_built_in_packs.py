import re
from pathlib import Path

import pytest
from commands import run

from aboveboard.reader.pack import built_in_names, load_pack

MANUAL = (Path(__file__).parents[2] / "docs" / "packs.md").read_text(encoding="utf-8")
PROTECTED = re.compile(
    r"\b(race|racial|ethnic\w*|religio\w+|national origin|nationality|sex|gender|marital|married|pregnan\w+|age|"
    r"elderly|disab\w+|public assistance|welfare)\b"
)
every_pack = pytest.mark.parametrize("name", built_in_names())


@every_pack
def test_a_pack_says_what_it_reads_and_how_to_label_it(name):
    pack = load_pack(name)
    assert pack.name == name
    assert pack.description
    assert pack.fields
    for question in pack.questions:
        assert question.text.endswith("?")
        assert len(question.text.split()) <= 14
        assert len(question.rubric.split()) >= 8
        assert question.unsure == ("cannot_tell" if "cannot_tell" in question.options else None)
        assert question.unsure not in question.costly


@every_pack
def test_every_question_that_routes_has_a_costly_answer(name):
    questions = load_pack(name).questions
    assert any(question.role == "finding" for question in questions)
    assert all(question.costly for question in questions if question.role != "detail")


@every_pack
def test_no_question_asks_for_a_protected_trait(name):
    for question in load_pack(name).questions:
        assert not PROTECTED.search(" ".join([question.text, *question.options, *question.options.values()]).lower())


@every_pack
def test_a_printed_pack_loads_as_the_same_pack(name, tmp_path):
    copy = tmp_path / "copy.json"
    copy.write_text(run("reader", "packs", name).out)
    assert load_pack(copy) == load_pack(name)


@every_pack
def test_the_manual_gives_each_packs_fields_and_size(name):
    pack = load_pack(name)
    fields = ", ".join(f"`{field}`" for field in pack.fields)
    assert f"| `{name}` | {fields} | {len(pack.questions)} |" in MANUAL


def test_adverse_media_has_six_questions_and_twelve_categories():
    pack = load_pack("adverse_media")
    first = ["same_entity", "direction", "severity", "credit_relevance", "adverse_finding", "current"]
    assert list(pack.by_id)[:6] == first
    assert pack.by_id["severity"].keys == list("01234")
    assert [each.text.startswith("Does the text link the subject to") for each in pack.questions[6:]] == [True] * 12


def test_the_list_names_every_pack():
    assert [line.split()[0] for line in run("reader", "packs").out.splitlines()[1:]] == built_in_names()
    listed = {pack["name"]: pack["questions"] for pack in run("reader", "packs", "--json").json}
    assert list(listed) == built_in_names()
    assert listed["name_match"] == ["same_entity"]


def test_a_misspelt_name_gets_the_nearest():
    ran = run("reader", "packs", "covenant")
    assert (ran.code, ran.out) == (2, "")
    assert "'covenants'" in ran.err
