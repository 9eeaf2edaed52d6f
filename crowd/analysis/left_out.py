"""The usable answers that a fit did not use, so that its counts add up to the study's."""

from django.db.models import Sum

from crowd.analysis.parameters import name_map_method
from crowd.analysis.tallies import read_current_counts
from crowd.models import Annotator, Run, Study
from crowd.models.answers import Kind
from crowd.models.packing import pack_floats
from tercet.methods import METHODS
from tercet.tasks.pick import Pick
from tercet.wording import count


def describe_left_out(run: Run) -> str:
    """Such as "448 answers to queries that ended in a tie". Empty if the answers have changed since the run."""
    if run.is_out_of_date or not (n_left_out := _count_left_out(run)):
        return ""
    # An answer may have arrived during the count.
    if not Study.objects.filter(pk=run.study_id, revision=run.study.revision).exists():
        return ""
    answers, method = count(n_left_out, "answer"), run.fit_method or METHODS[name_map_method(run.study)]
    if method.needs_confidence:
        return f"{answers} without a confidence"
    if run.reads_single_answers:
        return count(n_left_out, "tied answer")
    # Where some answers to a query have a confidence, only those are combined.
    if run.study.has_confidence and _has_plain_choices(run.study):
        return f"{answers} without a confidence, or to queries that ended in a tie"
    return f"{answers} to queries that ended in a tie"


def _has_plain_choices(study: Study) -> bool:
    plain = [pack_floats(Pick(position).to_numbers()) for position in study.task_spec.options]
    return study.answers.filter(response__in=plain).exists()


def _count_left_out(run: Run) -> int:
    counts = read_current_counts(run.study)
    if counts.n_judgements == counts.n_answers:
        by_name = {condition["name"]: condition["n_usable"] for condition in counts.conditions}
        n_usable = by_name[run.condition.name] if run.condition and len(by_name) > 1 else counts.n_usable
        return n_usable - run.summary["n_answers"]
    # The weights count judgements.
    n_usable = counts.n_usable_judgements
    if run.condition and len(counts.conditions) > 1:
        usable = run.condition.answers.filter(annotator__status=Annotator.Status.KEPT, kind=Kind.ORDINARY)
        n_usable = round(usable.aggregate(n=Sum("weight", default=0))["n"])
    # Version 0.1.0 did not store the number.
    return n_usable - run.summary.get("n_judgements", n_usable)
