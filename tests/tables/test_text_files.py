import contextlib
import csv
import gzip
import hashlib
import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from needs import real_loans
from table_files import cells_of, table_of

from aboveboard.errors import InputError
from aboveboard.tables import read, reading

PLAIN = "id,income,home,age\nA1,100,rent,30\nA2,,own,41\nA3,250,rent,52\n"
CELLS = {
    "id": ["A1", "A2", "A3"],
    "income": ["100", None, "250"],
    "home": ["rent", "own", "rent"],
    "age": ["30", "41", "52"],
}
HEADER, BODY = PLAIN.split("\n", 1)


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


SAME_TABLE = {
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "pipes": PLAIN.replace(",", "|"),
    "spaces": PLAIN.replace(",,", ',"",').replace(",", "   "),
    "declared separator": "sep=^\n" + PLAIN.replace(",", "^"),
    "padding": PLAIN.replace(",", " , "),
    "padded quotes": PLAIN.replace("rent", ' "rent" '),
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "bare returns": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.strip(),
    "titles": "Loan book, by branch\nAs of:,2024-01-31,,\n\n" + PLAIN,
    "two headers": ",X1,X2,X3\n" + PLAIN,
    "group headings": "Who,Money,Money,Person\n" + PLAIN,
    "one unit": f"{HEADER}\n,USD,,\n{BODY}",
    "dashes": f"{HEADER}\n-,-,,\n{BODY}",
    "a rule": f"{HEADER}\n---,------,---,---\n{BODY}",
    "units": f"{HEADER}\n-,USD,-,(years)\n{BODY}",
    "empty rows": "\n" + PLAIN.replace("\n", "\n\n,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in PLAIN.splitlines()),
    "trailing separators": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "repeated header": PLAIN.replace("A3", f"{HEADER}\nA3"),
    "total": PLAIN + "Total,350,,\n",
    "full total": PLAIN + "TOTAL:,350,all,123\n",
    "total and average": PLAIN + "Grand total,350,,\nAverage,175,,41\n",
    "notes": PLAIN + "\nTotal amount funded: 350\nSource: core system,,,\n(3 rows)\n",
    "gzip": gzip.compress(PLAIN.encode()),
    "zip": zipped({"a/loans.csv": PLAIN, "__MACOSX/a/._loans.csv": "x", "readme.txt": "x"}),
}


@pytest.mark.parametrize("columns", [None, ["age"], ["income", "absent"]])
@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_every_layout_gives_the_same_table(tmp_path, content, columns):
    assert cells_of(table_of(tmp_path, content, columns=columns)) == CELLS


REFUSED = {
    "empty": ("", "loans.csv is empty"),
    "blank": ("\n ,,\n", "loans.csv is empty"),
    "only a header": (HEADER, "has a header but no rows"),
    "no header": (BODY, "has no header"),
    "duplicate": ("id,income, income\n1,2,3\n", "line 1: columns 2 and 3 are both named 'income'"),
    "short row": (PLAIN.replace("own,41", "own"), "line 3 has 3 cells, but the header has 4"),
    "long row": (PLAIN.replace("100", "1,000"), "line 2 has 5 cells"),
    "cut short": (PLAIN + "A4", "line 5 has 1 cell,"),
    "open quote": (PLAIN.replace("own", '"own'), "line 3 opens a quote"),
    "two open quotes": (PLAIN.replace("rent", '"rent'), "line 2 opens a quote"),
    "latin-1": (PLAIN.replace("own", "loué").encode("latin-1"), "line 3 is not UTF-8"),
    "utf-16": (PLAIN.encode("utf-16"), "line 1 is not UTF-8"),
    "cut gzip": (gzip.compress(PLAIN.encode())[:-12], "cannot be unpacked"),
    "cut zip": (zipped({"a.csv": PLAIN})[:-30], "cannot be unpacked"),
    "two tables": (zipped({"a.csv": PLAIN, "b.csv": PLAIN}), "holds 2 files"),
    "broken parquet": (b"PAR1\0\0\0", "cannot be read as Parquet"),
    "broken workbook": (b"\xd0\xcf\x11\xe0 and no more", "cannot be read as a workbook"),
    "broken json": ('{"a": 1}\n\n{"a": \n', "line 3 cannot be read"),
    "half a character": ('{"a": "\\ud83d"}\n', "line 1 cannot be read"),
    "repeated key": ('{"a": 1, "a": 2}\n', "the key 'a' is there twice"),
    "too wide": ("a," * 20_000, "The limits are 16,384 columns"),
    "subtotal": (PLAIN.replace("A3", "Subtotal,100,,\nA3"), "line 4 looks like a total"),
    "branch total": (PLAIN + "North total,350,,\n", "line 5 looks like a total"),
    "bare sums": (PLAIN + ",350,,123\n", "line 5 looks like a total"),
    "means": ("id,a,b\nx,1,10\ny,3,30\nAverage,2,20\n", "line 4 looks like a total"),
}


@pytest.mark.parametrize("columns", [None, ["other"]])
@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_broken_file_is_refused_with_the_place(tmp_path, content, message, columns):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, content, columns=columns)


@pytest.mark.parametrize("last", ["Total Wine,5,own,20", "Max,5,own,", "Average,5,own,20", "A4,,,", ",5,own,20"])
def test_a_record_is_not_taken_for_a_total(tmp_path, last):
    assert table_of(tmp_path, PLAIN + last).height == 4


def test_what_is_left_out_is_said(tmp_path):
    assert table_of(tmp_path, SAME_TABLE["total"]).notes == ["loans.csv, line 5 was left out as a total or a note."]


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ("net pay\n100\n\n200\n", {"net pay": ["100", None, "200"]}),
        ("home\nFalse\n", {"home": ["False"]}),
        (",a\n1,5\n", {"column_1": ["1"], "a": ["5"]}),
        ("a;b\n1,5;2,5\n", {"a": ["1,5"], "b": ["2,5"]}),
        ("a b\n1,5 2\n3,5 4\n", {"a": ["1,5", "3,5"], "b": ["2", "4"]}),
        ("id,2023,2024\nx,1,2\n", {"id": ["x"], "2023": ["1"], "2024": ["2"]}),
        ("a,b\nunknown,1\n2,3\n", {"a": ["unknown", "2"], "b": ["1", "3"]}),
        ('a,b\n1,5" pipe\n2,x\n3,6" pipe\n', {"a": ["1", "2", "3"], "b": ['5" pipe', "x", '6" pipe']}),
    ],
)
def test_small_and_odd_tables(tmp_path, content, cells):
    assert cells_of(table_of(tmp_path, content)) == cells


@given(
    st.lists(st.tuples(*[st.text('ab1,;\t|" \né', max_size=6)] * 2), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, quoting):
    content = io.StringIO()
    records = [(number, *row) for number, row in enumerate(rows)]
    csv.writer(content, delimiter=separator, quoting=quoting).writerows([("id", "x", "y"), *records])
    table = table_of(tmp_path_factory.getbasetemp(), content.getvalue())
    assert list(zip(table.raw("x").fill_null(""), table.raw("y").fill_null(""), strict=True)) == rows


def test_errors_give_the_line_that_an_editor_shows(tmp_path):
    table = table_of(tmp_path, 'Title\n\nid,note,Pay\n1,"two\nlines",5\n\n2,x,lots\n3,y,7\n')
    assert table.take([True, False, True]).numbers("pay").tolist() == [5, 7]
    with pytest.raises(InputError, match=r"loans\.csv, line 7, column 'Pay': 'lots'"):
        table.take([2, 1]).take([1]).numbers("pay")


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a.csv": content})])
def test_an_archive_that_swells_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(reading, "_ALWAYS_UNPACKED", 1 << 20)
    with pytest.raises(InputError, match="unpacks to more than its limit"):
        table_of(tmp_path, pack(b"0" * (4 << 20)))


def test_a_path_that_is_not_a_file(tmp_path):
    table_of(tmp_path, PLAIN)
    with pytest.raises(InputError, match=r"does not exist\. Did you mean 'loans\.csv'"):
        read(tmp_path / "loan.csv")
    with pytest.raises(InputError, match="cannot be read"):
        read(tmp_path)


def test_the_digest_is_of_the_bytes_on_disk(tmp_path):
    assert table_of(tmp_path, SAME_TABLE["gzip"]).digest() == hashlib.sha256(SAME_TABLE["gzip"]).hexdigest()


def test_json_lines_keep_each_value(tmp_path):
    lines = '{"id": 12345678901234567891, "x": 1.234}\n\n{"id": "007", "x": "1,5", "y": NaN}\n'
    table = table_of(tmp_path, lines, "loans.jsonl")
    assert table.text("id").to_list() == ["12345678901234567891", "007"]
    assert table.numbers("x").tolist() == [1.234, 1.5]
    assert (table.kind("y"), table.place(1)) == ("empty", "loans.jsonl, line 3")


@pytest.mark.parametrize(
    ("file", "shape", "target", "level", "count"),
    [
        ("german/SouthGermanCredit.asc", (1000, 21), "kredit", "0", 300),
        ("give_me_some_credit/cs-training.csv.zip", (150_000, 12), "SeriousDlqin2yrs", "1", 10_026),
        ("heloc/heloc_dataset_v1.csv", (10_459, 24), "RiskPerformance", "bad", 5459),
        ("hmda/travis_cu_2024_hmda.csv", (1442, 99), "action_taken", "3", 379),
        ("hmeq/hmeq.csv", (5960, 13), "BAD", "1", 1189),
        ("kiva/kiva_50.csv.gz", (3994, 7), "status", "defaulted", 1722),
        ("lending_club/loans_2007_2011.csv.gz", (42_535, 63), "loan_status", "charged off", 5670),
        ("loan_approval/loan_approval_dataset.csv", (4269, 13), "loan_status", "rejected", 1613),
        ("loan_approval/loan_approval_dataset.xlsx", (4269, 13), "loan_status", "rejected", 1613),
        ("sba/SBAcase.11.13.17.csv", (2102, 35), "Default", "1", 686),
        ("taiwan/default_of_credit_card_clients.csv.gz", (30_000, 25), "default payment next month", "1", 6636),
        ("taiwan/default_of_credit_card_clients.xls", (30_000, 25), "default payment next month", "1", 6636),
    ],
)
def test_real_tables_open_as_they_are(file, shape, target, level, count):
    table = read(real_loans(file))
    levels = table.levels(target)
    assert (table.height, len(table.names)) == shape
    assert (levels.codes == levels.keys.index(level)).sum() == count


@settings(max_examples=300)
@given(
    st.sampled_from([content for content in SAME_TABLE.values() if isinstance(content, str)]),
    st.lists(st.tuples(st.integers(0, 90), st.integers(0, 30), st.text('",;\t \n\r1.a', max_size=3)), max_size=3),
    st.sampled_from([None, ["age"]]),
)
def test_a_damaged_file_is_read_whole_or_refused(tmp_path_factory, content, damage, columns):
    for start, length, text in damage:
        content = content[:start] + text + content[start + length :]
    with contextlib.suppress(InputError):
        table = table_of(tmp_path_factory.getbasetemp(), content, columns=columns)
        assert {len(table.levels(name).codes) for name in table.names} == {table.height}


def test_dashes_are_a_record_where_they_are_values_further_down(tmp_path):
    table = table_of(tmp_path, "home,job\n-,-\nrent,-\n-,clerk\n")
    assert (table.height, list(table.notes)) == (3, [])


def test_a_line_of_separators_among_the_records_is_not_dropped_in_silence(tmp_path):
    (note,) = table_of(tmp_path, "income,age\n100,30\n,\n\n250,52\n,\n").notes
    assert "line 3 was left out as empty. If it is a record" in note
