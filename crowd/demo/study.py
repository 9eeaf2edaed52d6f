"""An open study with simulated answers, made through the same rules as a real one."""

import io

import numpy as np
from django.conf import settings
from django.db import transaction

from crowd.collection.joining import Application
from crowd.collection.requests import serve
from crowd.collection.sessions import Visit
from crowd.demo.drawings import draw_all
from crowd.media.image import convert_image
from crowd.models import Study, User
from crowd.studies import items, life_cycle

N_CAREFUL = 30
N_GUESSERS = 4
SLIDER_NOISE = 1.0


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
        session = serve(study.slug, Application(is_simulated=True)).session
        while session.trials:
            answers = []
            for trial in session.reserved:
                target, *options = (positions[item_id] for item_id in trial.items)
                answers.append(_simulate_answer(trial.id, target, options, guesses, rng))
            session = serve(study.slug, Visit(session.annotator.token_hash, answers))
    return study


def _simulate_answer(
    trial_id: int, target: np.ndarray, options: list[np.ndarray], guesses: bool, rng: np.random.Generator
) -> dict[str, float]:
    """From the positions of the target, and of the left and the right option."""
    left, right = (1 + ((target - option) ** 2).sum() for option in options)
    leaning = rng.uniform(-5.5, 5.5) if guesses else rng.normal(10 * left / (left + right) - 5, SLIDER_NOISE)
    response_ms = float(rng.lognormal(np.log(600 if guesses else 3_500), 0.3))
    return {
        "trial": trial_id,
        "slider": int(np.clip(round(leaning), -5, 5)),
        "touched": True,
        "response_ms": response_ms,
    }
