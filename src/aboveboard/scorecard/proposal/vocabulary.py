"""What lenders call things. A name is matched as words, so `ChgOffDate` and `chg_off_date` are alike."""

import functools
import re


@functools.lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+", name)).lower()


class Term:
    """Whole words to find in a name. A space in a pattern is a break that the name may also leave out."""

    def __init__(self, pattern: str, unless: str | None = None) -> None:
        self._pattern = re.compile(rf"\b(?:{pattern.replace(' ', ' ?')})\b")
        self._unless = Term(unless) if unless else None

    def __call__(self, name: str) -> bool:
        return bool(self._pattern.search(words_of(name))) and not (self._unless and self._unless(name))


_PAYMENT = "(payments?|pymnts?|pymts?|pmts?|pay)"
_PRINCIPAL = "(principal|prncp|prin)"
_COUNT = "^(n|no|nr|num|number)(?= .)|count|cnt|num of|number of"
_SPAN = "months?|mths?|mos?|years?|yrs?|days?"
_HISTORY = (
    r"prior|previous|prev|past(?! due)|ever|history|hist|since|within|before|on file|bureau|existing|other|expected"
    rf"|(last|l) \d+|\d+ (m|{_SPAN})|at (app|application|orig|origination)|{_COUNT}"
)
_MEASURE = rf"amount|amt|amnt|balance|bal|value|income|ratio|rate|pct|percent|share|score|age|total|{_SPAN}|{_COUNT}"

KNOWN_BEFORE = Term(
    f"{_HISTORY}|bankrupt(cy|cies)?|score|fico|income|revenue|sales|salary|debt|dti|ltv|assets?|collateral|requested"
    "|utili[sz]ation|util|limit|derog|inquiries|inq|employment|verified|verification"
)
AFTER_BOOKING = Term(
    "recover(y|ies|ed)|settle(ment|d)|(charged?|chg|chrg|write|written) off|hardship|forbearance|workout|paid off"
    f"|(last|next|final|latest) {_PAYMENT}|{_PAYMENT} plan|paid to date|last (credit pull|fico)|collection (fee|cost)s?"
    f"|(total|tot|cum|cumulative) ({_PAYMENT}(?! (to|ratio))|paid|repaid|rec|received)"
    f"|(out|outstanding|remaining) {_PRINCIPAL}|{_PRINCIPAL} (outstanding|remaining)"
    f"|({_PRINCIPAL}|interest|amount|amt|fees?) (paid|repaid|received|collected)"
    "|(default|payoff|closed?|closure) (date|dt|amount|amt|balance)|(net|gross|actual|realized) loss|loss (amount|amt)"
    "|(denial|decline|reject|rejection|adverse action) (reasons?|codes?)|action taken|purchaser|loan status",
    unless=f"{_HISTORY}|monthly|disaster",
)
SERVICING = Term(
    f"{_PAYMENT}|paid|repaid|received|collect(ed|ions?)|late|arrears|dpd|past due|overdue|outstanding|balance|status"
    "|default(ed)?|loss(es)?|foreclos(ed|ure)|repossess(ed|ion)|modifi(ed|cation)|outcome|result|decision",
    unless=_HISTORY,
)
PRICING = Term("rate|apr|spread|points|costs?|charges|fees?|credits|funded|disburse(d|ment)|approved", unless=_HISTORY)
DISBURSED = Term("funded|disburse(d|ment)")
OWN_ASSESSMENT = Term(
    "(sub )?grade|(risk|internal|credit|loan) (rating|tier|class|band)|(int|interest|note) rate|apr|rate spread"
    "|installment$|pd|internal score|aus",
    unless=_HISTORY,
)
LOAN_TERM = Term("term|tenor|maturity|duration")
SCORE = Term("score|fico|cibil")

IDENTIFIER = Term(
    r"id|uuid|guid|key$|(.+ )(no|nr|nbr|num|number|ref)$|(loan|account|acct|application) (no|nr|num|number)"
    r"|index$|^row$|serial|reference$|^unnamed|url"
)
PERSONAL = Term(
    "^name$|(first|last|full|middle|given|family|sur|borrower|borr|applicant|customer|client|owner|business|company"
    "|contact|guarantor) name|^(borrower|applicant|customer)$|e mail|ssn|social security (no|number)|tax id|tin|ein"
    "|passport|iban|(tele)?phone|mobile|address|street"
)
LOCALITY = Term(
    "city|town|village|county|neighbou?rhood|msa|cbsa|lat|latitude|lon|lng|longitude",
    unless=f"{_MEASURE}|size|tier|type|population|density|rating",
)
COUNTRY = Term("country|citizen(ship)?|language|foreign|immigrant")
DATE = Term("date|dt|timestamp|d$")
YEAR = Term("year|yr|fy|vintage|cohort|month|quarter|period", unless="built|model|vehicle|car|founded|established")
BOOKING = Term("orig|originat(ed|ion)|issued?|booked|approv(al|ed)|app|application|applied|funded|disburse(d|ment)")
WEIGHT = Term("^((sample|sampling|case|obs) )?(weights?|wt|wgt)$")
PARTITION = Term("^(is )?(selected|train|training|test|holdout|split|fold|partition|sample)( (set|flag))?$")
CODE = Term(
    "code|cd|type|category|cat|status|purpose|reason|naics|sic|mcc|nace|sector|industry|region|state|branch|channel"
    "|product|method|segment|occupation|education|id|urban|rural|source",
    unless=f"({_MEASURE})(?!.*(code|cd|type|category|source)$)",
)

DECISION = Term("reject(ed|ion)?|den(y|ied|ial)|declined?|refused?|approv(e|ed|al)|accept(ed)?|decision|action taken")
UNFINISHED = Term(
    "current|active|open|performing|ongoing|in (progress|repayment|review)|grace|late|issued|pending|withdrawn"
    "|incomplete|cancell?ed|unknown|exempt|undisbursed"
)
_BAD = "default(ed)?|(charged?|chg|write|written) off|loss|foreclosed|denied|declined|rejected"
BAD_OUTCOME = Term(_BAD, unless=f"(no|non|not|never) ({_BAD})")
UNKNOWN_GROUP = Term("not (available|provided|applicable|reported|disclosed)|unknown|declined|refused|free form|xna")
REFERENCE_GROUP = Term("^(white|caucasian|(non|not) hispanic.*|white non hispanic|male|m|man|married)$")
