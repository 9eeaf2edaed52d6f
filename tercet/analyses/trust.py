"""Whether a map can be believed: does it predict, would more answers help, and how firmly is each item placed."""

from math import ceil

from msgspec.structs import asdict, replace

from tercet.analyses.base import Analysis, Parameters
from tercet.analyses.fits import Estimate, FitParameters, check_enough_answers, describe_fit, sample_maps
from tercet.analyses.single_maps import SingleMap, add_regions, make_map
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.methods import METHODS
from tercet.progress import Progress, divide_progress
from tercet.statistics.accuracy import Accuracy
from tercet.statistics.cross_validation import N_FOLDS, Agreement, CurvePoint, Gain, OnSharedQueries, cross_validate
from tercet.statistics.forecast import forecast_gain
from tercet.statistics.held_out import HeldOut
from tercet.statistics.shared_queries import SharedAccuracy, score_shared_queries, select_shared_answers
from tercet.statistics.sizes import SizeChoice, read_dimensions
from tercet.wording import count

METHOD = METHODS["auto"]
MIN_QUERIES = 50
# However much each says, the smallest fit of the learning curve needs one.
MIN_SCREENS = 10


class TrustParameters(Parameters, frozen=True, kw_only=True):
    # None tests the map in as many as the answers support.
    dimensions: int | None = None


class Trust(SingleMap, frozen=True, kw_only=True, tag="trust/1"):
    """A map with its regions and forecast, whose accuracy is cross-validated."""

    held_out: Accuracy
    # On the queries that several annotators answered: how far they agree, and how well the map does.
    people: Agreement | None
    on_shared_queries: OnSharedQueries | None
    curve: list[CurvePoint]
    gain: Gain
    n_tested_folds: int = N_FOLDS
    dimensions: SizeChoice
    # On the queries that were set aside for everyone to answer.
    shared_queries: SharedAccuracy | None = None

    @property
    def n_axes(self) -> int:
        return super().n_axes or self.points.shape[1]


class TrustAnalysis(Analysis[TrustParameters, Trust]):
    def check_study(self, answers: Answers, parameters: TrustParameters, *, expects_all_items: bool) -> None:
        check_enough_answers(METHOD, answers, parameters.dimensions or 1, expects_all_items=expects_all_items)

    def run(self, answers: Answers, parameters: TrustParameters, seed: int, progress: Progress) -> Trust:
        self.check_study(answers, parameters, expects_all_items=False)
        usable = answers.standardise()
        _check_enough_queries(usable)
        shared = select_shared_answers(usable)
        costs = [2.5, 1, 1 if parameters.dimensions else 0, 0.4 if shared else 0]
        validating, fitting, choosing, sharing = divide_progress(progress, costs)
        of_map = FitParameters(dimensions=parameters.dimensions)
        complete = of_map.translate(METHOD, seed)

        validation = cross_validate(METHOD, usable, complete, seed, validating)
        model = METHOD.fit_quietly(usable, complete, fitting)
        # A map with a given number of dimensions cannot show that the answers support more.
        unlimited = sample_maps(usable, None, seed, choosing) if parameters.dimensions else model
        on_shared = score_shared_queries(METHOD, usable, shared, METHOD.quicken(complete), sharing) if shared else None

        estimate = Estimate(model, complete, answers, usable, usable)
        fit = describe_fit(METHOD, estimate, of_map, seed, HeldOut(validation.held_out, validation.ceiling))
        result = add_regions(make_map(fit, estimate), model.draws_, model.samples_annotators_)
        result = replace(result, forecast=forecast_gain(model, usable, validation.held_out, seed))
        progress(1)
        return Trust(
            **asdict(result) | asdict(validation),
            dimensions=read_dimensions(unlimited, usable),
            shared_queries=on_shared,
        )


def _check_enough_queries(answers: Answers) -> None:
    n_queries = answers.select(answers.is_fair_test).count_queries()
    needed = max(MIN_SCREENS, ceil(MIN_QUERIES / answers.task.worth))
    if n_queries < needed:
        queries = count(n_queries, "different query", "different queries")
        raise Refusal(
            f"There are too few answers to test a map: {queries}, of {needed} needed. Collect more, and run this again."
        )


TRUST = TrustAnalysis(
    name="trust",
    title="Trust",
    defaults=TrustParameters(),
    result_type=Trust,
    is_standard=True,
    is_slow=True,
    reads_shared_queries=True,
)
