"""Whether a reason may be sent to an applicant: 12 CFR 1002.9(b)(2) and its comments."""

import re

_VAGUE = re.compile(
    r"\b(internal|our|company|bank|lender|lending|credit|underwriting)('s)? (standards?|polic(y|ies)|criteri(a|on)"
    r"|guidelines?|rules?|requirements?)\b"
    r"|\b(qualifying|minimum|required|passing|internal|our) (credit )?score\b|\bcut-? ?off\b"
    r"|\b(does|did|do) not (qualify|meet (the )?(polic(y|ies)|criteria|requirements|standards|guidelines))\W*$"
    r"|^\W*(polic(y|ies)( rule| decline| exception)?|other( reasons?)?|declined?|denied|rejected|ineligible"
    r"|not eligible|n/?a|none|tbd|todo|(too )?(high )?risky?|(low )?score( (is |was )?too low)?|knock-? ?out|see notes?"
    r"|((a|your|the) )?(credit|consumer|bureau) report( was used)?)?\W*$",
    re.IGNORECASE,
)
_INCOMPLETE = re.compile(r"\bincomplete application\b|\bapplication (is |was )?incomplete\b", re.IGNORECASE)
_PROHIBITED = re.compile(
    r"\b(race|religion|national origin|sex|gender|marital status|(un)?married|divorced|pregnan(t|cy)"
    r"|public assistance|too old)\b",
    re.IGNORECASE,
)


def wording_fault(text: str) -> str | None:
    words = " ".join(text.split())
    if _VAGUE.search(words):
        return f"{text!r} is not a specific reason. Name the fact about the applicant, such as 'Recent bankruptcy'."
    if _INCOMPLETE.search(words):
        return f"{text!r} is no reason where the data sufficed. For missing items, use the outcome `incomplete`."
    if found := _PROHIBITED.search(words):
        return f"{text!r} names a prohibited basis ({found[0].lower()}), on which credit may not be refused."
    return None
