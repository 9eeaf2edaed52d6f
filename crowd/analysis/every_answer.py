"""Everyone's answers with how they were given, as the annotator check reads them."""

import numpy as np

from crowd.analysis.triplets import ANSWERS_PER_PAGE, find_newest, list_columns, read_pages
from crowd.errors import Refusal
from crowd.models import Annotator, Answer, Query, Study
from crowd.models.answers import Kind, unpack_answers
from crowd.studies.items import list_items
from tercet.answers import Answers

FIELDS = (
    *("id", "items", "response", "weight", "annotator", "kind"),
    *("touched", "response_ms", "is_adaptive", "query__sampler"),
)


def load_every_answer(study: Study) -> Answers:
    """The ordinary answers of kept and excluded people, and the planned repeats. `kinds` tells the three apart."""
    task, item_ids = study.task_spec, np.array([item.pk for item in list_items(study)])
    by_id = item_ids.argsort()
    kept = list(study.annotators.filter(status=Annotator.Status.KEPT).values_list("id", flat=True))
    newest = find_newest(Answer.objects.all())
    pages, has_places = [], study.has_positions and not task.n_values
    for condition in study.conditions.all():
        stored = condition.answers.filter(kind__in=[Kind.ORDINARY, Kind.REPEAT]).values_list(*FIELDS)
        for page in read_pages(stored, newest, ANSWERS_PER_PAGE):
            columns = dict(zip(FIELDS, list_columns(page), strict=True))
            ids, responses = unpack_answers(task, columns["items"], columns["response"])
            shown = by_id[np.searchsorted(item_ids[by_id], ids)]
            rows, confidence = task.interpret(shown, responses)
            kinds = np.where(np.isin(columns["annotator"], kept), "ordinary", "excluded")
            kinds[np.array(columns["kind"]) == Kind.REPEAT] = "repeat"
            # An imported answer has no query, and says so itself.
            is_adaptive = np.array(columns["query__sampler"]) == Query.Sampler.ADAPTIVE
            is_adaptive |= np.array(columns["is_adaptive"], dtype=bool)
            pages.append(
                Answers(
                    task,
                    item_ids,
                    rows.astype(np.int32),
                    confidence,
                    weights=np.array(columns["weight"], dtype=float),
                    values=task.read_values(shown, responses),
                    annotators=np.array(columns["annotator"]),
                    is_random=~is_adaptive if study.has_adaptive_queries else None,
                    shown=(shown[:, :, None] == rows[:, None, :]).argmax(axis=2).astype(np.int8)
                    if has_places
                    else None,
                    response_ms=np.array(columns["response_ms"], dtype=float),
                    touched=np.array(columns["touched"], dtype=float),
                    conditions=np.full(len(page), condition.number),
                    kinds=kinds,
                )
            )
    if not pages:
        raise Refusal("Nobody has answered beyond calibration yet.")
    return pages[0].extend(pages[1:])
