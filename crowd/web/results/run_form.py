"""A form for each method that a study can run, built from the registry of methods."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from crowd.analysis.parameters import DEFAULTS, MAX_MAPS, find_obstacle
from crowd.analysis.runs import create_runs, find_latest_runs
from crowd.models import Condition, Run
from crowd.web.results.questions import CONFIDENCE
from tercet.analyses.trust import TRUST
from tercet.methods import METHODS, SETTINGS
from tercet.methods.settings import AUTO, MAPS
from tercet.wording import join_words

LEARNT = "Let the answers decide"
MAP_CHOICES = [(AUTO, LEARNT), *((str(n), str(n)) for n in range(2, MAX_MAPS + 1))]


class RunForm(forms.Form):
    """Starts one method, or several with the same settings. It opens with those of the last run."""

    def __init__(
        self, condition: Condition, methods: Sequence[str], purpose: str, sent: QueryDict, last: dict[str, Any]
    ) -> None:
        self._condition, self._methods = condition, methods
        self.key, self.purpose = "-".join(methods), purpose
        self.title = join_words([Run.TITLES[name] for name in methods])
        defaults = DEFAULTS[methods[0]]
        data = sent if sent.get("method") == self.key else None
        super().__init__(data, initial=defaults | last, auto_id=f"{self.key}-%s")
        for name, setting in SETTINGS.items():
            if name in defaults:
                choices = MAP_CHOICES if setting is MAPS else list(setting.choices.items())
                field = forms.ChoiceField(choices=choices) if choices else forms.IntegerField()
                field.label, field.required = setting.label, False
                if defaults[name] is None:
                    field.widget.attrs["placeholder"] = LEARNT
                self.fields[name] = field

    def start_runs(self) -> list[Run]:
        settings = {name: value for name, value in self.cleaned_data.items() if value not in ("", None)}
        return create_runs(study=self._condition.study, condition=self._condition, methods=self._methods, **settings)


def list_run_forms(condition: Condition, sent: QueryDict) -> list[RunForm]:
    """Only the one that `sent` names is bound."""
    study = condition.study
    purposes: dict[tuple[str, ...], str] = {
        (name,): method.purpose for name, method in METHODS.items() if not find_obstacle(study, name)
    }
    purposes[TRUST.name,] = "a test of the map, with its learning curve"
    if CONFIDENCE.applies(study):
        purposes[CONFIDENCE.methods] = "with and without confidence, side by side"
    last = {run.method: run.parameters for run in find_latest_runs(study, condition=condition)}
    return [RunForm(condition, names, purpose, sent, last.get(names[0], {})) for names, purpose in purposes.items()]
