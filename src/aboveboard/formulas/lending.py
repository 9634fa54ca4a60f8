"""The lending arithmetic, in decimals. A result that has no meaning is None."""

from decimal import ROUND_HALF_UP, Context, Decimal, localcontext
from functools import lru_cache

from aboveboard.formulas.tree import UNBOUNDED

DIGITS = Context(prec=50, traps=[])
CENT = Decimal("0.01")
MAX_MONTHS = 1200
_ENDLESS = Decimal(repr(UNBOUNDED))


def divide(numerator: Decimal, denominator: Decimal) -> Decimal:
    """As in features: 0/0 is 0, and anything else over 0 is unbounded."""
    if denominator:
        return DIGITS.divide(numerator, denominator)
    return _ENDLESS.copy_sign(numerator) if numerator else numerator


def dti(debt_payments: Decimal, income: Decimal) -> Decimal | None:
    """Debt to income. With no income, or a loss, it is unbounded: a plain quotient would look like a low ratio."""
    if debt_payments < 0:
        return None
    return DIGITS.divide(debt_payments, income) if income > 0 else _ENDLESS


def dscr(operating_income: Decimal, debt_service: Decimal) -> Decimal | None:
    """Debt-service coverage."""
    return None if debt_service < 0 else divide(operating_income, debt_service)


def ltv(loan: Decimal, value: Decimal) -> Decimal | None:
    """Loan to value, which is unbounded for worthless collateral."""
    return dti(loan, value)


def payment(principal: Decimal, rate: Decimal, months: Decimal) -> Decimal | None:
    """The level monthly payment, to the nearest cent with halves up. `rate` is a fraction a year, from 0 to 1."""
    if not (0 <= principal < _ENDLESS and 0 <= rate <= 1 and 1 <= months <= MAX_MONTHS and months == int(months)):
        return None
    owed, parts = _annuity(rate, int(months))
    return DIGITS.divide(DIGITS.multiply(principal, owed), parts).quantize(CENT, ROUND_HALF_UP, DIGITS)


@lru_cache(maxsize=4096)
def _annuity(rate: Decimal, months: int) -> tuple[Decimal, Decimal]:
    """The payment on one unit, as a numerator and a denominator, so that an exact half cent stays one."""
    with localcontext(DIGITS):
        grown, flat = (12 + rate) ** months, Decimal(12) ** months
        return (rate * grown, 12 * (grown - flat)) if grown != flat else (Decimal(1), Decimal(months))
