"""A scorecard read by hand from its JSON, one applicant at a time. It shares no code with the product."""

import itertools
from functools import cached_property


class Referee:
    """Applicants are tuples with one bin for each feature."""

    def __init__(self, document):
        self.document = document
        self.features = document["tables"]["features"]
        self.names = [feature["name"] for feature in self.features]
        self.pairs = [(*map(self.names.index, pair["features"]), pair) for pair in document["tables"]["pairs"]]

    def bin_of(self, index, value):
        bins = self.features[index]["bins"]
        kinds = [bin["kind"] for bin in bins]
        if value is None or value != value:
            return kinds.index("missing")
        for place, bin in enumerate(bins):
            if bin.get("value") == value or (isinstance(value, str) and value.lower() in bin.get("levels", ())):
                return place
        for place, bin in enumerate(bins):
            if bin["kind"] == "range" and bin.get("lower", value) <= value < bin.get("upper", float("inf")):
                return place
        return kinds.index("unseen")

    def score(self, bins):
        own = sum(feature["bins"][place]["points"] for feature, place in zip(self.features, bins, strict=True))
        shared = sum(pair["points"][pair["rows"][bins[a]]][pair["columns"][bins[b]]] for a, b, pair in self.pairs)
        return self.document["tables"]["base_points"] + own + shared

    def can_gain(self, bins, choices):
        """Whether some choice of bins for these features, all else fixed, strictly raises the score."""
        for chosen in itertools.product(*choices.values()):
            moved = dict(enumerate(bins)) | dict(zip(choices, chosen, strict=True))
            if self.score(tuple(moved.values())) > self.score(bins):
                return True
        return False

    def credits(self, bins, group):
        """Each feature's points, with its Shapley value in each pair against the marginals of `group`."""
        credits = [feature["bins"][place]["points"] for feature, place in zip(self.features, bins, strict=True)]
        for a, b, pair in self.pairs:

            def mean(rows, columns, pair=pair):
                cells = [
                    pair["points"][pair["rows"][row]][pair["columns"][column]] for row in rows for column in columns
                ]
                return sum(cells) / len(cells)

            rows, columns = [member[a] for member in group], [member[b] for member in group]
            neither, both = mean(rows, columns), mean([bins[a]], [bins[b]])
            only_a, only_b = mean([bins[a]], columns), mean(rows, [bins[b]])
            credits[a] += (only_a - neither + both - only_b) / 2
            credits[b] += (only_b - neither + both - only_a) / 2
        return credits

    def moves_promised_by(self, text, bins):
        """For each feature that could be behind a sentence, the bins among which it promises a better one."""
        for index, feature in enumerate(self.features):
            here, ordered, everywhere = bins[index], self._ordered[index], range(len(feature["bins"]))
            if here >= ordered:
                promised = {feature["bins"][here]["reason"]: everywhere}
            else:
                sides = range(here + 1, ordered), range(here), everywhere[ordered:]
                promised = dict(zip(map(feature["wording"].get, ("low", "high", "present")), sides, strict=True))
            if text in promised:
                yield {index: promised[text]}

    @cached_property
    def _ordered(self):
        return [sum(bin["kind"] == "range" for bin in feature["bins"]) for feature in self.features]
