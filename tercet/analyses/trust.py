"""Whether a map can be believed: does it predict, would more answers help, and how firmly is each item placed."""

from msgspec.structs import asdict, replace

from tercet.analyses.base import Analysis, Parameters
from tercet.analyses.fits import Estimate, FitParameters, check_enough_answers, describe_fit
from tercet.analyses.single_maps import SingleMap, add_regions, make_map
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.methods import METHODS, Method
from tercet.progress import Progress, divide_progress
from tercet.statistics.accuracy import Accuracy
from tercet.statistics.cross_validation import Agreement, CurvePoint, Gain, OnSharedQueries, cross_validate
from tercet.statistics.forecast import forecast_gain
from tercet.statistics.held_out import HeldOut
from tercet.statistics.shared_queries import SharedAccuracy, score_shared_queries, select_shared_answers
from tercet.statistics.sizes import SizeChoice, choose_dimensions
from tercet.wording import count

MIN_QUERIES = 50


class TrustParameters(Parameters, frozen=True, kw_only=True):
    dimensions: int = 2


class Trust(SingleMap, frozen=True, kw_only=True, tag="trust/1"):
    """A map with its regions and forecast, whose accuracy is cross-validated."""

    held_out: Accuracy
    # On the queries that several annotators answered: how far they agree, and how well the map does.
    people: Agreement | None
    on_shared_queries: OnSharedQueries | None
    curve: list[CurvePoint]
    gain: Gain
    dimensions: SizeChoice
    # On the queries that were set aside for everyone to answer.
    shared_queries: SharedAccuracy | None = None


class TrustAnalysis(Analysis[TrustParameters, Trust]):
    def check_study(self, answers: Answers, parameters: TrustParameters, *, expects_all_items: bool) -> None:
        method = _choose_method(answers)
        check_enough_answers(method, answers, parameters.dimensions, expects_all_items=expects_all_items)

    def run(self, answers: Answers, parameters: TrustParameters, seed: int, progress: Progress) -> Trust:
        self.check_study(answers, parameters, expects_all_items=False)
        method, ordered = _choose_method(answers), answers.standardise()
        usable = method.select_usable(ordered)
        n_queries = usable.select(usable.is_fair_test).count_queries()
        if n_queries < MIN_QUERIES:
            queries = count(n_queries, "different query", "different queries")
            raise Refusal(
                f"There are too few answers to test a map: {queries}, of {MIN_QUERIES} needed. "
                "Collect more, and run this again."
            )
        costs = [15, 40, 1, 35, 6, 1]
        validating, choosing, fitting, resampling, forecasting, sharing = divide_progress(progress, costs)
        of_map = FitParameters(dimensions=parameters.dimensions)
        complete = of_map.translate(method, seed)

        validation = cross_validate(method, usable, complete, seed, validating)
        dimensions = choose_dimensions(ordered, seed, choosing)
        estimate = Estimate(method.fit_quietly(usable, complete, fitting), complete, answers, ordered, usable)
        fit = describe_fit(method, estimate, of_map, seed, HeldOut(validation.held_out, validation.ceiling))
        result = add_regions(make_map(fit, estimate), method, estimate, resampling)
        result = replace(result, forecast=forecast_gain(method, usable, complete, seed, forecasting))
        shared = select_shared_answers(ordered)
        return Trust(
            **asdict(result) | asdict(validation),
            dimensions=dimensions,
            shared_queries=score_shared_queries(method, ordered, shared, complete, sharing) if shared else None,
        )


def _choose_method(answers: Answers) -> Method:
    return METHODS["tspte" if answers.has_confidence else "tste"]


TRUST = TrustAnalysis(
    name="trust",
    title="Trust",
    defaults=TrustParameters(),
    result_type=Trust,
    is_standard=True,
    is_slow=True,
    reads_shared_queries=True,
)
