"""The files that `tercet fit` writes."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

import embedding
from crowd.analysis.methods import METHODS
from crowd.analysis.table_fits import TableFit
from tercet.figures import maps as figures
from tercet.files.csv_writing import write_csv
from tercet.files.result_tables import write_distances_csv, write_map_csv, write_preferences_csv

Files = dict[str, Iterable[bytes]]


def list_fit_files(fit: TableFit, annotator_names: list[str]) -> tuple[Files, dict[str, Any]]:
    """Return each file's content by name, and the whole report."""
    names, title, report = fit.data.items.tolist(), METHODS[fit.report["method"]].title, dict(fit.report)
    files: Files
    if hasattr(fit.model, "distances_"):
        distances = fit.model.distances_
        report["n_unknown_pairs"] = int(np.isnan(distances).sum()) // 2
        files = {
            "distances.csv": write_distances_csv(names, distances),
            "distances.png": [
                figures.draw_distances(figures.Marks(names), distances, figures.order_by_clusters(distances))
            ],
        }
    else:
        maps = fit.model.embeddings_ if hasattr(fit.model, "embeddings_") else fit.model.embedding_[None]
        report["n_groups"] = int(fit.model.groups_.max()) + 1
        titles = [f"{title}, map {number + 1}" for number in range(len(maps))] if len(maps) > 1 else [title]
        files = {
            "map.csv": write_map_csv(names, maps.tolist()),
            "map.png": [figures.draw_maps(figures.Marks(names), maps, titles)],
        }
        if len(maps) > 1:
            difficulty = embedding.multiview.query_difficulty(maps, fit.data.rows)
            report["difficulty"] = dict(sorted(Counter(difficulty.tolist()).items()))
            files |= _describe_several_maps(fit, maps, difficulty) | _describe_preferences(fit, maps, annotator_names)
        if hasattr(fit.model, "reliability_") and fit.data.annotators is not None:
            people = [annotator_names[index] for index in fit.model.annotators_]
            rows = zip(people, fit.model.reliability_.tolist(), fit.model.boldness_.tolist(), strict=True)
            files["annotators.csv"] = write_csv(["annotator", "reliability", "boldness"], rows, names=people)
    report["files"] = [*files, "report.json"]
    return files | {"report.json": [json.dumps(report, indent=2, ensure_ascii=False).encode()]}, report


def _describe_several_maps(fit: TableFit, maps: np.ndarray, difficulty: np.ndarray) -> Files:
    names = fit.data.items
    consistency = embedding.multiview.item_consistency(maps)
    items = ([names[index], float(consistency[index])] for index in consistency.argsort(kind="stable"))
    ratios = embedding.multiview.satisfiability_ratios(maps, fit.data.rows)
    header = ["target", "closer", "farther", "difficulty", *(f"ratio{number + 1}" for number in range(len(maps)))]
    queries = (
        [*names[row], str(label), *ratio.tolist()]
        for row, label, ratio in zip(fit.data.rows, difficulty, ratios, strict=True)
    )
    return {
        "consistency.csv": write_csv(["item", "consistency"], items, names=names),
        "difficulty.csv": write_csv(header, queries, names=names),
    }


def _describe_preferences(fit: TableFit, maps: np.ndarray, annotator_names: list[str]) -> Files:
    if fit.data.annotators is None:
        return {}
    if hasattr(fit.model, "preferences_"):
        preferences = fit.model.preferences_
    else:
        preferences = embedding.multiview.annotator_preferences(maps, fit.data.rows, fit.data.annotators)
    people = [annotator_names[index] for index in np.unique(fit.data.annotators)]
    return {"preferences.csv": write_preferences_csv(people, preferences)}
