"""Booked loans with their outcomes, and new applications from the same population."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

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
    groups: pl.DataFrame
    """The applications' protected attributes, which are kept apart from them."""


def generate(seed: int = SEED) -> Portfolio:
    rng = np.random.default_rng(seed)
    areas = draw_areas(rng)
    loans = _loans(rng, draw_businesses(rng, areas, LOANS))
    applicants = draw_businesses(rng, areas, APPLICATIONS)
    applications = _applications(applicants)
    groups = pl.DataFrame({"id": applications["id"], **_groups(rng, applicants)})
    return Portfolio(loans, applications, areas.lookup_table(), groups)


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
            **_groups(rng, businesses),
        }
    )


def _groups(rng: np.random.Generator, businesses: Businesses) -> dict[str, NDArray[np.str_]]:
    return {
        "majority_minority_area": np.where(businesses.in_minority_area, "yes", "no"),
        "owner_sex": rng.choice(["Male", "Female", "Not provided"], businesses.columns.height, p=[0.6, 0.33, 0.07]),
    }


def _applications(businesses: Businesses) -> pl.DataFrame:
    number, is_scored = pl.int_range(1, pl.len() + 1).cast(pl.String), pl.col("bureau_score") > 0
    payments = (
        pl.when(pl.col("late_payments") > 0)
        .then(pl.lit("Recent late payments on accounts"))
        .otherwise(pl.lit("Length of time that accounts have been open"))
    )
    balances = (
        pl.when(pl.col("utilization") >= 30)
        .then(pl.lit("Balances are high compared with credit limits"))
        .otherwise(pl.lit("Few accounts with recent activity"))
    )
    return businesses.columns.select(
        pl.format("SYN-A{}", number.str.zfill(4)).alias("id"),
        pl.format("Synthetic Owner {}", number).alias("applicant_name"),
        pl.format("Synthetic Business {} LLC", number).alias("business_name"),
        pl.format("{} Example Street", number).alias("applicant_street"),
        pl.format("Sample City, ZZ {}", "zip_code").alias("applicant_city"),
        pl.all(),
        bureau_date=pl.lit(AS_OF.item()),
        bureau_factor_1=pl.when(is_scored).then(payments),
        bureau_factor_2=pl.when(is_scored).then(balances),
    )
