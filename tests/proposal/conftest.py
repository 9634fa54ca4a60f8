import numpy as np
import polars as pl
import pytest

from aboveboard.workflows.init import init_spec


class Book:
    """Loans whose risk falls with `bureau`, to which a test adds the columns that it is about."""

    def __init__(self, folder, size=4000):
        self.folder, self.size, self.rng = folder, size, np.random.default_rng(3)
        self.bureau = self.rng.normal(690, 50, size).round()
        self.draw()

    def draw(self, log_odds=0):
        self.bad = self.rng.logistic(size=self.size) < -1.8 - (self.bureau - 690) / 50 + log_odds

    def write(self, columns):
        path = self.folder / "loans.csv"
        given = {"bureau": self.bureau, "y": np.where(self.bad, "bad", "good")} | columns
        pl.DataFrame(given, nan_to_null=True).write_csv(path)
        return path

    def draft(self, columns, **options):
        options = {"target": "y", "bad": ["bad"]} | options
        return init_spec(self.write(columns), self.spec, force=True, **options).draft

    def entries(self, columns, **options):
        return {entry.name: entry for entry in self.draft(columns, **options).entries}

    @property
    def spec(self):
        return self.folder / "spec.toml"


@pytest.fixture
def book(tmp_path):
    return Book(tmp_path)
