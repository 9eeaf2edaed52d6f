"""Migrations from 0009 on, on rows that the recordings lack."""

import pytest

BEFORE = """
import datetime
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

old = MigrationExecutor(connection).migrate([("crowd", "0008_imports_viewing_and_payments")]).apps
Study, User = old.get_model("crowd", "Study"), old.get_model("crowd", "User")
now = datetime.datetime(2030, 1, 1, tzinfo=datetime.UTC)
main = Study.objects.create(
    slug="main", state="closed", design="adaptive", exits={"completed": "C1"}, hourly_pay="9.5", n_arrivals=7
)
main.changes.create(description="Erased 1,200 participant ids.")
for number, (n_answers, ending) in enumerate([(0, "full"), (3, "full"), (0, "")], 1):
    main.annotators.create(number=number, status="kept", n_answers=n_answers, ending=ending)
pilot = Study.objects.create(slug="pilot", pilot_of=main, design="adaptive")
pilot.changes.create(description="Title: “Erased 3 participant ids.” → “Cats”")
Study.objects.create(slug="~1~copy", purge_at=now, consent="Hidden")
Study.objects.create(slug="imported", state="closed", is_imported=True, has_adaptive_answers=True, contact="The lab")
colleague = User.objects.create(username="colleague")
for study in (main, pilot):
    study.memberships.create(user=colleague, role="editor")
    study.invitations.create(role="viewer", expires_at=now)
for task in ("slider", "odd_one_out"):
    draft = Study.objects.create(slug=task, task=task, n_calibration=5)
    condition = draft.conditions.create()
    a, b, c, d, e, f = (draft.items.create(name=name) for name in "abcdef")
    for target, first, second in [(a, b, c), (b, c, a), (d, e, f), (e, d, f), (a, a, f)]:
        condition.queries.create(kind="calibration", target=target, first=first, second=second)
"""
AFTER = """
from crowd.models import Collection, Invitation, Membership, Study
from crowd.studies.calibration import list_known_answers

def list_slugs(rows, field="slug"):
    return list(rows.order_by("id").values_list(field, flat=True))

main = Study.objects.get(slug="main").collection
assert (main.design, main.exits, main.hourly_pay, main.n_arrivals) == ("adaptive", {"completed": "C1"}, 9.5, 7)
assert main.currency == ""
assert list_slugs(main.study.annotators, "status") == ["excluded", "kept", "kept"]
assert Collection.objects.get(study__slug="~1~copy").consent == "Hidden"
assert list_slugs(Study.with_hidden.filter(collection=None)) == ["imported"]
assert Study.objects.get(slug="imported").changes.get().description.splitlines()[1:] == ["contact: The lab"]
assert list_slugs(Study.objects.filter(has_adaptive_queries=True)) == ["main", "imported"]
assert list_slugs(Study.objects.exclude(ids_erased_at=None)) == ["main"]
assert list_slugs(Membership.objects, "study__slug") == list_slugs(Invitation.objects, "study__slug") == ["main"]
for slug, expected in [("slider", ["abc", "bca", "def", "edf", "aaf"]), ("odd_one_out", ["def", "aaf"])]:
    draft = Study.objects.get(slug=slug)
    names = dict(draft.items.values_list("id", "name"))
    assert ["".join(map(names.get, row)) for row in list_known_answers(draft)] == expected
    assert draft.collection.n_calibration == len(expected)
"""


@pytest.mark.slow
@pytest.mark.database
def test_settings_move_and_leftovers_of_earlier_releases_go(new_server):
    for command in (["shell", "-c", BEFORE], ["migrate"], ["shell", "-c", AFTER]):
        outcome = new_server.run(*command)
        assert outcome.returncode == 0, outcome.stderr
