"""Stable reason codes, one for each topic of Regulation B's sample notice (12 CFR 1002, appendix C, form C-1).

A spec may give one as a feature's `code`. None is ever chosen automatically, and a topic never stands in for a reason's
own wording: a notice must name the factor that was really scored.
"""

TOPICS = {
    "APP-INCOMPLETE": "Parts of the application were not supplied",
    "REF-NUMBER": "How many credit references were given",
    "REF-TYPE": "The kind of credit references given",
    "REF-UNVERIFIED": "Credit references that could not be confirmed",
    "EMP-IRREGULAR": "Work that is short-term or not steady",
    "EMP-UNVERIFIED": "Employment that could not be confirmed",
    "EMP-LENGTH": "Time in employment",
    "INC-AMOUNT": "Income, set against the credit asked for",
    "INC-OBLIGATIONS": "Debts and other commitments, set against income",
    "INC-UNVERIFIED": "Income that could not be confirmed",
    "RES-LENGTH": "Time at the address",
    "RES-TEMPORARY": "A home that is not permanent",
    "RES-UNVERIFIED": "An address that could not be confirmed",
    "HIS-NO-FILE": "No record at a credit bureau",
    "HIS-LIMITED": "A short or thin credit history",
    "HIS-WITH-US": "Repayment of this lender's earlier credit",
    "HIS-DELINQUENT": "Late payments to other creditors, now or earlier",
    "HIS-COLLECTION": "Debts in collection, or court judgments",
    "HIS-GARNISHMENT": "Wages or property seized for a debt",
    "HIS-REPOSSESSION": "Property foreclosed on or repossessed",
    "HIS-BANKRUPTCY": "A bankruptcy on record",
    "HIS-INQUIRIES": "How often credit was applied for lately",
    "COL-VALUE": "The worth or the kind of the collateral",
}


def topic_of(code: str) -> str | None:
    """None for a code that is the lender's own, or was made from a feature's name."""
    return TOPICS.get(code)
