"""The sheet on which one applicant is scored, filled in with an example so that it reads right before recalculation."""

import datetime
import io
import math
from collections.abc import Mapping
from typing import Any

import xlsxwriter

from aboveboard.scorecard.card import Feature, Tables
from aboveboard.scorecard.certificate import value_in
from aboveboard.scorecard.export import levels
from aboveboard.scorecard.export.arithmetic import Arithmetic
from aboveboard.scorecard.export.workbook import reference
from aboveboard.scorecard.export.workbook.sheets import Cell, Sheet, quoted
from aboveboard.scorecard.export.workbook.workings import Workings, is_marker
from aboveboard.scorecard.scorer import Scorecard

SCORE_ROW, PD_ROW, FLAGS_ROW, HEADER_ROW = 3, 4, 5, 7
_NAME, _INPUT, _CHECK, _FEATURE, _VALUE, _BIN, _BIN_LABEL, _POINTS = range(8)


def to_workbook(scorecard: Scorecard) -> bytes:
    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True})
    # With a fixed date, the same card gives the same bytes.
    book.set_properties({"title": scorecard.card.name, "created": datetime.datetime(2000, 1, 1)})
    _ApplicantSheet(book, scorecard).write()
    book.close()
    return content.getvalue()


class _ApplicantSheet:
    def __init__(self, book: Any, scorecard: Scorecard) -> None:
        self._scorecard, self._tables = scorecard, scorecard.tables
        self._sheet = Sheet(book, "Applicant", [38, 20, 16, 46, 18, 7, 34, 8])
        self._areas = reference.write_points(book, self._tables)
        self._pair_areas = reference.write_pairs(book, self._tables)
        self._level_areas = reference.write_levels(book, self._tables)
        self._example = _example(self._tables)
        self._places: list[int] = scorecard.bins_of_one(self._example)[0][:, 0].tolist()
        self._inputs: dict[str, Cell] = {}
        self._checks: dict[str, str] = {}

    def write(self) -> None:
        sheet, tables, row = self._sheet, self._tables, HEADER_ROW
        self._write_inputs()
        workings = Workings(sheet, row + len(tables.columns) + 2, self._inputs)
        arithmetic = Arithmetic(tables, workings)
        self._write_header(row, "Feature", "Value", "Bin", "Values in the bin")
        sheet.put(row + 1, _FEATURE, "Base points")
        first = sheet.put(row + 1, _POINTS, tables.base_points).formula
        bins = [
            self._write_feature(row + 2 + index, index, self._value(feature, workings, arithmetic.results))
            for index, feature in enumerate(tables.features)
        ]
        row += len(bins) + 3
        if tables.pairs:
            self._write_header(row, "Pair", "Row", "Column", None)
        for index in range(len(tables.pairs)):
            self._write_pair(row + 1 + index, index, bins)
        last = sheet.put(row + len(tables.pairs) + 1, _POINTS, None).formula
        self._write_results(f"SUM({first}:{last})", self._flags(bins, workings, arithmetic.flags))

    def _write_inputs(self) -> None:
        sheet, numbers = self._sheet, {number.name: number for number in self._tables.inputs}
        sheet.put_row(HEADER_ROW, _NAME, ["Input", None], "header")
        for row, column in enumerate(self._tables.columns, start=HEADER_ROW + 1):
            style = numbers[column].style if column in numbers else None
            in_percent = style is not None and style.percent == "written"
            sheet.put(row, _NAME, f"{column} (type 13.5 for 13.5%)" if in_percent else column)
            look = "number input" if column in numbers else "text input"
            self._inputs[column] = sheet.put(row, _INPUT, self._example[column], look)
            if column in numbers:
                cell = self._inputs[column].formula
                is_fine = f"OR(ISNUMBER({cell}),ISNA({cell}),IFERROR({is_marker(f'TRIM({cell})')},FALSE))"
                self._checks[column] = sheet.put(row, _CHECK, Cell(f'IF({is_fine},"","Not a number")', ""), "fault")[0]

    def _write_header(self, row: int, name: str, value: str, bin: str, label: str | None) -> None:
        self._sheet.put(row, _FEATURE, name, "header")
        self._sheet.put_row(row, _VALUE, [value, bin], "number header")
        self._sheet.put(row, _BIN_LABEL, label, "indented header")
        self._sheet.put(row, _POINTS, "Points", "number header")

    def _value(self, feature: Feature, workings: Workings, results: Mapping[str, Cell]) -> Cell:
        """Empty if it is missing, and an error if a number that it rests on is text."""
        if feature.reads_text:
            return workings.level(feature)
        cell, value = results[feature.name] if feature.column is None else self._inputs[feature.column]
        faults = "&".join(self._checks[column] for column in feature.columns)
        shown = "" if value is None or math.isnan(value) else value
        return Cell(f'IF({faults}<>"",#VALUE!,IF(ISNUMBER({cell}),{cell},""))', shown)

    def _write_feature(self, row: int, index: int, content: Cell) -> Cell:
        sheet, feature, areas = self._sheet, self._tables.features[index], self._areas[index]
        sheet.put(row, _FEATURE, feature.label)
        value = sheet.put(row, _VALUE, content, "right").formula
        if feature.name in self._level_areas:
            keys, bins = self._level_areas[feature.name]
            # MATCH would take * and ? in a level for wildcards.
            found = f"SUMPRODUCT(EXACT({keys},{value})*{bins})"
            placed = f"IF({found}=0,{len(feature.bins)},{found})"
        elif feature.reads_text:
            placed = str(len(feature.bins))
        else:
            placed = f"1+IFERROR(MATCH({value},{areas.thresholds},1),0)" if areas.thresholds else "1"
            if areas.codes:
                placed = f"IFERROR({feature.ordered}+MATCH({value},{areas.codes},0),{placed})"
        place = self._places[index]
        bin = sheet.put(row, _BIN, Cell(f"IF(LEN({value})=0,{feature.missing_bin + 1},{placed})", place + 1))
        sheet.put(row, _BIN_LABEL, Cell(f"INDEX({areas.labels},{bin.formula})", feature.bins[place].label), "indented")
        sheet.put(row, _POINTS, Cell(f"INDEX({areas.points},{bin.formula})", feature.bins[place].points))
        return bin

    def _write_pair(self, row: int, index: int, bins: list[Cell]) -> None:
        sheet, pair = self._sheet, self._tables.pairs[index]
        members = [self._tables.position[name] for name in pair.features]
        sheet.put(row, _FEATURE, f"{index + 1}: " + " by ".join(self._tables.features[at].label for at in members))
        down, across = (
            sheet.put(
                row,
                column,
                Cell(f"INDEX({self._areas[at].slots[index]},{bins[at].formula})", slots[self._places[at]] + 1),
            )
            for column, at, slots in zip((_VALUE, _BIN), members, (pair.rows, pair.columns), strict=True)
        )
        points = pair.points[down.value - 1][across.value - 1]
        sheet.put(row, _POINTS, Cell(f"INDEX({self._pair_areas[index]},{down.formula},{across.formula})", points))

    def _flags(self, bins: list[Cell], workings: Workings, of_formulas: Mapping[str, Cell]) -> list[str]:
        """A cell for each flag, which holds a semicolon and its name if it is raised."""
        tests = {}
        for feature, bin in zip(self._tables.features, bins, strict=True):
            if unseen := [place for place, each in enumerate(feature.bins, start=1) if not each.seen]:
                among = ",".join(f"{bin.formula}={place}" for place in unseen)
                tests[f"unseen:{feature.name}"] = Cell(f"OR({among})", bin.value in unseen)
        return [
            workings.keep(Cell(f'IFERROR(IF({test},{quoted(f";{flag}")},""),"")', f";{flag}" * (holds == 1)), flag)[0]
            for flag, (test, holds) in (tests | dict(of_formulas)).items()
        ]

    def _write_results(self, total: str, flags: list[str]) -> None:
        sheet, card, example = self._sheet, self._scorecard.card, self._scorecard.score_one(self._example, reasons=0)
        sheet.put(0, 0, f"Scorecard: {card.name}", "title")
        sheet.put(1, 0, "Replace the example in the yellow cells. Leave a cell empty if the value is missing.", "note")
        sheet.put(1, _VALUE, self._scorecard.hash, "note")
        sheet.put(SCORE_ROW, _NAME, "Score", "score")
        score = sheet.put(SCORE_ROW, _INPUT, Cell(total, example.score), "score").formula
        constants = []
        for row, label, value in (
            (SCORE_ROW, "Score at even odds", card.calibration.even_odds_score),
            (PD_ROW, "Points for each unit of log-odds", card.calibration.points_per_logit),
        ):
            sheet.put(row, _FEATURE, label, "note")
            constants.append(sheet.put(row, _VALUE, value, "working").formula)
        sheet.put(PD_ROW, _NAME, "pd" if card.calibration.basis == "population" else "pd (development sample only)")
        pd = Cell(f"1/(1+EXP(MIN(700,({score}-{constants[0]})/{constants[1]})))", example.pd)
        sheet.put(PD_ROW, _INPUT, pd, "percent")
        sheet.put(FLAGS_ROW, _NAME, "Flags")
        joined = Cell(f"MID({'&'.join(flags) or quoted('')},2,32767)", ";".join(example.flags))
        sheet.put(FLAGS_ROW, _INPUT, joined, "fault")
        sheet.page.freeze_panes(HEADER_ROW, 0)


def _example(tables: Tables) -> dict[str, Any]:
    """Nobody in particular: for each column, a value in its commonest ordinary bin."""
    example: dict[str, Any] = dict.fromkeys(tables.columns, 1.0)
    for feature in sorted(tables.features, key=lambda feature: not feature.reads_text):
        if feature.lookup:
            example[str(feature.column)] = next(iter(levels.bins_by_key(feature)), None)
        elif feature.column:
            ordinary = [bin for bin in feature.bins if bin.kind in ("range", "levels")]
            value = value_in(feature, max(ordinary, key=lambda bin: bin.loans))
            example[feature.column] = None if value == "" else value
    for number in tables.inputs:
        if isinstance(example[number.name], str):
            example[number.name] = None
    return example
