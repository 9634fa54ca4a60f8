"""Cards and applicants that are hard on an export: each case is a card, and a frame to score with it."""

import functools
import itertools
import math

import numpy as np
import polars as pl
import portfolios

from aboveboard import formulas
from aboveboard.scorecard.assembly import assemble
from aboveboard.scorecard.card import Bin, Feature, Lookup, NumberInput, Pair, Tables, Wording
from aboveboard.scorecard.points_table.bins import just_above
from aboveboard.scorecard.sample import read_sample
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.tables import level_key

ODD_TEXT = 'it\'s "x" \\ `y` ${z} */ -- ;\n=1+1 <&> %s :a {0} bin_1'


def numeric(name, edges, points=None, codes=(), **settings):
    ends = itertools.pairwise([None, *edges, None])
    bins = [Bin(kind="range", lower=low, upper=high, label=f"{low} to {high}", points=0) for low, high in ends]
    bins += [Bin(kind="special", value=code, label="code", points=0, reason="No record") for code in codes]
    wording = Wording(low=f"{name} is low", high=f"{name} is high", present=f"{name} is present")
    return _feature(name, bins, points, **{"risk": "free", "wording": wording} | settings)


def category(name, groups, points=None, **settings):
    bins = [
        Bin(kind="levels", levels=tuple(map(level_key, group)), label=group[0], points=0, reason=f"{name}: {group[0]}")
        for group in groups
    ]
    return _feature(name, bins, points, risk="category", **settings)


def _feature(name, bins, points, **settings):
    bins = [*bins, Bin(kind="missing", label="missing", points=0, reason=f"{name} is missing")]
    if bins[0].kind == "levels" or "lookup" in settings:
        bins.append(Bin(kind="unseen", label="other", points=0, seen=False, reason="Not assessed"))
    # By default each bin has points of its own, so that a wrong bin shows in the score.
    points = range(len(bins)) if points is None else points
    source = {} if "formula" in settings else {"column": name}
    bins = tuple(bin.replace(points=int(each)) for bin, each in zip(bins, points, strict=False))
    return Feature(name=name, bins=bins, **{"label": name} | source | settings)


def card_of(features, frame, pairs=(), inputs=(), **settings):
    given = {number.name: number for number in inputs}
    numbers = dict.fromkeys(column for each in features if not each.reads_text for column in each.columns)
    inputs = tuple(given.get(name, NumberInput(name=name)) for name in numbers)
    tables = Tables(base_points=600, inputs=inputs, features=tuple(features), pairs=tuple(pairs))
    spec = portfolios.spec({column: {"risk": "free"} for column in tables.columns}, id="key", **settings)
    frame = with_keys(frame)
    loans = frame.with_columns(status=pl.Series(["bad", "good"] * len(frame))[: len(frame)])
    return Scorecard(assemble(spec, tables, read_sample(spec, loans)[0])), frame


def with_keys(frame):
    return frame.with_columns(key=pl.Series([f"{row:06}" for row in range(len(frame))]))


def cycled(columns):
    """A frame as long as its longest column, in which the others repeat."""
    height = max(map(len, columns.values()))
    return pl.DataFrame({name: pl.Series(each).gather(np.arange(height) % len(each)) for name, each in columns.items()})


def trained():
    frame = portfolios.loans(60, seed=5).with_columns(
        revenue=pl.when(pl.int_range(pl.len()) % 9 > 1).then("revenue").otherwise(-(pl.int_range(pl.len()) % 9)),
        sector=pl.when(pl.int_range(pl.len()) % 7 > 0).then("sector").otherwise(pl.lit("Boats")),
    )
    return portfolios.training().scorecard, frame.drop("status")


def edges(spread=None):
    """Values on every edge, and either side of it: by one bit, or by a share of its size."""
    cuts = [-1e15, -2.5, 0, 1e-7, 0.031, 0.034, 0.35, 0.5, 16777217, 1e22]
    cuts = sorted(cuts if spread else [*cuts, 0.1 + 0.2, *np.random.default_rng(0).random(30).tolist()])

    def around(cut):
        step = (abs(cut) or 1) * (spread or 0)
        return [cut, cut - step, cut + step] if spread else [math.nextafter(cut, end) for end in (-1e99, cut, 1e99)]

    values = [value for cut in cuts for value in around(float(cut))]
    features = [
        numeric("net pay", cuts, codes=[-9, 0.25]),
        numeric("net_pay", [0.35, 0.5], [0, 100, 200, 300], label=ODD_TEXT),
        numeric("dti[%]", [16777217], [0, 400, 800], code=ODD_TEXT, group=ODD_TEXT),
        numeric("âge, \"ans\" 'x' `y`", [0.5], [0, 1200, 2400, 3600], codes=[0]),
        numeric("same", [0.35, 3], [0, 5000, 10000, 15000], formula="`net pay` + 0"),
    ]
    columns = [
        [*values, -9, 0.25, -0.0, 1e300, -1e300, math.nan, None, *around(features[-1].thresholds[0])],
        pl.Series([0.35, 0.5, 0.1, None, math.nan], dtype=pl.Float32),
        [16777216, 16777217, None, 2**62 + 1],
        [0.0, 0.2, -0.0, 0.5, None, 0.7, 0.1],
    ]
    return card_of(features, cycled({each.name: values for each, values in zip(features, columns, strict=False)}))


def closed_above():
    """Edges as an imported "5 or less" gives them."""
    ends = [-2.5, 0, 0.35, 5, 999_999]
    cuts = [just_above(numeric("x", []), float(end)) for end in ends]
    values = [end + step for end in ends for step in (-1e-6, 0.0, 1e-6)]
    return card_of([numeric("x", cuts)], pl.DataFrame({"x": values}))


def levels():
    groups = [["Rent", "own"], ["1", "2.5", "-3"], ["007", "0.5", "100"], ["Élan", "ДОМ", "ΟΔΟΣ", "İl"], ["a  b", "a*"]]
    groups += [[ODD_TEXT, "true"], ["0", "99999999", "1.2.0", "01.50"]]
    texts = [level for group in groups for level in group]
    texts += ["RENT", " rent\t", "rent\u00a0", "1.0", "1.", "2.50", "-3.00", "7", "007.0", ".50", "0.50", "100.0", "10"]
    texts += ["élan", "E\u0301LAN", "elan", "дом", "οδος", "a b", "ab", "01.5", "0.0", "-0.0", "1.2", "TRUE", "boat"]
    texts += [ODD_TEXT.replace("'", "\u2019").replace('"', "\u201c"), "a\u00a0 b", "\u20133"]
    texts += ["", " ", "NA", "n/a", "#N/A", "NaN", "null", "None", None]
    lookup = Lookup(values={"00501": 1.0, "07030": 2.0, "90210": 3.5, "10001": None}, width=5)
    features = [
        category("home", groups),
        category("whole", groups, range(0, 90, 10)),
        category("real", groups, range(0, 900, 100)),
        numeric("zip", [2, 3], range(0, 5000, 1000), lookup=lookup),
        numeric("zip number", [2, 3], range(0, 25000, 5000), lookup=lookup),
        category(
            "many", [[f"level {at}" for at in range(start, 3000, 3)] for start in range(3)], [0, 30000, 60000, 1, 2]
        ),
    ]
    columns = {
        "home": texts,
        "whole": [1, 7, -3, 100, 0, 99999999, None],
        "real": [1.0, 2.5, 0.5, 100.0, 99999999.0, 0.0, 10.0, math.nan, None],
        "zip": ["00501", "501", "07030-1234", "7030.0", "902101234", "10001", "99999", "5O1", "", None, "nasty"],
        "zip number": [501, 7030, 90210, 1, None],
        "many": ["level 0", "Level 1501", "level 2999", "level 3000"],
    }
    return card_of(features, cycled(columns))


FORMULAS = [
    "a / b",
    "a * b * 1e20",
    "-a - b + 1 / 4",
    "min(a, b, 2) + max(a, b) * 2",
    "(a and b) + 2 * (a or b) + 4 * (not a)",
    "(a < b) + 2 * (a <= b) + (a > b) / 2 + (a >= b) / 4 - (a == b) - 3 * (a != b)",
    "sqrt(a) + abs(b)",
    "log(a)",
    "if(a, b, 3) + is_missing(b / 0)",
    "coalesce(a, b, 5) / (a * -b)",
    "(a * -0 == 0) + (a * -0 < 0) + (-b >= 0)",
    "floored / coded + 7 / 2",
    "coded + " + " + ".join(["1"] * 40),
]


def arithmetic():
    cuts = [-1e29, -3, -1, -0.25, 0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 5, 7, 42, 1e29]
    weights = np.random.default_rng(0).integers(-999, 999, (len(FORMULAS), len(cuts) + 2))
    features = [numeric(f"f{at}", cuts, weights[at], formula=text) for at, text in enumerate(FORMULAS)]
    assert {
        node.operator for each in features for node in formulas.walk(each.expression.tree) if _is_call(node)
    } == set(formulas.Operator.__value__.__args__)
    values = [None, 0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -3.0, 1e-100, 1e200]
    a, b = zip(*itertools.product(values, repeat=2), strict=True)
    frame = cycled({"a": a, "b": b, "floored": [-2, 0, 3, None, -9, 7, 1], "coded": [2, -9, 0, 4, None, -8]})
    inputs = [NumberInput(name="floored", nonnegative=True, special=(-9,)), NumberInput(name="coded", special=(-9, -8))]
    return card_of(features, frame, inputs=inputs)


def _is_call(node):
    return isinstance(node, formulas.Call)


def random_card(seed, rows=300):
    """Small tables of small points, so that ties, doubtful claims, combinations and repeated texts are common."""
    random = np.random.default_rng(seed)
    features, columns = [], {}
    for name in (f"x{at}" for at in range(random.integers(4, 9))):
        points, group = random.integers(-2, 3, 8), random.choice([None, None, None, "G", "H"])
        if random.random() < 0.3:
            features.append(category(name, [["a"], ["b"], ["c"]], points, group=group))
            columns[name] = random.choice(["a", "b", "c", "d", ""], rows)
        else:
            features.append(numeric(name, range(1, random.integers(2, 5)), points, codes=[-9], group=group))
            columns[name] = random.choice([0, 1, 2, 3, -9, np.nan], rows)
    pairs = []
    for first, second in random.permutation(list(itertools.combinations(range(len(features)), 2)))[: seed % 6]:
        slots = [random.permutation(np.arange(len(features[at].bins)) % 3).tolist() for at in (first, second)]
        points = random.integers(-4, 5, (3, 3)).tolist()
        pairs.append(Pair(features=(f"x{first}", f"x{second}"), rows=slots[0], columns=slots[1], points=points))
    return card_of(features, pl.DataFrame(columns, nan_to_null=True), pairs, cutoff=600)


def flat():
    """Nothing is ever a reason, or a flag."""
    return card_of([numeric("score", [], [0, 0])], pl.DataFrame({"score": [1.0, None]}))


CASES = {each.__name__: functools.cache(each) for each in (trained, edges, closed_above, levels, arithmetic, flat)}
CASES["random"] = functools.cache(lambda: random_card(5, rows=60))
