"""Where a reviewer finds what supervisors ask for, and what this report cannot supply."""

from aboveboard.reports.document import Block, Link, Paragraph, Section, Table, Text

_NAMES = {
    "findings": "Findings",
    "purpose": "Purpose",
    "data": "Data",
    "validation": "Validation",
    "fairness": "Fairness",
    "challengers": "Challengers",
    "scale": "Scale",
    "certificate": "Certificate",
    "limits": "Limits",
    "reproduction": "Reproducing",
    "features": "Features",
    "pairs": "Pairs",
    "reasons": "Reasons",
}

# Topic, sections here, section of SR 11-7, principles of SS1/23.
_MODEL_RISK = [
    ("Purpose, design and conceptual soundness", "purpose features pairs certificate", "IV, V", "3.1, 4.2"),
    ("Suitability of the data", "data", "IV", "3.2"),
    ("Testing and outcomes analysis", "validation scale", "IV, V", "3.3, 4.4"),
    ("Comparison with other models", "challengers", "V", "3.3, 4.4"),
    ("Checking the implementation", "certificate reproduction", "V", "4.3"),
    ("Ongoing monitoring", "limits", "V", "4.4, 4.5"),
    ("Limits and restrictions on use", "limits findings", "IV, V", "5.2"),
    ("Documentation and the inventory", "purpose findings reproduction", "VI", "1.2, 3.5"),
]

# Point of Annex IV, its topic, sections here, and what is left to the lender.
_ANNEX_IV = [
    (
        "1",
        "What the system is, and its version",
        "purpose reproduction",
        "Provider, hardware, interfaces, instructions for use",
    ),
    ("2(a)", "How it was developed", "purpose reproduction", ""),
    ("2(b)", "Its logic, choices and trade-offs", "features pairs scale challengers", "Why these choices were made"),
    ("2(c)", "Architecture and computing", "purpose", "The systems around the card"),
    ("2(d)", "The training data", "data", "How the records were collected"),
    ("2(e)", "Oversight, and reading the output", "purpose reasons", "The assessment of oversight"),
    ("2(f)", "Changes planned in advance", "", "Any such plan; the card never changes by itself"),
    ("2(g)", "Tests, discriminatory effects included", "validation fairness certificate", "Dates and signatures"),
    ("2(h)", "Cybersecurity", "", "All"),
    ("3", "Abilities, limits and risks in use", "limits validation fairness", "Risks to rights in the actual use"),
    ("4", "Why the measures suit it", "validation", ""),
    ("5", "Risk management", "findings", "The system of risk management"),
    ("6", "Changes over its life", "", "The history of versions"),
    ("7", "Standards applied", "", "All"),
    ("8", "Declaration of conformity", "", "All"),
    ("9", "Monitoring after release", "limits", "The monitoring plan"),
]


def guidance_section() -> Section:
    model_risk: list[list[Text]] = [
        [topic, _links(here), federal, british] for topic, here, federal, british in _MODEL_RISK
    ]
    annex: list[list[Text]] = [[point, topic, _links(here), left] for point, topic, here, left in _ANNEX_IV]
    blocks: list[Block] = [
        Paragraph("This is a finding aid. It does not say that any requirement is met, and it is not legal advice."),
        Table(
            ["Topic", "In this report", "SR 11-7 section", "SS1/23 principle"],
            model_risk,
            "wwll",
            "Model-risk guidance",
        ),
        Paragraph(
            "SS1/23 is the UK Prudential Regulation Authority's statement, as of January 2026. The US agencies' SR "
            "11-7 of 2011 is cited as superseded practice: SR 26-2 is reported to have replaced it in April 2026, "
            "keeping conceptual soundness, outcomes analysis, monitoring and the inventory. Check the current text. "
            "Validation by someone independent of the developer is the lender's to arrange.",
            small=True,
        ),
        Table(["Point", "Topic", "In this report", "Left to the lender"], annex, "lwww", "EU AI Act, Annex IV"),
        Paragraph(
            "Regulation (EU) 2024/1689, as first published. It treats the credit scoring of natural persons as "
            "high-risk, and Annex IV lists the technical documentation for such a system.",
            small=True,
        ),
    ]
    return Section("Map to supervisory guidance", blocks, "guidance")


def _links(sections: str) -> Text:
    links = [part for section in sections.split() for part in (", ", Link(_NAMES[section], section))]
    return links[1:] or "Not covered"
