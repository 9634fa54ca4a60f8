"""Generated loans with a note, in which a mention of arrears carries risk, and a reader that has learned to find it."""

import numpy as np
import polars as pl
import portfolios
import tiny_models

import aboveboard

ARREARS = [
    "We are in arrears with the landlord",
    "The tax bill is overdue and in arrears",
    "Supplier invoices are overdue",
    "Our lease fell into arrears last winter",
]
FINE = ["Sales are steady", "Orders have doubled", "Trade is brisk this season", "We have a full order book"]
USES = {"vehicle": "to buy a van", "stock": "to buy more stock", "premises": "to refit the shop"}
TONES = {"calm": "There is no hurry", "pressed": "Soon would help", "desperate": "It is urgent, please"}
PACK = {
    "name": "notes",
    "questions": [
        {"id": "arrears", "type": "yes_no", "text": "Does the note mention arrears?"},
        {"id": "use", "type": "choice", "text": "What is the loan for?", "options": dict.fromkeys(USES, "")},
        {"id": "urgency", "type": "score", "text": "How urgent is the need?", "options": dict.fromkeys(TONES, "")},
    ],
}
FEATURES = {
    "bureau": portfolios.FEATURES["bureau"],
    "revenue": {"risk": "falls"},
    "arrears": {"text": "note", "question": "arrears", "risk": "rises"},
    "use": {"text": "note", "question": "use", "risk": "category"},
    "urgency": {"text": "note", "question": "How urgent is the need?", "risk": "rises"},
}


def notes(rows, seed=0):
    """With the true answers. One note in ten is blank."""
    random = np.random.default_rng(seed)
    behind = random.random(rows) < 0.25
    uses, tones = random.choice(list(USES), rows), random.choice(list(TONES), rows)
    facts = np.where(behind, random.choice(ARREARS, rows), random.choice(FINE, rows))
    texts = [
        f"{fact}. The loan is {USES[use]}. {TONES[tone]}." for fact, use, tone in zip(facts, uses, tones, strict=True)
    ]
    frame = pl.DataFrame({"note": texts, "arrears": np.where(behind, "yes", "no"), "use": uses, "urgency": tones})
    return frame.select(pl.when(pl.Series(random.random(rows) >= 0.1)).then(pl.col(name)) for name in frame.columns)


def loans(rows=3000, seed=0):
    """The true answers are columns too, under the features' own names, and must never be scored."""
    frame = pl.concat([portfolios.loans(rows, seed), notes(rows, seed)], how="horizontal")
    extra = 0.45 * (pl.col("arrears") == "yes") + 0.2 * (pl.col("use") == "stock")
    extra += 0.2 * (pl.col("urgency") == "desperate")
    fails = pl.Series(np.random.default_rng(seed + 100).random(rows)) < extra
    return frame.with_columns(status=pl.when(fails).then(pl.lit("bad")).otherwise("status"))


def train_reader(folder, seed=0):
    """Its notes are worded like the loans', with other sentences around them."""
    labelled = notes(400, seed + 50).drop_nulls()
    opening = pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.format("File {}: ", pl.int_range(pl.len())))
    labelled = labelled.with_columns(note=opening.fill_null("") + pl.col("note"))
    base = tiny_models.save(folder.with_name(f"{folder.name}-base"), "bert")
    aboveboard.train_reader(
        PACK, labelled, folder, columns=["note"], backend="encoder", base=str(base), method="frozen"
    )
    return folder


def spec(reader, features=None, **settings):
    target = {"column": "status", "bad": ["bad"], "representative": True}
    usual = {"id": "loan_id", "cutoff": 570, "reader": reader, "target": target}
    return portfolios.spec(features or FEATURES, **usual | settings)
