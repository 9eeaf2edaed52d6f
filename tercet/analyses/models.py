"""Models against people. All models are scored on the same answers."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from tercet.analyses.base import Analysis, AnalysisResult, Array, Parameters
from tercet.answers import Answers
from tercet.errors import Refusal
from tercet.item_models import SQUARE, AnsweringModel, ItemModel, Model, locate_names
from tercet.judgements import Judgements
from tercet.progress import Progress
from tercet.statistics.ceiling import estimate_ceiling
from tercet.statistics.model_answers import measure_coverage
from tercet.statistics.models import AnswerCount, Difference, ModelScore, PairCount, Scoreboard, score_models
from tercet.wording import list_some, spell_number


class ModelChoice(msgspec.Struct, frozen=True):
    # A key of the answers' `item_models`.
    name: str
    # How its features are compared. A square table and a model's answers have no need of one.
    similarity: str


class ModelParameters(Parameters, frozen=True, kw_only=True):
    # By default, every model, each compared as it was read.
    models: list[ModelChoice] | None = None


class TestedAnswers(AnswerCount, frozen=True, kw_only=True):
    """The answers that were scored, and how many were left out for each reason."""

    n_adaptive: int
    n_without_items: int
    n_ties: int
    # To queries that a model which is given by its answers did not answer.
    n_unanswered: int = 0
    is_random_only: bool


class ModelsResult(AnalysisResult, frozen=True, kw_only=True, tag="models/1"):
    """Models are matched to items by name, so the items here are names even in a study."""

    task: str
    items: Array
    # The keys of `models`, in the order in which they were given.
    model_names: list[str]
    models: dict[str, ModelScore]
    # Of the models that a study stores, so that it can tell when one has been replaced.
    checksums: dict[str, str]
    differences: list[Difference]
    chance: float
    tested: TestedAnswers
    # Its lower and upper end.
    ceiling: list[float] | None
    ceiling_answers: AnswerCount | None
    pairs: PairCount
    has_annotators: bool
    n_conditions: int
    # If a model's answers limit what all are scored on: the other models on the answers that they have without it.
    on_all_answers: Scoreboard | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelAnalysis(Analysis[ModelParameters, ModelsResult]):
    def run(self, answers: Answers, parameters: ModelParameters, seed: int, progress: Progress) -> ModelsResult:
        """`comparing.models.attach_models` prepares the answers."""
        models = dict(answers.item_models)
        if parameters.models:
            models = {choice.name: _apply_similarity(models[choice.name], choice) for choice in parameters.models}
        of_items = {name: model for name, model in models.items() if isinstance(model, ItemModel)}
        fair = _select_fair(answers)
        coverage = {
            name: measure_coverage(answers, model, name)
            for name, model in models.items()
            if isinstance(model, AnsweringModel)
        }
        rows = {name: locate_names(model.items, fair.items) for name, model in models.items()}
        complete = _select_complete(fair, of_items, rows)

        # Only the items that are scored may decide how features are compared and standardised.
        scored_items = np.flatnonzero(np.bincount(complete.rows.ravel()))
        aligned = {name: model.select(rows[name][scored_items]) for name, model in of_items.items()}
        scores = score_models(complete.drop_unseen_items(), models | aligned, progress)
        n_decided = complete.select(complete.is_decided).total_judgements
        tested = TestedAnswers(
            **msgspec.structs.asdict(scores.tested),
            n_adaptive=answers.total_judgements - fair.total_judgements,
            n_without_items=fair.total_judgements - complete.total_judgements,
            n_ties=complete.total_judgements - n_decided,
            n_unanswered=n_decided - scores.tested.n_answers,
            is_random_only=fair.is_random is not None and bool(fair.is_random.all()),
        )
        return ModelsResult(
            task=answers.task.name,
            items=Array(answers.items),
            model_names=list(models),
            models={
                name: msgspec.structs.replace(
                    score, missing_items=fair.items[rows[name] < 0].tolist(), coverage=coverage.get(name)
                )
                for name, score in scores.models.items()
            },
            checksums={name: model.checksum for name, model in models.items() if model.checksum},
            differences=scores.differences,
            chance=answers.task.chance,
            tested=tested,
            ceiling=scores.ceiling,
            ceiling_answers=scores.ceiling_answers,
            pairs=scores.pairs,
            has_annotators=fair.annotators is not None,
            n_conditions=1 if fair.conditions is None else len(np.unique(fair.conditions)),
            on_all_answers=scores.on_all_answers,
        )


MODELS = ModelAnalysis(
    name="models",
    title="Model comparison",
    defaults=ModelParameters(),
    result_type=ModelsResult,
    fits_answers=False,
    is_slow=True,
    reads_shared_queries=True,
)


def find_ceiling(answers: Answers) -> list[float] | None:
    """The noise ceiling where there is no model to restrict the answers."""
    fair = _select_fair(answers)
    ceiling = estimate_ceiling(fair.select(fair.is_decided))
    return [ceiling.low, ceiling.high] if ceiling else None


def _apply_similarity(model: Model, choice: ModelChoice) -> Model:
    if isinstance(model, AnsweringModel) or model.similarity in SQUARE:
        return model
    return replace(model, similarity=choice.similarity)


def _select_fair(answers: Answers) -> Answers:
    """Adaptive queries are harder than random ones, so they count only if there are no others."""
    if answers.is_random is not None and answers.is_random.any():
        answers = answers.select(answers.is_random)
    if not answers.is_decided.any():
        raise Refusal("There is no answer that favours one option.")
    return answers.drop_unseen_items()


def _select_complete(answers: Answers, models: dict[str, ItemModel], rows: dict[str, np.ndarray]) -> Answers:
    """The answers on items, and on pairs of them, that every model has."""
    is_known = np.ones(len(answers.items), dtype=bool)
    for name in models:
        is_known &= rows[name] >= 0
    complete = answers.select(is_known[answers.rows].all(axis=1))
    for name, model in models.items():
        if answers.task.picks_one:
            complete = complete.select(model.has_pairs(rows[name][complete.rows]))
        else:
            judged = Judgements.of(complete)
            n_lacking = np.bincount(judged.answers, ~model.has_pairs(rows[name][judged.pairs]), len(complete))
            complete = complete.select(n_lacking == 0)
    if not complete.is_decided.any():
        lacking = "a pair in each" if is_known.all() else list_some(answers.items[~is_known].tolist())
        n_items = spell_number(answers.task.n_items)
        raise Refusal(f"No answer is on {n_items} items that every model has. Some model lacks {lacking}.")
    return complete
