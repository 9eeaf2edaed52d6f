"""An open study with simulated answers, made through the same rules as a real one."""

import io

import numpy as np
from django.conf import settings
from django.db import transaction

from crowd.demo.annotators import Person, take_part
from crowd.demo.drawings import draw_all
from crowd.media.image import convert_image
from crowd.models import Study, User
from crowd.studies import items, life_cycle

N_CAREFUL = 30
N_GUESSERS = 4


def add_demo() -> Study | None:
    """Return the demo, unless this site had one and it was deleted."""
    demo, marker = Study.objects.filter(is_demo=True).first(), settings.DATA_DIR / "demo-added"
    # Only someone with an account can have deleted it, so a site without any has a new database.
    if not demo and not (marker.exists() and User.objects.exists()):
        demo = _create_demo()
    marker.touch()
    return demo


@transaction.atomic
def _create_demo() -> Study:
    study = life_cycle.create_study(
        owner=None,
        title="Demo: shapes and colours",
        slug="" if Study.objects.filter(slug="demo").exists() else "demo",
        n_queries=450,
        trials_per_annotator=30,
        is_demo=True,
    )
    positions = {}
    for drawing in draw_all():
        image = convert_image(io.BytesIO(drawing.png), len(drawing.png))
        positions[items.add_item(study=study, name=drawing.name, prepared=image).pk] = np.array(drawing.position)
    study = life_cycle.launch_study(study=study)
    rng = np.random.default_rng(0)
    for guesses in rng.permutation([False] * N_CAREFUL + [True] * N_GUESSERS):
        take_part(study, [Person(lambda _: positions, guesses)], rng)
    return study
