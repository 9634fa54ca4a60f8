"""What the columns of a public HMDA loan-level file mean."""

from aboveboard.scorecard.spec import Protected

OUTCOME = "action_taken"
FAVORABLE = (1, 2, 8)
"""Originated; approved but not accepted; preapproval approved but not accepted."""
UNFAVORABLE = (3, 7)
"""Denied; preapproval denied."""
NO_DECISION = {"4": "withdrawn", "5": "closed as incomplete", "6": "purchased loan"}

CODED_COLUMNS = frozenset(
    {
        "aus-1",
        "business_or_commercial_purpose",
        "construction_method",
        "county_code",
        "derived_msa-md",
        "lien_status",
        "loan_purpose",
        "loan_type",
        "occupancy_type",
        "open-end_line_of_credit",
        "reverse_mortgage",
    }
)
"""Their numbers are names, so as controls they are categories."""

_UNKNOWN = ("Race Not Available", "Ethnicity Not Available", "Sex Not Available", "Free Form Text Only")
_NOT_HISPANIC = "Not Hispanic or Latino"

PROTECTED = {
    "derived_race": Protected(reference=("White",), unknown=_UNKNOWN),
    "derived_ethnicity": Protected(reference=(_NOT_HISPANIC,), unknown=_UNKNOWN),
    "derived_sex": Protected(reference=("Male",), unknown=_UNKNOWN),
    "applicant_age_above_62": Protected(reference=("No",)),
    # Shares have two decimals, so this cut means over half. A tract that was not found is reported as 0.
    "tract_minority_population_percent": Protected(reference=(0,), cuts=(50.01,), unknown=(0,)),
    "derived_race & derived_ethnicity": Protected(
        columns=("derived_race", "derived_ethnicity"), reference=("White", _NOT_HISPANIC), unknown=_UNKNOWN
    ),
}
