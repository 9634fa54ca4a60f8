"""The evidence that two profiles give.

Each comparison is 0 when a side lacks the field, above 0 for agreement and below 0 for conflict. So more is always
more alike, and no comparison tells a model which list a record came from.
"""

from collections.abc import Set

from rapidfuzz import fuzz
from rapidfuzz.process import cdist

from aboveboard.reader.matcher.names import Weight, compare_names
from aboveboard.reader.matcher.profile import Profile


def compare(left: Profile, right: Profile, weight: Weight) -> dict[str, float]:
    """The same whichever side is which."""
    if [name.spelling for name in left.names] > [name.spelling for name in right.names]:
        left, right = right, left  # Ties between names are then broken the same way.
    evidence = compare_names(left.names, right.names, weight) | _identifiers(left, right) | _dates(left, right)
    return evidence | _places(left, right) | _others(left, right)


def _conflict(left: Set[object], right: Set[object]) -> bool:
    return bool(left and right) and left.isdisjoint(right)


def _identifiers(left: Profile, right: Profile) -> dict[str, float]:
    """Agreement counts across fields, since one list's tax number is another's registration number."""
    ours, theirs = (set().union(*side.identifiers.values()) for side in (left, right))
    shared = (ours & (theirs | right.long_numbers)) | (theirs & left.long_numbers)
    both_have = left.identifiers.keys() & right.identifiers.keys()
    same_length = not {len(each) for each in ours}.isdisjoint(map(len, theirs))
    return {
        "an identifier agrees": bool(shared),
        "several identifiers agree": len(shared) > 1,
        "a telephone, email or website agrees": not left.contacts.isdisjoint(right.contacts),
        "identifiers in one field differ": -any(
            left.identifiers[field].isdisjoint(theirs) and right.identifiers[field].isdisjoint(ours)
            for field in both_have
        ),
        "identifiers of one length differ": -(same_length and not shared),
    }


def _dates(left: Profile, right: Profile) -> dict[str, float]:
    ours, theirs = ({date for date in side.dates if len(date.rest) == 2} for side in (left, right))
    years = [{date.year for date in side.dates} for side in (left, right)]
    return {
        "dates agree": 1.0 if ours & theirs else 0.5 * bool(years[0] & years[1] and not _conflict(ours, theirs)),
        "dates differ": -_conflict(ours, theirs),
        "years differ": -_conflict(*years),
    }


def _places(left: Profile, right: Profile) -> dict[str, float]:
    evidence: dict[str, float] = {"countries differ": -_conflict(left.countries, right.countries)}
    if left.addresses and right.addresses:
        alike = float(cdist(left.addresses, right.addresses, scorer=fuzz.ratio).max()) / 100
        ours, theirs = (set(" ".join(side.addresses).split()) for side in (left, right))
        within = len(ours & theirs) / min(len(ours), len(theirs))
        evidence |= {
            "addresses alike": max(0.0, 2 * alike - 1),
            "addresses have words in common": within,
            "addresses have few words in common": min(0.0, 3 * within - 1),
            "numbers in addresses differ": -_conflict(*(set(filter(str.isdigit, side)) for side in (ours, theirs))),
        }
    return evidence


def _others(left: Profile, right: Profile) -> dict[str, float]:
    both_have = left.others.keys() & right.others.keys()
    differ = sum(_conflict(left.others[field], right.others[field]) for field in both_have)
    return {
        "other fields agree": (len(both_have) - differ) / (len(both_have) + 1),
        "other fields differ": -differ / (len(both_have) + 1),
    }
