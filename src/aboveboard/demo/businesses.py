"""Businesses that apply for a loan: what the lender sees of them, and how risky they really are."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.demo.areas import AREAS, Areas

NO_RECORD, TOO_THIN = -9, -8
YEARLY_RATE = 0.095
# Share of applicants, operating margin, and added log-odds of default.
INDUSTRIES = {
    "Construction": (0.16, 0.15, 0.25),
    "Food service": (0.14, 0.12, 0.45),
    "Health care": (0.11, 0.22, -0.55),
    "Manufacturing": (0.09, 0.16, -0.15),
    "Personal services": (0.10, 0.18, 0.05),
    "Professional services": (0.17, 0.24, -0.35),
    "Retail": (0.15, 0.12, 0.2),
    "Transportation": (0.08, 0.15, 0.35),
}

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Businesses:
    """`log_odds` of default owe nothing to `in_minority_area` or to the owner's sex."""

    columns: pl.DataFrame
    log_odds: Floats
    in_minority_area: NDArray[np.bool_]


def draw_businesses(rng: np.random.Generator, areas: Areas, count: int) -> Businesses:
    def noise(spread: float) -> Floats:
        return rng.normal(0, spread, count)

    def chance(probability: float | Floats) -> NDArray[np.bool_]:
        return rng.random(count) < probability

    shares, margins, industry_risk = np.array(list(INDUSTRIES.values())).T
    area, industry = rng.integers(AREAS, size=count), rng.choice(len(INDUSTRIES), count, p=shares)
    health, habits = noise(1), noise(1)  # of the business and of its owner; the lender sees neither directly

    months = np.clip(np.exp(4.1 + 0.2 * health + noise(0.85)), 3, 480).round()
    revenue = np.exp(13.3 + 0.3 * np.log(months / 60) + 0.15 * health + noise(0.75)).round(-2)
    income = (revenue * (margins[industry] + 0.035 * health + noise(0.035))).round(-2)
    amount = np.clip(revenue * np.exp(-1.75 + noise(0.55)), 10_000, 1_000_000).round(-3)
    term = rng.choice([36, 48, 60, 84, 120], count, p=[0.14, 0.16, 0.38, 0.2, 0.12])
    new_payments = amount * YEARLY_RATE / (1 - (1 + YEARLY_RATE / 12) ** -term)
    debt_service = (new_payments + revenue * np.exp(-3.1 + noise(0.5))).round(-1)
    cash = (revenue * np.exp(-2.9 + 0.35 * health + noise(0.7))).round(-1)
    bureau = np.clip(712 + 44 * habits + 10 * health + noise(22), 480, 850).round()
    utilization = (100 / (1 + np.exp(0.6 + 0.6 * habits + noise(0.95)))).round(1)
    late_payments = rng.poisson(np.exp(-1.3 - 0.7 * habits))
    bankruptcy = chance(0.03 * np.exp(-0.6 * habits))
    code = rng.choice([0, NO_RECORD, TOO_THIN], count, p=[0.95, 0.02, 0.03])

    coverage = np.clip(income / debt_service, 0, 3)
    log_odds = (
        -3.72
        - 0.009 * (bureau - 712)
        - 0.45 * (coverage - 1.7)
        - 0.3 * np.log(months / 60)
        - 0.12 * (np.log(revenue) - 13.3)
        + 0.3 * (np.log(amount / revenue) + 1.75)
        - 0.22 * (np.log(cash / debt_service) + 0.5)
        + 0.006 * (utilization - 38)
        + 0.2 * np.minimum(late_payments, 4)
        + 0.6 * bankruptcy
        + 0.45 * (code != 0)
        + industry_risk[industry]
        - 0.16 * areas.income[area]
        - 0.12 * areas.density[area]
        # Two real interactions: thin coverage with no credit left to draw on, and a young firm that borrows heavily.
        + 1.4 * ((coverage < 1.25) & (utilization >= 55))
        + 1.4 * ((months < 36) & (amount / revenue >= 0.2))
    )
    columns = pl.DataFrame(
        {
            "amount": _whole(amount),
            "term_months": term,
            "industry": np.array(list(INDUSTRIES))[industry],
            "months_in_business": _whole(months),
            "revenue": _whole(revenue),
            "operating_income": _whole(income, missing=chance(0.04)),
            "debt_service": _whole(debt_service),
            "cash_balance": _whole(cash, missing=chance(0.07)),
            "bureau_score": _whole(np.where(code != 0, code, bureau)),
            "utilization": pl.Series(np.where(code == NO_RECORD, np.nan, utilization), nan_to_null=True),
            "late_payments": _whole(late_payments, missing=code == NO_RECORD),
            "prior_bankruptcy": _whole(bankruptcy),
            "zip_code": areas.zip_code[area],
            "broker_code": [f"B{number + 101}" for number in rng.integers(AREAS, size=count)],
        }
    )
    return Businesses(columns, log_odds, chance(areas.minority_share[area]))


def _whole(values: NDArray[np.generic], missing: NDArray[np.bool_] | None = None) -> pl.Series:
    whole = pl.Series(values).cast(pl.Int64)
    return whole if missing is None else whole.scatter(np.flatnonzero(missing), None)
