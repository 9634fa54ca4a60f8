"""A first policy for a scorecard, to be edited."""

import json

import numpy as np

from aboveboard.scorecard.card import Card

DECLINED_SHARE = 0.2
"""Of the card's baseline, where the card has no cut-off."""

_TEXT = """\
# A first policy. Edit it, then run:  aboveboard policy check FILE

name = {name}
version = "1"
product = {name}
model = {model}   # relative to this file
credit = "consumer"   # or "business"

# The columns of the application record. Only the id must be in the file.
[application]
id = {id}
revision = "revision"
received = "received"
# amount = "amount"
# term_months = "term_months"

[[application.parties]]
name = "name"
address = ["street", "city"]

# A column that the card does not score is declared before a rule reads it.
# [inputs]
# bankruptcies = {{ min = 0, required = true }}

# [[rules]]
# name = "bankruptcy"
# when = "bankruptcies > 0"
# outcome = "decline"
# reason = "Bankruptcy in the last seven years"

[[bands]]
name = "low"
max = {declined}
outcome = "decline"

[[bands]]
name = "review"
min = {cutoff}
max = {referred}
outcome = "refer"

[[bands]]
name = "high"
min = {approved}
outcome = "approve"

# Every notice names the lender and the federal agency that supervises it. Neither has a default.
[notices]
# creditor = {{ name = "", address = ["", ""], phone = "" }}
# agency = {{ name = "", address = ["", ""] }}
"""


def starter_text(card: Card, model: str) -> str:
    """Declines below the card's cut-off, and refers up to where the odds are half as good again."""
    group = card.everyone
    lowest = np.quantile(group.scores, DECLINED_SHARE, weights=group.score_weights, method="inverted_cdf")
    cutoff = int(lowest) if card.cutoff is None else card.cutoff
    approved = cutoff + max(round(card.calibration.points_per_logit * np.log(1.5)), 1)
    texts = {"name": card.name, "model": model, "id": card.id_column or "id"}
    quoted = {key: json.dumps(text, ensure_ascii=False) for key, text in texts.items()}
    return _TEXT.format(**quoted, declined=cutoff - 1, cutoff=cutoff, referred=approved - 1, approved=approved)
