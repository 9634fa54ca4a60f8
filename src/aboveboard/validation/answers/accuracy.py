"""How right and how honest the probabilities for one question are, against its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aboveboard.validation.answers.resampling import Places, Resampler, estimate, ratio, share_of
from aboveboard.validation.discrimination import CONFIDENCE, Estimate, Floats

BINS = 15
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Measures:
    """Precision, recall and F1 are of the costly options as one class, or with none, the mean over the options."""

    accuracy: Estimate
    precision: Estimate
    recall: Estimate
    f1: Estimate
    brier: Estimate
    log_loss: Estimate
    calibration_error: Estimate


@dataclass(frozen=True)
class Bin:
    """A dot of the calibration plot."""

    items: int
    predicted: float
    observed: Estimate


@dataclass(frozen=True, eq=False)
class Marked:
    """`probabilities` is [item, option]. `labels` and `costly` are places among the options."""

    probabilities: Floats
    labels: Places
    costly: Sequence[int]
    resampler: Resampler

    @cached_property
    def answers(self) -> Places:
        return np.asarray(self.probabilities.argmax(axis=1))

    def measures(self) -> Measures:
        draws, total = self._draws, len(self.labels)
        found = Measures(**{name: estimate(each) for name, each in draws.items()})
        found = replace(found, accuracy=share_of(draws["accuracy"], total), calibration_error=self._calibration_error())
        if not self.costly:
            return found
        hits, answered, labelled = (each[0, 0] for each in self._counts)
        # F1 is a function of one share: the hits among the items that are answered or labelled as costly.
        overlap = share_of(draws["f1"] / (2 - draws["f1"]), answered + labelled - hits)
        ends = (None if each is None else 2 * each / (1 + each) for each in (overlap.low, overlap.high))
        return replace(
            found,
            precision=share_of(draws["precision"], answered),
            recall=share_of(draws["recall"], labelled),
            f1=replace(found.f1, low=next(ends), high=next(ends)),
        )

    def less(self, other: Marked) -> Measures:
        """These measures less the other's, on the same items and resamples."""
        return Measures(**{name: estimate(each - other._draws[name]) for name, each in self._draws.items()})

    def bins(self) -> list[Bin]:
        predicted, happened, place = self._binned
        members = (np.flatnonzero(place == each) for each in np.unique(place))
        return [
            Bin(len(items), float(predicted[items].mean()), self.resampler.take(items).share(happened[items] > 0))
            for items in members
        ]

    @cached_property
    def _draws(self) -> dict[str, Floats]:
        mean, probabilities = self.resampler.mean, self.probabilities
        of_label = probabilities[np.arange(len(self.labels)), self.labels]
        squares = np.square(probabilities).sum(axis=1) - 2 * of_label + 1
        hits, answered, labelled = self._counts
        by_class = ratio(hits, answered), ratio(hits, labelled), ratio(2 * hits, answered + labelled)
        precision, recall, f1 = (
            each[:, 0] if self.costly else ratio(np.nansum(each, axis=1), (answered + labelled > 0).sum(axis=1))
            for each in by_class
        )
        return {
            "accuracy": mean(self.answers == self.labels),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            # With two options it is the usual (p - y)**2, which is half of Brier's sum over the options.
            "brier": mean(squares / 2 if probabilities.shape[1] == 2 else squares),
            "log_loss": mean(-np.log(np.maximum(of_label, _LEAST_PROBABILITY))),
            "calibration_error": np.abs(self._gaps).sum(axis=1),
        }

    @cached_property
    def _counts(self) -> tuple[Floats, Floats, Floats]:
        """[draw, class]: the hits, the answers and the labels. The costly options together are the first class."""
        classes = np.arange(self.probabilities.shape[1])
        if self.costly:
            classes = np.isin(classes, self.costly, invert=True).astype(np.intp)
        answers, labels, width = classes[self.answers], classes[self.labels], int(classes.max()) + 1
        totals, ones = self.resampler.totals, np.ones(len(labels))
        return totals(answers == labels, labels, width), totals(ones, answers, width), totals(ones, labels, width)

    @cached_property
    def _binned(self) -> tuple[Floats, Floats, Places]:
        """Of two options, the costly one's probability is tested, and of more, the answer's (Guo and others, 2017)."""
        tested = self.answers
        if self.probabilities.shape[1] == 2 and self.costly:
            tested = np.full(len(self.labels), self.costly[0])
        predicted = self.probabilities[np.arange(len(tested)), tested]
        place = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], predicted)
        return predicted, (tested == self.labels).astype(np.float64), place

    @cached_property
    def _gaps(self) -> Floats:
        """[draw, bin]: the bin's share of the items, times its mean probability less its observed rate."""
        predicted, happened, place = self._binned
        items = self.resampler.total(np.ones(len(place)))
        return ratio(self.resampler.totals(predicted - happened, place, BINS), items[:, None])

    def _calibration_error(self) -> Estimate:
        """Noise alone adds to the error, so the lower end takes off as much as noise could add."""
        found = estimate(self._draws["calibration_error"])
        if found.value is None or found.low is None:
            return found
        noise = float(np.nanquantile(np.abs(self._gaps[1:] - self._gaps[0]).sum(axis=1), CONFIDENCE))
        return replace(found, low=max(found.value - noise, 0.0))
