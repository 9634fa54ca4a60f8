import random
import re

import numpy as np
import pytest

from aboveboard.formulas import parse

BINARY = ["+", "-", "*", "/"] * 3 + ["<", "<=", ">", ">=", "==", "!=", "and", "or"]
FUNCTIONS = [("-", 1), ("not", 1), ("abs", 1), ("sqrt", 1), ("log", 1), ("is_missing", 1), ("if", 3), ("if", 3)]
FUNCTIONS += [(name, count) for name in ("min", "max", "coalesce") for count in (2, 3)]
LEAVES = ["a", "a", "b", "c"] * 3 + ["0", "0", "1", "1", "3", "0.1", "(-1)", "(-3)", "5e-324", "1e30"]


def random_text(generator, depth):
    if depth == 0 or generator.random() < 0.15:
        return generator.choice(LEAVES)
    if generator.random() < 0.55:
        return f"({random_text(generator, depth - 1)} {generator.choice(BINARY)} {random_text(generator, depth - 1)})"
    name, count = generator.choice(FUNCTIONS)
    return f"({name}({', '.join(random_text(generator, depth - 1) for _ in range(count))}))"


@pytest.fixture(scope="session")
def random_formulas():
    """Formulas of `a`, and often of `b` and `c`, using every operator."""
    generator = random.Random(0)
    texts = dict.fromkeys(random_text(generator, generator.randint(1, 4)) for _ in range(9000))
    return [parse(text) for text in texts if re.search(r"\ba\b", text)]


@pytest.fixture(scope="session")
def nasty_numbers():
    """In rising order: both zeros, the extremes of float64, and neighbours that rounding may merge."""
    sizes = [0.0, 5e-324, 1e-300, 1e-30, 0.1, 1.0, np.nextafter(1, 2), np.nextafter(3, 0), 3.0, 1e16, 1e30, 1.79e308]
    return np.array([*(-size for size in reversed(sizes)), *sizes])
