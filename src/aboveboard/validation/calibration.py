"""Whether `pd` matches the bad rate: the Brier score, and the Jeffreys, binomial and Hosmer-Lemeshow tests."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv, chdtrc

from aboveboard.validation.discrimination import CONFIDENCE, Floats, Mask
from aboveboard.validation.results import Band, CalibrationTests, HosmerLemeshow
from aboveboard.validation.stability import band_edges

_NEVER_CERTAIN = 1e-12


def calibration_tests(scores: NDArray[np.int64], pd: Floats, bad: Mask, weight: Floats) -> CalibrationTests:
    """On ten bands of equal weight. There must be a row, and no weight of zero."""
    place = np.searchsorted(band_edges(scores, weight), scores, side="right")
    typical = [_typical_weight(weight[bad == kind], float(weight.mean())) for kind in (False, True)]

    def band(rows: Mask | slice) -> Band:
        return _band(scores[rows], pd[rows], bad[rows], weight[rows], typical)

    bands = [band(place == index) for index in range(place.max() + 1)]
    return CalibrationTests(brier(pd, bad, weight), band(slice(None)), bands, hosmer_lemeshow(bands))


def brier(pd: Floats, bad: Mask, weight: Floats) -> float:
    return float(np.average(np.square(pd - bad), weights=weight))


def jeffreys_p(loans: float, bads: float, pd: float) -> float:
    """The Beta(bads + 1/2, goods + 1/2) distribution at `pd` (ECB validation reporting instructions, 2.5.3.1)."""
    return float(betainc(bads + 0.5, loans - bads + 0.5, pd))


def jeffreys_interval(trials: float, rate: float) -> tuple[float, float]:
    """The middle 95% of the same distribution, stretched to a rate of 0 or 1."""
    hits = trials * rate
    low, high = betaincinv(hits + 0.5, trials - hits + 0.5, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    return min(low, rate), max(high, rate)


def binomial_p(loans: float, bads: float, pd: float) -> float:
    """The chance of this many bad loans or more, in a form that takes counts that are not whole."""
    return float(betainc(bads, loans - bads + 1, pd)) if bads else 1.0


def hosmer_lemeshow(bands: list[Band]) -> HosmerLemeshow:
    """One degree of freedom a band, since `pd` was fixed before these outcomes were seen (BCBS working paper 14)."""
    statistic = sum(
        band.effective_rows * (band.pd - band.bad_rate) ** 2 / max(band.pd * (1 - band.pd), _NEVER_CERTAIN)
        for band in bands
    )
    return HosmerLemeshow(statistic, len(bands), float(chdtrc(len(bands), statistic)))


def _band(scores: NDArray[np.int64], pds: Floats, bad: Mask, weight: Floats, typical: list[float]) -> Band:
    pd, rate = float(np.average(pds, weights=weight)), min(float(np.average(bad, weights=weight)), 1.0)
    # Kish's count, but by class: weights often depend on the outcome, and the rarer class then sets the variance.
    of_good, of_bad = (_typical_weight(weight[bad == kind], typical[kind]) for kind in (False, True))
    loans = min(float(weight.sum()) / ((1 - pd) * of_bad + pd * of_good), float(len(bad)))
    bads = loans * rate
    low, high = jeffreys_interval(loans, rate)
    return Band(
        lowest=int(scores.min()),
        highest=int(scores.max()),
        rows=len(bad),
        bad_rows=int(bad.sum()),
        effective_rows=loans,
        pd=pd,
        bad_rate=rate,
        low=low,
        high=high,
        jeffreys_p=jeffreys_p(loans, bads, pd),
        binomial_p=binomial_p(loans, bads, pd),
    )


def _typical_weight(weight: Floats, otherwise: float) -> float:
    return float(np.square(weight).sum() / weight.sum()) if len(weight) else otherwise
