"""A methods paragraph with the study's own numbers, for the researcher to edit."""

from collections.abc import Iterator
from importlib.metadata import version

from crowd.analysis.runs import find_latest_runs
from crowd.analysis.tallies import Counts
from crowd.models import Annotator, Run, Study

DESIGNS = {
    "balanced": "drawn at random with each image the target equally often (within one)",
    "tree": "forming a spanning tree over the pairs of images",
    "own": "chosen by the researchers",
}
METHOD_NAMES = {
    "mixture": "a mixture with preferences for each annotator",
    "mvte": "t-MVTE",
    "reliability": "an ordered logit model of the slider with a reliability and a boldness for each annotator",
}


def write_methods(study: Study, counts: Counts) -> str:
    runs = find_latest_runs(study, status=Run.Status.DONE)
    sentences = [*(_describe_import if study.is_imported else _describe_collection)(study, counts)]
    sentences += [sentence for run in runs if run.revision == study.revision for sentence in _describe_run(run)]
    if stale := [run.get_method_display() for run in runs if run.revision != study.revision]:
        sentences.append(f"[Out of date, so not described here: {', '.join(stale)}. Run the analyses again.]")
    return " ".join([*sentences, f"We used Tercet {version('tercet')}."])


def _describe_import(study: Study, counts: Counts) -> Iterator[str]:
    n_people = study.annotators.exclude(external_id="").count()
    yield (
        f"We analysed {counts.n_answers:,} existing triplet judgements of {study.items.count():,} items"
        + (f" by {n_people:,} annotators." if n_people > 1 else ".")
    )
    if n_excluded := counts.annotators["excluded"]:
        yield f"We excluded {n_excluded:,} of the annotators, which left {counts.n_usable:,} judgements."
    rule = "the median of their signed confidences" if study.has_confidence else "majority"
    yield f"Repeated judgements of a query were combined by {rule}{', counting their weights' * study.has_weights}."


def _describe_collection(study: Study, counts: Counts) -> Iterator[str]:
    yield (
        f"Participants saw a target and two options from {study.items.count():,} images, under the question "
        f"“{study.question}” They answered on an 11-step slider that gave both their choice and their confidence, "
        "with the centre for “can't tell”. The options' sides were random."
    )
    yield from _describe_design(study, counts)
    if study.n_calibration:
        yield (
            f"Each person first got {study.n_calibration} calibration queries, and was excluded for not finishing "
            f"them or for more than {study.max_calibration_errors} wrong."
        )
    yield from _describe_procedure(study)
    overrides = {name: study.annotators.filter(override=name).count() for name in Annotator.Override.values}
    if any(overrides.values()):
        yield f"On review we excluded {overrides['exclude']:,} and kept {overrides['keep']:,}, whatever the rule said."
    full = "" if study.is_adaptive else f", and {counts.n_full_queries:,} queries got their full number"
    yield (
        f"Of {counts.flow['consented']:,} people who consented, {counts.annotators['kept']:,} were kept; they gave "
        f"{counts.n_usable:,} answers{full}."
    )
    if n_simulated := study.annotators.filter(is_simulated=True).count():
        yield f"{n_simulated:,} of those who consented were simulated, not real people."
    if study.is_adaptive:
        yield "Slider positions were read as a confidence from 0.5 to 1."
    else:
        yield "Each query's signed slider positions were combined by their median, read as a confidence from 0.5 to 1."


def _describe_design(study: Study, counts: Counts) -> Iterator[str]:
    most = f"at most {study.trials_per_annotator:,} from one person"
    if study.is_adaptive:
        yield (
            f"We planned {study.n_queries:,} distinct queries with one answer each, and {most}. Queries were chosen "
            "during the study by their expected reduction of the error of a 2-dimensional t-SPTE map; "
            f"{counts.n_usable - counts.n_adaptive:,} of the answers were to queries drawn at random instead, and "
            "accuracy was tested only on those."
        )
    else:
        yield (
            f"The design had {study.n_queries:,} distinct queries, {DESIGNS[study.design]}; we sought "
            f"{study.answers_per_query:,} answers to each, and {most}."
        )
    if study.closed_because:
        yield f"The study closed automatically, because {study.closed_because}."


def _describe_procedure(study: Study) -> Iterator[str]:
    if study.n_calibration and study.screens_out:
        yield "Those who failed calibration did not go on."
    if study.has_practice:
        yield "Three practice trials with feedback taught the slider."
    if study.comprehension_question:
        yield "A question on the instructions had to be answered rightly within two tries."
    if study.n_attention_checks:
        yield (
            f"Sessions held up to {study.n_attention_checks} attention checks with explicit instructions; "
            f"failing more than {study.max_attention_errors} ended the session and excluded the person."
        )
    if study.n_repeats:
        yield f"Up to {study.n_repeats} of each person's trials were repeated, only to measure consistency."
    if study.panel not in ("", Study.Panel.OTHER):
        yield f"Participants were recruited through {study.get_panel_display()}."
    if study.approval_number:
        yield f"The study had ethics approval ({study.approval_number})."
    if n_withdrawn := study.annotators.exclude(withdrawn_at=None).count():
        yield f"The answers of {n_withdrawn:,} who withdrew were deleted."


def _describe_run(run: Run) -> Iterator[str]:
    summary, dimensions = run.summary, run.parameters.get("dimensions")
    if run.method == Run.Method.ANNOTATORS:
        return
    score = summary["held_out"]
    accuracy = (
        score and f"{score['accuracy']:.1%} (95% interval {score['interval'][0]:.1%} to {score['interval'][1]:.1%})"
    )
    if run.method == Run.Method.TRUST:
        people = summary["people"] and f", and two people agreed in {summary['people']['agreement']:.1%} of cases"
        yield (
            f"In five-fold cross-validation by query, a {dimensions}-dimensional {summary['map_method']} map predicted "
            f"{accuracy} of single answers; chance is 50%{people or ''}."
        )
        choice = summary["dimensions"]
        yield f"Held-out likelihood favoured a dimensionality of {choice['best']}, of 1 to {choice['candidates'][-1]}."
        return
    if run.method == Run.Method.DISTANCES:
        how = (
            "least squares over all answers"
            if run.parameters["estimator"] == "robust"
            else "a spanning tree of the medians"
        )
        what = f"We estimated the distances of {summary['n_known_pairs']:,} of {summary['n_pairs']:,} pairs by {how}"
    else:
        n_maps = summary.get("n_maps", 1)
        maps = f"a {dimensions}-dimensional map" if n_maps == 1 else f"{n_maps} maps of {dimensions} dimensions"
        chosen = ", the number of maps chosen by held-out likelihood," if summary.get("evidence") else ""
        name = METHOD_NAMES.get(run.method, run.get_method_display())
        rows = "cleaned triplets" if run.parameters.get("answers") == "medians" else "single answers"
        what = f"We fitted {maps}{chosen} to {summary['n_triplets']:,} {rows} with {name} (seed {run.seed})"
    tested = "held-out random queries" if run.study.is_adaptive else "a held-out fifth of the queries"
    yield what + (f"; accuracy on {tested} was {accuracy}." if score else ".")
