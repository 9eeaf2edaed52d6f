"""The features of a study's items: those of its table if it has one, and otherwise the built-in ones.

Items cannot change after launch, so a worker computes each one's built-in features only once.
"""

from dataclasses import replace

import numpy as np
from django.conf import settings
from django.db.models import Exists, OuterRef, Q

from crowd.errors import Refusal
from crowd.models import ItemFeatures, NewItem, Run, Study
from crowd.studies.feature_tables import read_table_features
from crowd.studies.items import list_items
from crowd.studies.locking import lock_study
from tercet.features import networks
from tercet.item_features import Features
from tercet.progress import Progress
from tercet.wording import count

NO_NETWORK = "This server has no pretrained network for built-in features. Whoever runs it can add one."


def find_feature_obstacle(study: Study) -> str:
    """Why its items can have no built-in features, on any server."""
    if not study.medium_spec.network:
        return f"There are no built-in features for {study.noun}s."
    if n_lacking := study.items.filter(pixel_hash="").count():
        source = f"{study.medium_spec.noun}s"
        return f"Features are computed from {source}, and this study has {count(n_lacking, 'item')} without one."
    return ""


def offers_built_in_features(study: Study) -> bool:
    return not find_feature_obstacle(study) and (bool(study.feature_model) or networks.is_installed())


def find_feature_run(study: Study) -> Run | None:
    return study.runs.filter(method=Run.FEATURES).order_by("-id").first()


def queue_feature_runs() -> None:
    """A run that failed stays, with its message, until it is repeated or is no longer needed."""
    runs = Run.objects.filter(method=Run.FEATURES)
    waiting = NewItem.objects.filter(features=None).values("study")
    is_unwanted = Q(study__uses_features=False) & ~Q(study__in=waiting)
    if (spent := runs.filter(is_unwanted | Q(status=Run.Status.DONE, study__in=waiting))).exists():
        spent.delete()
    # A table needs no computing, but its run chooses an adaptive study's first queries.
    has_work = Q(feature_table=None, feature_model="") | Q(feature_table__isnull=False, has_adaptive_queries=True)
    lacking = Study.objects.filter(Q(has_work, uses_features=True) | Q(pk__in=waiting)).exclude(state=Study.State.DRAFT)
    for study_id in lacking.filter(~Exists(runs.filter(study=OuterRef("pk")))).values_list("id", flat=True):
        with lock_study(study_id) as study:
            if not find_feature_run(study):
                study.runs.create(method=Run.FEATURES, is_automatic=True, parameters={}, seed=0, revision=0)


def choose_network(study: Study) -> str:
    """The name or folder to load. A study keeps the network that first gave all its items their features."""
    if not networks.is_installed():
        raise Refusal(NO_NETWORK)
    usual = study.medium_spec.network
    for network in (settings.FEATURE_MODELS.get(study.medium) or usual, usual):
        if study.feature_model in ("", networks.name_model(network)):
            return network
    raise Refusal(f"This study's features are from {study.feature_model}, which this server no longer uses.")


def complete_features(study: Study, progress: Progress) -> None:
    """Compute the built-in ones. Each item's are stored at once, so a run that is cut short loses nothing."""
    if study.feature_model:
        return
    if obstacle := find_feature_obstacle(study):
        raise Refusal(obstacle)
    network = choose_network(study)
    model = networks.name_model(network)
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


def load_built_in_features(study: Study, progress: Progress) -> Features:
    """By name, in the order of a snapshot's items. Any that are missing are computed first."""
    complete_features(study, progress)
    items, stored = list_items(study), ItemFeatures.objects.filter(item__study=study)
    contents = dict(stored.values_list("item", "content"))
    values = np.array([np.frombuffer(contents[item.pk], "<f8") for item in items])
    return Features(np.array([item.name for item in items]), values, model=study.feature_model)


def load_features(study: Study, progress: Progress, *, by_name: bool = False) -> Features:
    """Those that its fits use, in the order of a snapshot's items."""
    items = list_items(study)
    features = read_table_features(study, [item.name for item in items]) or load_built_in_features(study, progress)
    return features if by_name else replace(features, items=np.array([item.pk for item in items]))
