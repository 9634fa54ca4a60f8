from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from aboveboard.cli import options
from aboveboard.cli.output import print_json, print_table

if TYPE_CHECKING:
    from aboveboard.scorecard.certificate import Applicant


def certify(model: options.Model, as_json: options.Json = False) -> None:
    """Prove a card's declared directions from its tables alone.

    If one fails, exits with 1 and shows two applicants who break it.
    """
    from aboveboard.scorecard import certificate, storage

    card, intact = storage.read_unchecked(model)
    proof = certificate.certify(card.tables)
    if as_json:
        checks = [asdict(check) for check in proof.checks]
        print_json({"certified": proof.holds and intact, "hash_matches": intact, "checks": checks})
    else:
        for check in proof.checks:
            print(f"proved  {check.claim}" if check.holds else f"BROKEN  {check.fault}")
            if check.riskier and check.safer:
                _show_applicants(check.riskier, check.safer)
        if not intact:
            print(f"BROKEN  {model}: {storage.WRONG_HASH}")
        elif proof.holds:
            print(f"Certified for every possible applicant: {storage.content_hash(card)}")
    if not (proof.holds and intact):
        raise typer.Exit(1)


def _show_applicants(riskier: Applicant, safer: Applicant) -> None:
    def shown(value: object) -> str:
        return "missing" if value is None else str(value).removesuffix(".0")

    rows = [[name, shown(value), shown(safer.values[name])] for name, value in riskier.values.items()]
    print()
    print_table(["", "Applicant A", "Applicant B"], [*rows, ["score", str(riskier.score), str(safer.score)]])
    print("B should score at least as much as A.\n")
