"""Fits that give a map for each attribute that people compared by."""

import msgspec
import numpy as np
from msgspec.structs import asdict, replace

import embedding
from tercet.analyses.base import AnnotatorArray, Array
from tercet.analyses.fits import Estimate, Fit, FitAnalysis, MapsFit, count_groups
from tercet.methods.several_maps import SeveralMapsMethod
from tercet.progress import Progress
from tercet.statistics.difficulty import Difficulty, HardQuery, count_difficulties, find_hardest_queries

N_EXAMPLES = 8


class RatedItem(msgspec.Struct, frozen=True, kw_only=True):
    item: int | str
    consistency: float


class SeveralMaps(MapsFit, frozen=True, kw_only=True, tag="several-maps/1"):
    n_maps: int
    # The further dimensions did not help to predict the answers, and are 0.
    n_used_dimensions: int

    # The rest needs at least two maps.
    # For each item, how alike its neighbours are across the maps.
    consistency: Array | None = None
    most_ambiguous: list[RatedItem] = []
    least_ambiguous: list[RatedItem] = []
    difficulty: Difficulty | None = None
    # What `difficulty` counts.
    difficulty_unit: str = "answers"
    hardest: list[HardQuery] = []
    # Each annotator's share for each map, or NaN if their answers do not tell the maps apart.
    preferences: AnnotatorArray | None = None
    answer_counts: AnnotatorArray | None = None


class SeveralMapsAnalysis(FitAnalysis[SeveralMaps]):
    method: SeveralMapsMethod

    def _conclude(self, fit: Fit, estimate: Estimate, progress: Progress) -> SeveralMaps:
        maps, answers = estimate.model.embeddings_, estimate.usable
        result = SeveralMaps(
            **asdict(fit),
            maps=Array(maps),
            n_groups=count_groups(estimate),
            n_maps=len(maps),
            n_used_dimensions=int(maps.any(axis=(0, 1)).sum()),
        )
        if len(maps) == 1:
            return result

        consistency, items = embedding.multiview.item_consistency(maps), answers.items.tolist()
        order = consistency.argsort(kind="stable")
        ranked = [RatedItem(item=items[index], consistency=float(consistency[index])) for index in order]
        n_shown = min(N_EXAMPLES, len(ranked) // 2)
        result = replace(
            result,
            consistency=Array(consistency),
            most_ambiguous=ranked[:n_shown],
            least_ambiguous=ranked[::-1][:n_shown],
            difficulty=count_difficulties(maps, answers),
            hardest=find_hardest_queries(maps, answers, N_EXAMPLES),
        )
        if answers.annotators is None:
            return result

        annotators, answer_counts = np.unique(answers.annotators, return_counts=True)
        return replace(
            result,
            annotators=AnnotatorArray(annotators),
            preferences=AnnotatorArray(self.method.estimate_preferences(estimate.model, answers)),
            answer_counts=AnnotatorArray(answer_counts),
        )
