"""Made-up ZIP codes, segregated as many real ones are."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

AREAS = 80
MINORITY_AREAS = 24


@dataclass(frozen=True)
class Areas:
    """`minority_share` is the chance that an address lies in a majority-minority tract. The rest are z-scores."""

    zip_code: NDArray[np.str_]
    minority_share: NDArray[np.float64]
    income: NDArray[np.float64]
    density: NDArray[np.float64]

    def lookup_table(self) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "zip_code": self.zip_code,
                "median_income": np.round(72_000 * np.exp(0.28 * self.income), -2).astype(np.int64),
                "business_density": np.round(24 * np.exp(0.45 * self.density), 1),
            }
        ).sort("zip_code")


def draw_areas(rng: np.random.Generator) -> Areas:
    is_minority = np.arange(AREAS) < MINORITY_AREAS

    def trait(gap: float) -> NDArray[np.float64]:
        # Centred within each kind of area, so that the gap between them is the planted one whatever the seed.
        values = rng.standard_normal(AREAS)
        for kind in (is_minority, ~is_minority):
            values[kind] = (values[kind] - values[kind].mean()) / values[kind].std()
        return values + gap * (is_minority - MINORITY_AREAS / AREAS)

    return Areas(
        zip_code=np.array([f"{code:05}" for code in rng.choice(np.arange(1001, 9000), AREAS, replace=False)]),
        minority_share=np.where(is_minority, rng.uniform(0.82, 0.98, AREAS), rng.uniform(0.01, 0.09, AREAS)),
        income=trait(-0.3),
        density=trait(0.15),
    )
