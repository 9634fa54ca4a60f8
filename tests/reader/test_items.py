import gzip
import json

import pandas as pd
import polars as pl
import pytest

from aboveboard import InputError
from aboveboard.reader.item_files import read_batch, read_items
from aboveboard.reader.items import MAX_CHARACTERS
from aboveboard.reader.pack import load_pack

LATE = {"id": "late", "type": "yes_no", "text": "Is a payment late?"}
TOPIC = {"id": "topic", "type": "choice", "text": "About what?", "options": {"card_fee": "a charge", "loan": None}}
PACK = load_pack({"name": "notes", "questions": [LATE, TOPIC]})


def written(tmp_path, content, name="items.jsonl"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def essentials(items):
    return [(item.id, item.state, item.labels) for item in items]


def test_every_form_of_a_file_gives_the_same_items(tmp_path):
    expected = [("007", "Paid late, twice", {"late": "yes", "topic": "card_fee"}), ("8", "Fine", {"late": "no"})]
    lines = "\n".join(json.dumps({"id": a, "state": b, "labels": c}) for a, b, c in expected)
    columns = {
        "id": ["007", "8"],
        "text": ["Paid late, twice", "Fine"],
        "late": [True, False],
        "topic": ["a charge", None],
    }
    sources = [
        written(tmp_path, lines),
        written(tmp_path, b"\xef\xbb\xbf" + lines.replace("\n", "\r\n\r\n").encode(), "windows.jsonl"),
        written(tmp_path, gzip.compress(lines.encode()), "items.jsonl.gz"),
        written(tmp_path, "Notes\n\nID;Text;Late;Topic\n007;Paid late, twice; YES ;Card Fee\n8;Fine;0;\n", "items.csv"),
        pl.DataFrame(columns),
        pd.DataFrame(columns),
        [json.loads(line) for line in lines.splitlines()],
    ]
    for source in sources:
        assert essentials(read_items(source, PACK)) == expected


def test_a_bad_item_has_a_fault_and_the_rest_are_kept(tmp_path):
    deep = json.loads("[" * 30 + '"x"' + "]" * 30)
    states = ["fine", "", " \n", None, {"subject": "Acme", "text": ""}, "x" * (MAX_CHARACTERS + 1), deep]
    lines = [json.dumps({"state": state}).encode() for state in states] + [b'{"state": "cut', b"\xff", b"[" * 9999]
    items = read_items(written(tmp_path, b"\n".join([*lines, lines[0]])), PACK)
    assert [item.fault is None for item in items] == [True, *[False] * 9, True]
    assert "200,000 characters" in items[5].fault and "nested" in items[6].fault
    assert items[7].place == "items.jsonl, line 8"


def test_an_unknown_label_is_named_and_the_other_labels_stay():
    (item,) = read_items([{"state": "x", "labels": {"late": "yes", "topic": "lone"}}], PACK)
    assert item.labels == {"late": "yes"}
    assert "'topic'" in item.label_fault and "Did you mean 'loan'?" in item.label_fault


def test_labels_and_ids_never_become_part_of_the_state():
    batch = read_batch(pl.DataFrame({"id": [1], "note": ["a"], "memo": ["b"], "late": ["no"], "label": ["no"]}), PACK)
    assert batch.items[0].state == {"note": "a", "memo": "b"}
    assert "'note', 'memo'" in batch.remarks[0]


def test_columns_can_be_chosen():
    frame = pl.DataFrame({"Note": ["a"], "text": ["b"]})
    assert [read_items(frame, PACK, columns=asked)[0].state for asked in ([], ["note"])] == ["b", "a"]
    with pytest.raises(InputError, match="Did you mean 'Note'"):
        read_items(frame, PACK, columns=["nite"])


def test_a_repeated_id_is_refused_by_its_lines(tmp_path):
    with pytest.raises(InputError, match=r"line 3 has the same id as items\.csv, line 2"):
        read_items(written(tmp_path, "id,text\n1,a\n1,b\n", "items.csv"), PACK)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (LATE | {"options": {"maybe": ""}}, "Make it a choice"),
        (TOPIC | {"options": {"one": ""}}, "from 2 to 255"),
        (TOPIC | {"options": {str(number): "" for number in range(256)}}, "not 256"),
        (TOPIC | {"costly": ["lon"]}, "Did you mean 'loan'"),
        (TOPIC | {"role": "condition"}, "needs `costly`"),
        (LATE | {"txt": "x"}, "unknown key 'questions.0.txt'. Did you mean 'text'"),
    ],
)
def test_a_faulty_question_is_explained(question, message):
    with pytest.raises(InputError, match=message):
        load_pack({"name": "faulty", "questions": [question]})


def test_a_pack_that_is_missing_or_broken_is_explained(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'adverse_media'"):
        load_pack("advers_media")
    with pytest.raises(InputError, match="line 2"):
        load_pack(written(tmp_path, '{"name": "x",\n?}', "pack.json"))
    with pytest.raises(InputError, match="two questions have the id 'late'"):
        load_pack({"name": "twice", "questions": [LATE, LATE]})
