"""What a column's name says that it holds: a prohibited basis (12 CFR 1002.2(z)), a small area, or a delicate fact."""

import re
import unicodedata
from enum import StrEnum


class Basis(StrEnum):
    RACE = "race"
    COLOR = "color"
    RELIGION = "religion"
    NATIONAL_ORIGIN = "national origin"
    SEX = "sex"
    MARITAL_STATUS = "marital status"
    PUBLIC_ASSISTANCE = "receipt of public assistance"
    CREDIT_RIGHTS = "exercise of consumer-credit rights"
    AGE = "age"


class Caution(StrEnum):
    """What may be scored only within a limit that the name alone cannot settle."""

    INCOME_TYPE = "income type"
    TELEPHONE = "telephone listing"
    CHILDREN = "children"


# In these patterns a space is a break between words, which a name may also leave out.
_PERSON = (
    "(co )?(applicant|borrower|signer)s?|app|appl|borr|customer|cust|client|person|member|owner|guarantor|holder"
    "|card holder|spouse|consumer|debtor|principal|user|primary|secondary|main|head|co"
)
_FILLER = (
    rf"{_PERSON}|is|has|was|on|of|or|and|not|non|no|the|at|in|receives?|recipient|flag|flg|ind|indicator|dummy|yn|code"
    r"|cd|name|status|type|group|grp|band|bin|binned|bucket|range|cat|category|class|derived|reported|observed|raw|std"
    r"|scaled|norm|log|sq|squared|num|pct|percent|percentage|share|prob|probability|p|pop|population|tract|zip|area"
    r"|owned|only|alone|years?|yrs?|current|application|origination|orig|above|over|under|below|plus|\d+"
)
_ANYWHERE = {
    Basis.RACE: "race(?! (track|course|horse|car))|racial|african american|american indian|native american|caucasian"
    "|pacific islander|alaska native|native hawaiian|non white|minority(?! (interest|stake|share ?holder)s?)|bisg",
    Basis.COLOR: "skin (colou?r|tone)",
    Basis.RELIGION: "religion|religious|creed",
    Basis.NATIONAL_ORIGIN: "ethnicity|ethnic|hispanic|latin[oax]|nationality|national origin|ancestry|foreign born"
    "|(country|place) of (birth|origin)|birth (country|place)|native (country|language)|mother tongue",
    Basis.SEX: "sex|sexual|gender|female|male|transgender|wom[ae]n owned|pregnant|pregnancy",
    Basis.MARITAL_STATUS: "marital( status)?|marriage|(un)?married|divorced|widow(ed|er)?"
    "|(civil|family|personal) status",
    Basis.PUBLIC_ASSISTANCE: "(public|government|social) assistance|welfare|food stamps?|tanf|medicaid|section 8"
    "|(snap|ssi|wic) (income|benefits?|amount)",
    Basis.CREDIT_RIGHTS: "(ecoa|fcra|tila|fdcpa) (disputes?|complaints?|claims?|rights)",
    Basis.AGE: f"date of birth|birth (date|day|year)|birth|dob|yob|({_PERSON}) age(?! of)",
}
# Words with other meanings, which count only when the rest of the name adds nothing.
_ALONE = {
    Basis.RACE: "black|white|asian|aian|amind|hipac|nhpi|raza",
    Basis.COLOR: "colou?r",
    Basis.RELIGION: "faith|muslim|jewish|christian|catholic|hindu|buddhist|sikh",
    Basis.SEX: "wom[ae]n|m[ae]n|sexo|sexe|geschlecht|gioi tinh",
    Basis.MARITAL_STATUS: "single|separated|estado civil|familienstand|famges",
    Basis.PUBLIC_ASSISTANCE: "snap|ssi|wic",
    Basis.AGE: "age( (in )?(years|yrs|months|days|group|band)| [gl][te]e?)?|years old|elderly|senior citizen"
    "|edad|alter|tuoi",
}
_AREA = "zip( code)?|zcta|post(al)? code|postal|pin code|(census )?tract|block group|census block|geo id|lsoa"
_AREA_SUFFIX = r"code|cd|id|no|num|number|fips|prefix|plus|digits?|first|raw|\d+"
_CAUTIONS = {
    Caution.INCOME_TYPE: "pension(er)?s?|retired|retiree|retirement income|annuity income|part time|alimony"
    "|child support|social security income|income (type|source)|(type|source) of income",
    Caution.TELEPHONE: "(tele)?phone|telef|landline",
    Caution.CHILDREN: "child(ren)?(?! support)|kids|maternity|paternity|parental leave|child bearing|birth control",
}


def basis_of(name: str) -> Basis | None:
    """The prohibited basis that a name stands for. `Basis.AGE` is a person's age, never an account's or a firm's."""
    words = _words(name)
    for basis, pattern in _ANYWHERE.items():
        if _has(pattern, words):
            return basis
    for basis, pattern in _ALONE.items():
        rest, found = re.subn(_whole(pattern), "", words)
        if found and not re.sub(_whole(_FILLER), "", rest).strip():
            return basis
    return None


def is_geography(name: str) -> bool:
    """Whether a name is that of a small area's code, such as a ZIP code or a tract. A state is too large to count."""
    code = rf"(?<!by )(?<!per )(?<!in ){_whole(_AREA)}( {_whole(_AREA_SUFFIX)})*$"
    return re.search(code, _words(name)) is not None


def describes_area(name: str) -> bool:
    """Whether a name is that of a small area's code or of a fact about the area, such as `tract_median_income`."""
    return _has(f"{_AREA}|neighbou?rhood", _words(name))


def caution_of(name: str) -> Caution | None:
    words = _words(name)
    return next((caution for caution, pattern in _CAUTIONS.items() if _has(pattern, words)), None)


def _words(name: str) -> str:
    """'BorrZIPCode5' is 'borr zip code 5'."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+", plain)).lower()


def _whole(pattern: str) -> str:
    joined = re.sub(r"(?<!\?!) (?!\?)", " ?", pattern)
    return rf"\b(?:{joined})\b"


def _has(pattern: str, words: str) -> bool:
    return re.search(_whole(pattern), words) is not None
