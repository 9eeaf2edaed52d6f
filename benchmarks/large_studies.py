"""Studies with many simulated answers, written in bulk as collecting would have left them."""

import io
from itertools import count
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone
from PIL import Image

import benchmarks.installation  # noqa: F401
from crowd.media.image import convert_image
from crowd.models import Annotator, Answer, Study, User, sql
from crowd.models.packing import pack_floats, pack_integers
from crowd.studies import calibration, items, life_cycle

ANSWERS_PER_PERSON = 100
# The dead rows that a minute at full rate leaves, which is how often PostgreSQL looks whether to vacuum.
N_UNVACUUMED = 30_000
ANSWER_FIELDS = (
    *("condition", "annotator", "kind", "touched", "response_ms", "received_at", "trial"),
    *("query", "items", "response"),
)


def launch_study(n_items: int, **fields: Any) -> Study:
    return life_cycle.launch_study(study=draft_study(n_items, **fields))


def draft_study(n_items: int, **fields: Any) -> Study:
    owner = User.objects.get_or_create(username="benchmark")[0]
    with transaction.atomic():
        study = life_cycle.create_study(owner=owner, title="Simulated", **fields)
        for number in range(n_items):
            Image.new("RGB", (64, 64), (number % 256, number // 256 * 20, 99)).save(content := io.BytesIO(), "PNG")
            image = convert_image(io.BytesIO(content.getvalue()), content.tell())
            items.add_item(study=study, name=f"{number}.png", prepared=image)
        calibration.set_calibration(study=study, known=[])
    return study


def answer_every_query(study: Study, times: int) -> None:
    _write_answers(study, times)
    first_recent = min(study.queries.order_by("-id").values_list("id", flat=True)[:N_UNVACUUMED])
    study.queries.filter(id__lt=first_recent).update(quota_used=times)
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")
    study.queries.filter(quota_used=0).update(quota_used=times)


@transaction.atomic
def _write_answers(study: Study, times: int) -> None:
    rng = np.random.default_rng(0)
    positions = {item_id: rng.normal(size=2) for item_id in study.items.values_list("id", flat=True)}
    queries = np.array([(query.pk, *query.item_ids) for query in study.queries])
    target, left, right = (np.array([positions[item_id] for item_id in column]) for column in queries.T[1:])
    left, right = (1 + ((target - option) ** 2).sum(axis=1) for option in (left, right))
    condition, now, trial_ids = study.conditions.get(), sql.spell_time(timezone.now()), count(10**10)
    n_people = len(queries) // ANSWERS_PER_PERSON
    for number in range(times * n_people):
        if number % n_people == 0:
            order = rng.permutation(len(queries)).reshape(n_people, -1)
            sliders = rng.normal(10 * left / (left + right) - 5, 1.5).round().clip(-5, 5).astype(int)
        own = order[number % n_people]
        standing = {"status": "kept", "ending": "completed", "n_answers": len(own), "is_simulated": True}
        person = Annotator.objects.create(study=study, condition=condition, number=number + 1, **standing)
        responses = (
            study.procedure.control.read(slider, (), study.task_spec.options) for slider in sliders[own].tolist()
        )
        same = (condition.pk, person.pk, "ordinary", True, 3_000, now)
        rows = [
            (*same, next(trial_ids), query, pack_integers(shown), pack_floats(response.to_numbers()))
            for (query, *shown), response in zip(queries[own].tolist(), responses, strict=True)
        ]
        sql.insert(Answer, ANSWER_FIELDS, rows)
    Study.objects.filter(pk=study.pk).update(revision=F("revision") + 1)
