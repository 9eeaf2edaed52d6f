"""The usable answers that a fit did not use, so that its counts add up to the study's."""

from django.db.models import Sum

from crowd.analysis.tallies import read_current_counts
from crowd.models import Annotator, Run, Study
from crowd.models.answers import Kind
from crowd.models.packing import pack_floats
from tercet.analyses.fits import Fit
from tercet.reports.base import LeftOut
from tercet.tasks.pick import Pick


def find_left_out(run: Run) -> LeftOut:
    """None are if the answers have changed since the run, because then they cannot be counted."""
    fit, study = run.result, run.study
    if run.has_other_answers or not isinstance(fit, Fit):
        return LeftOut()
    n_left_out = _count_left_out(run, fit)
    # An answer may have arrived during the count.
    if not n_left_out or not Study.objects.filter(pk=study.pk, revision=study.revision).exists():
        return LeftOut()
    if not fit.is_combined:
        return LeftOut(n_left_out)
    may_lack_confidence = study.has_confidence and _has_plain_choices(study)
    return LeftOut(n_left_out, may_lack_confidence)


def _has_plain_choices(study: Study) -> bool:
    plain = [pack_floats(Pick(position).to_numbers()) for position in study.task_spec.options]
    return study.answers.filter(response__in=plain).exists()


def _count_left_out(run: Run, fit: Fit) -> int:
    counts = read_current_counts(run.study)
    if counts.n_judgements == counts.n_answers:
        by_name = {condition["name"]: condition["n_usable"] for condition in counts.conditions}
        n_usable = by_name[run.condition.name] if run.condition and len(by_name) > 1 else counts.n_usable
        return n_usable - fit.n_answers
    # The weights count judgements.
    n_usable = counts.n_usable_judgements
    if run.condition and len(counts.conditions) > 1:
        usable = run.condition.answers.filter(annotator__status=Annotator.Status.KEPT, kind=Kind.ORDINARY)
        n_usable = round(usable.aggregate(n=Sum("weight", default=0))["n"])
    # A fit that counted only rows cannot be set against judgements.
    return n_usable - fit.n_judgements if fit.n_judgements != fit.n_answers else 0
