"""Results that were fitted separately, in words, tables and figures."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tercet.analyses.separate_fits import MLDS, Individuals, SeparateFits, explain_failure
from tercet.figures.formats import FIRST_AXES, check_axes
from tercet.files.result_tables import ResultTable, number_titles
from tercet.methods import METHODS
from tercet.reports.base import Part
from tercet.reports.comparisons import ComparisonReport
from tercet.reports.findings import Finding, tabulate_rows
from tercet.reports.references import FIRTH_PAPER, MLDS_PAPER
from tercet.reports.retest import describe_retest, state_retest
from tercet.reports.statements import Statement
from tercet.statistics.separate_fits import Cell, Status
from tercet.tasks import TASKS, Task
from tercet.wording import count, join_words, list_some

if TYPE_CHECKING:
    from tercet.figures.marks import Marks
    from tercet.figures.plots import Plot

MAX_LARGE_MAPS, MAX_SMALL_MAPS = 6, 29
# For each item and dimension. A map of fewer is mostly noise.
AMPLE_TRIPLETS = 5
REASONS = {Status.TOO_FEW: "too few answers", Status.GUESSING: "answers no better than guesses, or reversed"}
OF_MAPS = ("accuracy", "correlation")
OF_SCALES = ("sigma", "sigma_low", "sigma_high", "lapse", "is_separated")


class SeparateReport(ComparisonReport[SeparateFits]):
    """Only its cautions, tables and named figures say who is who, since its sentences go into shared reports."""

    @cached_property
    def part(self) -> Part:
        result = self.result
        findings = [self._describe_fits()]
        if self.cells:
            findings.insert(0, self._describe_scales() if self.is_scale else self._describe_maps())
        if result.retest and result.retest.values["n_queries"].any():
            findings.insert(
                len(findings) - 1,
                describe_retest(
                    result.retest.values,
                    self.people,
                    result.retest_conditions,
                    self.task,
                    has_sessions=result.has_sessions,
                ),
            )
        title = f"Results by {result.by}" if result.by else "Difference scale"
        return Part(title, self.item_names, findings, [*self.list_cautions(), *self._warn()])

    @property
    def is_scale(self) -> bool:
        return self.result.method == MLDS

    @cached_property
    def task(self) -> Task:
        return TASKS[self.result.task].resize(self.result.task_sizes)

    @cached_property
    def item_names(self) -> list[str]:
        return self.context.name_items(self.result.items.values)

    @cached_property
    def people(self) -> list[str]:
        return self.context.name_annotators(self.result.annotators.values) if self.result.annotators else []

    @property
    def part_names(self) -> list[str]:
        return self.people if isinstance(self.result, Individuals) else self.result.groups

    @cached_property
    def cells(self) -> list[Cell]:
        """Those that have a result."""
        return self._find(Status.FITTED)

    @property
    def n_axes(self) -> int:
        return self.result.maps.values.shape[3]

    @property
    def keys(self) -> list[str]:
        """The headings that say which fit a row is about."""
        return list(filter(None, [self.result.by, "condition" if self.result.conditions else ""]))

    @property
    def _fitted(self) -> np.ndarray:
        records = self.result.records.values
        return records[records["status"] == Status.FITTED]

    def _find(self, status: Status) -> list[Cell]:
        return [
            (part, condition)
            for part, condition in np.argwhere(self.result.records.values["status"] == status).tolist()
        ]

    def _identify(self, cell: Cell) -> list[str]:
        part, condition = cell
        return [
            *([self.part_names[part]] if self.result.by else []),
            *self.result.conditions[condition : condition + 1],
        ]

    def list_left_out(self) -> dict[str, list[str]]:
        """By the reason."""
        found = {reason: self._find(status) for status, reason in REASONS.items()}
        return {reason: [", ".join(self._identify(cell)) for cell in cells] for reason, cells in found.items() if cells}

    def name_left_out(self) -> list[str]:
        return [
            f"Left out for {reason}: {list_some([f'“{name}”' for name in names])}."
            for reason, names in self.list_left_out().items()
        ]

    def state(self) -> Statement:
        """In a line."""
        n_people = len({part for part, _ in self.cells})
        noun = "perceptual scale" if self.is_scale else "map"
        answer = (
            f"A {noun} of their own for {count(n_people, 'annotator')}." if n_people else f"Nobody has a {noun} yet."
        )
        if not self.result.retest or not (known := self.result.retest.values["n_queries"] > 0).any():
            return Statement(answer)
        return Statement(answer, state_retest(self.result.retest.values[known], self.task))

    def summarise(self) -> list[str]:
        return [*super().summarise(), *self.name_left_out()]

    def publish(self) -> dict[str, Any]:
        return {name: fact for name, fact in super().publish().items() if fact is not None} | {
            "n_fits": len(self.cells),
            "n_dimensions": self.n_axes,
            "findings": {finding.name: finding.sentence for finding in self.part.findings},
        }

    def list_tables(self) -> dict[str, ResultTable]:
        return {"map": self._tabulate_positions(with_levels=False)} | super().list_tables()

    def _warn(self) -> Iterator[str]:
        fitted, n_items = self._fitted, len(self.item_names)
        if not self.cells:
            yield explain_failure(self.result.records.values, n_items, is_scale=self.is_scale)
        elif self.is_scale:
            if n_separated := int(fitted["is_separated"].sum()):
                yield (
                    f"In {n_separated:,} of {count(len(fitted), 'scale')}, some steps were judged without any error, "
                    "so the noise cannot be measured and the intervals are rough. Closer levels or more answers help."
                )
        elif n_thin := int((fitted["n_answers"] * self.task.worth < AMPLE_TRIPLETS * n_items * self.n_axes).sum()):
            yield (
                f"{n_thin:,} of {count(len(fitted), 'map')} {'rests' if n_thin == 1 else 'rest'} on few answers for "
                f"{n_items:,} items, so much of what sets them apart is noise."
            )

    def _spell_scope(self) -> str:
        result = self.result
        n_parts = len({part for part, _ in self.cells})
        noun = result.by if result.by in ("annotator", "session", "condition") else "group"
        scope = f"each of {count(n_parts, noun)}" if n_parts > 1 else f"one {noun}"
        if not result.by:
            scope = "all answers together"
        if result.conditions:
            return f"{scope} within each condition"
        if result.retest_conditions and result.by != "condition":
            return f"{scope} (with the conditions pooled)"
        return scope

    def _spell_omissions(self) -> str:
        sentences = [f"We left out {len(names):,} for {reason}." for reason, names in self.list_left_out().items()]
        if self.result.has_sessions and self.result.by != "session":
            sentences.insert(0, "The sessions were pooled.")
        return "".join(f" {sentence}" for sentence in sentences)

    def _tabulate_positions(self, *, with_levels: bool) -> ResultTable:
        result = self.result
        titles = ["level", "scale", "low", "high"] if with_levels else number_titles("x", self.n_axes)

        def list_rows() -> Iterator[list[object]]:
            for cell in self.cells:
                values, keys = result.maps.values[cell], self._identify(cell)
                is_placed = ~np.isnan(values[:, 0])
                if with_levels and result.levels and result.margins:
                    bounds = values + result.margins.values[cell] * [0, -1, 1]
                    values = np.column_stack([result.levels.values, bounds])
                order = result.levels.values.argsort() if result.levels else np.arange(len(values))
                yield from ([self.item_names[item], *keys, *values[item].tolist()] for item in order[is_placed[order]])

        texts = [*self.item_names, *self.part_names, *result.conditions]
        return ResultTable(["item", *self.keys, *titles], list_rows, texts)

    def _describe_scales(self) -> Finding:
        result, fitted = self.result, self._fitted
        levels = result.levels.values if result.levels else np.empty(0)
        scaled = levels[~np.isnan(result.maps.values[self.cells[0]][:, 0])]
        anchors = f"set to 0 at the physical value {scaled.min():g} and to 1 at {scaled.max():g}"
        noise, n_unused = _spell_range(fitted["sigma"]), int(result.records.values["n_unused"].sum())
        unused = f" {count(n_unused, 'answer')} did not count: ties, or the target was not in the middle." * bool(
            n_unused
        )
        n_used = int(fitted["n_answers"].sum())
        methods = [
            f"We fitted a perceptual scale to the triads of {self._spell_scope()} by maximum likelihood difference "
            f"scaling ({MLDS_PAPER.citation}), with a probit model on {count(n_used, 'choice')}."
            f"{unused}{self._spell_omissions()} Scales were {anchors}, and the judgement noise (sigma) was "
            f"{noise}. The 95% intervals are from the delta method.",
            *self._describe_model(),
        ]
        return Finding(
            name="scale",
            title="Perceptual scales" if len(fitted) > 1 else "Perceptual scale",
            sentence=f"A difference scale for {self._spell_scope()}, {anchors}. The noise (sigma) is {noise}.{unused}",
            hint="Where a curve is steep, a physical step looks large. Bands are 95% intervals. Sigma is the noise in "
            "one judgement, as a share of the whole scale, so lower is more precise.",
            methods=" ".join(methods),
            table=self._tabulate_positions(with_levels=True),
            plot=self.plot,
            anonymous_plot=self._plot_anonymously if isinstance(result, Individuals) else None,
        )

    def _describe_model(self) -> Iterator[str]:
        fitted = self._fitted
        if self.task.has_confidence:
            yield "The model read only which option was favoured, and not how strongly."
        if fitted["samples_annotators"].any():
            yield "Where three or more people were pooled, they allow for differences between people."
        if (lapse := self.result.options.get("lapse")) is not None:
            yield f"The lapse rate was fixed at {lapse:g}."
        elif n_lapsing := int((fitted["lapse"] > 0).sum()):
            yield f"For {count(n_lapsing, 'scale')}, the Bayesian information criterion favoured adding a lapse rate."
        if n_separated := int(fitted["is_separated"].sum()):
            yield (
                f"For {count(n_separated, 'scale')}, the likelihood had no finite maximum, and we penalised it by "
                f"Jeffreys' prior ({FIRTH_PAPER.citation})."
            )

    def _describe_maps(self) -> Finding:
        result, fitted = self.result, self._fitted
        noun, size = "scale" if self.n_axes == 1 else "map", count(self.n_axes, "dimension")
        options = join_words([f"{name} = {value}" for name, value in result.options.items()] or [""])
        return Finding(
            name="map",
            title=f"Aligned {noun}s",
            sentence=f"A {noun} in {size} for {self._spell_scope()}. Their distances correlate with those in the "
            f"{noun} of all the answers by {_spell_range(fitted['correlation'])}.",
            hint=f"Each {noun} rests on its own answers alone, and is turned and resized to match the others. Noise "
            "makes them differ too, so a difference is a lead and not a test.",
            methods=f"We fitted a map in {size} to the answers of {self._spell_scope()}, using "
            f"{METHODS[result.method].cite_variant(result.options)}{f' with {options}' if options else ''}, and "
            f"aligned each to the map of all by Procrustes rotation at equal size.{self._spell_omissions()}",
            table=self._tabulate_positions(with_levels=False),
            plot=self.plot,
            anonymous_plot=self._plot_anonymously if isinstance(result, Individuals) else None,
        )

    def _describe_fits(self) -> Finding:
        records, fitted = self.result.records.values, self._fitted
        columns = OF_SCALES if self.is_scale else OF_MAPS
        rows = []
        for part, condition in np.argwhere(records["status"] != Status.ABSENT).tolist():
            record = records[part, condition]
            numbers = [record[name].item() if record["status"] == Status.FITTED else None for name in columns]
            reason = REASONS.get(record["status"], "")
            rows.append([*self._identify((part, condition)), int(record["n_answers"]), *numbers, reason])
        sentence = f"Fitted: {len(fitted):,} of {len(rows):,}"
        sentence += f". Answers for each: {_spell_range(fitted['n_answers'], ',.0f')}." if len(fitted) else "."
        if not np.isnan(fitted["accuracy"]).all():
            accuracy = _spell_range(fitted["accuracy"], ".0%")
            sentence += f" Held-out accuracy is {accuracy}, where chance is {self.task.chance:.0%}."
        return Finding(
            name="fits",
            title="The answers behind each result",
            sentence=sentence,
            table=tabulate_rows([*self.keys, "n_answers", *columns, "left_out"], rows),
            plot=None,
            names_people=isinstance(self.result, Individuals),
        )

    def _plot_anonymously(self, marks: "Marks") -> "Plot":
        return self._plot(marks, [], None, FIRST_AXES)

    def plot(self, marks: "Marks", axes: Sequence[int] = FIRST_AXES, picked: str = "") -> "Plot":
        """`picked` names a part to single out."""
        picked = picked or self.context.marked_annotator
        is_fitted = any(self.part_names[part] == picked for part, _ in self.cells)
        return self._plot(marks, self.part_names, self.part_names.index(picked) if picked and is_fitted else None, axes)

    def _plot(self, marks: "Marks", names: Sequence[str], picked: int | None, axes: Sequence[int]) -> "Plot":
        from tercet.figures.maps import plot_maps
        from tercet.figures.separate_fits import plot_small_maps

        result, shown = self.result, check_axes(axes, self.n_axes)
        if self.n_axes == 1:
            return self._plot_curves(names, picked)
        assert result.common
        common, cells = result.common.values, [cell for cell in self.cells if picked in (None, cell[0])]

        def name(part: str, condition: int) -> str:
            return ", ".join(filter(None, [part, *result.conditions[condition : condition + 1]]))

        titles = [name(names[part] if names else "An annotator", condition) for part, condition in cells]
        if picked is not None:
            maps = [points for cell in cells for points in (result.maps.values[cell], common[cell[1]])]
            titles = [
                text for title, cell in zip(titles, cells, strict=True) for text in (title, name("Everyone", cell[1]))
            ]
            return plot_maps(marks, np.array(maps), titles, are_aligned=True, shown_axes=shown)
        own = np.array([result.maps.values[cell] for cell in cells[:MAX_SMALL_MAPS]])
        if len(cells) <= MAX_LARGE_MAPS:
            return plot_maps(marks, own, titles, are_aligned=True, shown_axes=shown)
        caption = "An item has the same colour in every map."
        if self.n_axes > 2:
            caption = f"Dimensions {shown[0] + 1} and {shown[1] + 1} of {self.n_axes}. {caption}"
        if len(cells) > len(own):
            caption += f" These are the first {len(own)} of {len(cells):,} maps."
        first = cells[0][1]
        titles = [name("Everyone", first), *titles[: len(own)]]
        return plot_small_maps(np.concatenate([common[first][None], own])[:, :, shown], titles, caption)

    def _plot_curves(self, names: Sequence[str], picked: int | None) -> "Plot":
        from tercet.figures.separate_fits import plot_curves

        result, ticks = self.result, []
        if result.levels:
            across, labels = result.levels.values, (result.level_name or "Physical value", "Perceptual scale")
        else:
            assert result.common
            across = np.nansum(result.common.values[:, :, 0], axis=0).argsort().argsort()
            labels, ticks = ("Items, in the order of all the answers", "Position"), self.item_names
        return plot_curves(
            across,
            result.maps.values[..., 0],
            result.margins.values[..., 0] if result.margins else None,
            names=names,
            conditions=result.conditions,
            labels=labels,
            ticks=ticks,
            picked=picked,
        )


def _spell_range(values: np.ndarray, style: str = "z.2f") -> str:
    known = values[~np.isnan(values)]
    if not len(known):
        return "unknown"
    return " to ".join(dict.fromkeys(format(value, style) for value in (known.min(), known.max())))
