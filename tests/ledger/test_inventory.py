import datetime as dt

import pytest
from ledgers import decision

from aboveboard.errors import InputError
from aboveboard.ledger import ConflictError, Description, NotAllowedError, NotFoundError


def test_an_item_is_its_content_and_is_kept_whole(either):
    inventory, content = either.ledger.inventory, bytes(range(256)) * 1000
    item = either.register(content, purpose="Term loans", next_review=dt.date(2031, 1, 1))
    assert either.register(content, purpose="Said otherwise") == item
    assert inventory.files(item) == {"policy.toml": content}
    assert inventory.find("loans") == inventory.find("loans@2") == inventory.find(item[7:17]) == inventory.get(item)
    assert (inventory.get(item).status, inventory.get(item).owner) == ("draft", either.me.name)
    assert inventory.review(either.second, item, next_review=dt.date(2032, 1, 1)).next_review == dt.date(2032, 1, 1)
    assert [entry.kind for entry in inventory.history(item)] == ["registered", "reviewed"]
    with pytest.raises(InputError, match="cannot change fairness"):
        inventory.review(either.second, item, fairness="tested")
    with pytest.raises(NotFoundError):
        inventory.find("loans@3")


def test_an_author_neither_validates_nor_approves_even_with_another_key(office):
    inventory, item = office.ledger.inventory, office.register(b"2")
    me_by_key = office.hire(office.me.name, *office.ledger.people.all()[office.me.name].roles)
    with pytest.raises(NotAllowedError, match="author"):
        inventory.validate(me_by_key, item)
    with pytest.raises(ConflictError, match="must be validated"):
        inventory.approve(office.second, item)
    inventory.validate(office.second, item)
    with pytest.raises(NotAllowedError, match="author"):
        inventory.approve(office.me, item)


def test_approval_covers_dependencies_with_their_authors_and_findings(office):
    inventory, modeller = office.ledger.inventory, office.hire("modeller", "modeller", "validator")
    description = Description(kind="scorecard", name="card")
    card = inventory.register(modeller, description, {"card": b"{}"}, [("Fairness", "A ratio of 0.7"), ("fit", "Thin")])
    release = office.register(b"2", dependencies=[card.hash])
    with pytest.raises(NotAllowedError, match="author of the scorecard"):
        inventory.validate(modeller, release)
    with pytest.raises(ConflictError, match=r"A ratio of 0\.7"):
        office.approve(release)
    inventory.answer(modeller, card.findings[0].number, "No alternative was as accurate")
    inventory.approve(office.second, release)
    assert inventory.get(card.hash).status == "approved"
    with pytest.raises(ConflictError, match="depends on"):
        inventory.retire(office.second, card.hash, "Old")
    with pytest.raises(NotFoundError):
        office.register(b"3", dependencies=["sha256:0"])
    assert office.ledger.verify().ok


@pytest.mark.parametrize("fairness", ["untested", "not applicable"])
def test_an_untested_release_needs_a_signed_waiver(office, fairness):
    item = office.register(b"2", fairness=fairness)
    with pytest.raises(ConflictError, match="waiver"):
        office.approve(item)
    approved = office.ledger.inventory.approve(office.second, item, waiver="No group data yet")
    assert (approved.waiver, approved.approved_by) == ("No group data yet", "second")


def test_only_the_release_in_force_decides(either, travel):
    inventory, item = either.ledger.inventory, either.register(b"2")
    with pytest.raises(ConflictError, match="is draft"):
        either._replace(release=item).decide(decision(1))
    either.approve(item, effective_from=dt.date(2040, 1, 1), effective_until=dt.date(2040, 6, 30))
    for number, (day, deciding, other) in enumerate(
        [
            ("2039-12-31", either.release, item),
            ("2040-06-30", item, either.release),
            ("2040-07-01", either.release, item),
        ]
    ):
        travel(day)
        assert inventory.in_force("loan").hash == deciding
        either._replace(release=deciding).decide(decision(number))
        with pytest.raises(ConflictError, match=f"not in force on {day}"):
            either._replace(release=other).decide(decision(9))
    assert inventory.in_force("card") is None
    assert either.ledger.verify().ok


def test_rollback(office):
    inventory = office.ledger.inventory
    later = [office.approve(office.register(content)) for content in (b"2", b"3", b"4")]
    assert inventory.rollback(office.second, "loan", "A wrong cut-off").hash == later[1]
    assert inventory.rollback(office.second, "loan", "Still wrong", to=office.release) == inventory.in_force("loan")
    assert [item.status for item in inventory.items()] == ["approved", "retired", "retired", "retired"]
    with pytest.raises(ConflictError, match="no such earlier release"):
        inventory.rollback(office.second, "loan", "Again")
    assert office.approve(later[0]) == inventory.in_force("loan").hash
