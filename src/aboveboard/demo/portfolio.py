"""Booked loans with their outcomes, and new applications from the same population."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from aboveboard.demo.areas import draw_areas
from aboveboard.demo.businesses import Businesses, draw_businesses

SEED = 7
LOANS, APPLICATIONS = 12_000, 300
FIRST_LOAN, LAST_LOAN = np.datetime64("2022-01-03"), np.datetime64("2025-11-28")
AS_OF = np.datetime64("2026-11-30")

LABEL_BIAS = 1.7
"""The planted fault, in log-odds: like loans were charged off more readily in majority-minority areas."""


@dataclass(frozen=True)
class Portfolio:
    loans: pl.DataFrame
    applications: pl.DataFrame
    areas: pl.DataFrame


def generate(seed: int = SEED) -> Portfolio:
    rng = np.random.default_rng(seed)
    areas = draw_areas(rng)
    loans = _loans(rng, draw_businesses(rng, areas, LOANS))
    return Portfolio(loans, _applications(rng, draw_businesses(rng, areas, APPLICATIONS)), areas.lookup_table())


def _loans(rng: np.random.Generator, businesses: Businesses) -> pl.DataFrame:
    days = np.sort(rng.integers((LAST_LOAN - FIRST_LOAN).astype(int) + 1, size=LOANS))
    originated = np.busday_offset(FIRST_LOAN + days, 0, roll="forward")
    goes_bad = rng.logistic(size=LOANS) < businesses.log_odds + LABEL_BIAS * businesses.in_minority_area
    charge_off = originated + rng.triangular(120, 380, 600, LOANS).astype(int)
    is_bad = goes_bad & (charge_off <= AS_OF)
    days_to_repay = 30 * businesses.columns["term_months"].to_numpy() * rng.uniform(0.4, 1, LOANS)
    is_repaid = originated + days_to_repay.astype(int) <= AS_OF
    return pl.DataFrame(
        {
            "id": [f"SYN-L{number:05}" for number in range(1, LOANS + 1)],
            "originated": originated,
            **businesses.columns.to_dict(),
            "status": np.select([is_bad, is_repaid], ["Charged off", "Paid in full"], "Performing"),
            "charge_off_date": np.where(is_bad, charge_off, np.datetime64("NaT", "D")),
            "majority_minority_area": np.where(businesses.in_minority_area, "yes", "no"),
            "owner_sex": rng.choice(["Male", "Female", "Not provided"], LOANS, p=[0.6, 0.33, 0.07]),
        }
    )


def _applications(rng: np.random.Generator, businesses: Businesses) -> pl.DataFrame:
    numbers = range(1, APPLICATIONS + 1)
    return pl.DataFrame(
        {
            "id": [f"SYN-A{number:04}" for number in numbers],
            "received": np.busday_offset(AS_OF, np.sort(rng.integers(1, 15, APPLICATIONS))),
            "applicant_name": [f"Synthetic Business {number} LLC" for number in numbers],
            "applicant_address": [
                f"{number} Example Street, Sample City {zip_code}"
                for number, zip_code in zip(numbers, businesses.columns["zip_code"], strict=True)
            ],
            **businesses.columns.to_dict(),
        }
    )
