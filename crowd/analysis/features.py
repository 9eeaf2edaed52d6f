"""The features of a study's items. Items cannot change after launch, so a worker computes each one's only once."""

import numpy as np
from django.conf import settings
from django.db.models import Exists, OuterRef

from crowd.errors import Refusal
from crowd.models import ItemFeatures, Run, Study
from crowd.studies.items import list_items
from crowd.studies.locking import lock_study
from tercet.features.networks import name_model
from tercet.item_features import Features
from tercet.progress import Progress
from tercet.wording import count


def find_feature_obstacle(study: Study) -> str:
    if not study.medium_spec.network:
        return f"There are no built-in features for {study.noun}s."
    if n_lacking := study.items.filter(pixel_hash="").count():
        source = f"{study.medium_spec.noun}s"
        return f"Features are computed from {source}, and this study has {count(n_lacking, 'item')} without one."
    return ""


def find_feature_run(study: Study) -> Run | None:
    return study.runs.filter(method=Run.FEATURES).order_by("-id").first()


def queue_feature_runs() -> None:
    """A run that failed stays, with its message, until it is repeated or the study stops using features."""
    runs = Run.objects.filter(method=Run.FEATURES)
    if (unwanted := runs.filter(study__uses_features=False)).exists():
        unwanted.delete()
    lacking = Study.objects.filter(uses_features=True, feature_model="").exclude(state=Study.State.DRAFT)
    for study_id in lacking.filter(~Exists(runs.filter(study=OuterRef("pk")))).values_list("id", flat=True):
        with lock_study(study_id) as study:
            if not find_feature_run(study):
                study.runs.create(method=Run.FEATURES, is_automatic=True, parameters={}, seed=0, revision=0)


def complete_features(study: Study, progress: Progress) -> None:
    """Each item's are stored at once, so a run that is cut short loses nothing."""
    if study.feature_model:
        return
    if obstacle := find_feature_obstacle(study):
        raise Refusal(obstacle)
    network = settings.FEATURE_MODELS.get(study.medium) or study.medium_spec.network
    model = name_model(network)
    ItemFeatures.objects.filter(item__study=study).exclude(model=model).delete()
    lacking, n_items = list(study.items.filter(features=None)), study.items.count()
    progress(1 - len(lacking) / n_items)
    rows = zip(lacking, study.medium_spec.compute_features(network, lacking), strict=True)
    for n_done, (item, row) in enumerate(rows, start=n_items - len(lacking) + 1):
        content = row.astype("<f8").tobytes()
        ItemFeatures.objects.bulk_create([ItemFeatures(item=item, model=model, content=content)], ignore_conflicts=True)
        progress(n_done / n_items)
    Study.objects.filter(pk=study.pk).update(feature_model=model)
    study.feature_model = model


def load_features(study: Study, *, by_name: bool = False) -> Features:
    """In the order of a snapshot's items."""
    items, stored = list_items(study), ItemFeatures.objects.filter(item__study=study)
    contents = dict(stored.values_list("item", "content"))
    values = np.array([np.frombuffer(contents[item.pk], "<f8") for item in items])
    return Features(np.array([item.name if by_name else item.pk for item in items]), values, model=study.feature_model)
