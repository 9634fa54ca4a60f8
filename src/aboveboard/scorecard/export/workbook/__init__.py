"""A card as a workbook whose formulas score one applicant."""

from aboveboard.scorecard.export.workbook.applicant import to_workbook

__all__ = ["to_workbook"]
