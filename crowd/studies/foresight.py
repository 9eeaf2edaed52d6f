"""The queries that a draft's launch would store. They follow from its seed, so nothing has to be written."""

import numpy as np

from crowd.errors import WrongState
from crowd.models import Study
from crowd.studies import design
from crowd.studies.query_lists import read_rows, select_shared_list


def find_obstacle(study: Study) -> str:
    """Say why a draft has no queries to foresee, if it has none."""
    if study.items.count() < study.task_spec.least_items:
        return f"The study has no queries yet. Upload at least {study.task_spec.least_items} {study.noun}s first."
    return design.find_design_fault(study, design.plan_design(study).n_queries)


def foresee_queries(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """The ordinary and the shared ones, as rows of item ids. Automatic calibration repeats an item, so takes none."""
    if obstacle := find_obstacle(study):
        raise WrongState(obstacle)
    rows, drawn = design.draw_design(study)
    return rows, np.concatenate([read_rows(select_shared_list(study), study.task_spec), drawn])
