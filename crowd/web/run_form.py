"""The form behind "Run with other settings", built from the registry of methods."""

from collections.abc import Sequence
from typing import Any

from django import forms

from crowd.analysis.parameters import DEFAULTS, MAX_MAPS, find_obstacle, list_standard
from crowd.analysis.runs import create_runs
from crowd.models import Condition, Run, Study
from tercet.catalogue import DEFAULT_METHOD
from tercet.methods import METHODS, SETTINGS
from tercet.methods.settings import AUTO, MAPS
from tercet.wording import join_words

LEARNT = "Let the answers decide"
MAP_CHOICES = [(AUTO, LEARNT), *((str(n), str(n)) for n in range(2, MAX_MAPS + 1))]


def _describe_method(name: str) -> str:
    method = METHODS[name]
    return method.title if name == DEFAULT_METHOD else f"{method.title}: {method.purpose}"


class RunForm(forms.Form):
    """The settings of a page's methods, and a choice of method if the page has more than its standard ones."""

    def __init__(self, data: Any, study: Study, methods: Sequence[str], latest: list[Run]) -> None:
        initial = {name: value for method in methods[::-1] for name, value in DEFAULTS[method].items()}
        super().__init__(data, initial=initial | (latest[0].parameters if latest else {}))
        possible = [method for method in methods if not find_obstacle(study, method)]
        standard = list_standard(study)
        named = [method for method in possible if method != DEFAULT_METHOD]
        self._together = [method for method in named if method in standard] or possible[:1] or list(methods)
        if possible and possible != self._together:
            choices = [(name, _describe_method(name)) for name in possible]
            if len(self._together) > 1:
                choices.append(("", join_words([Run.TITLES[name] for name in self._together])))
            # The page hides the settings while the recommended map is chosen, since it has none.
            self.fields["method"] = forms.ChoiceField(choices=choices, initial=possible[0], required=False)
        for name, setting in SETTINGS.items():
            if any(name in DEFAULTS[method] for method in possible or methods):
                choices = MAP_CHOICES if setting is MAPS else list(setting.choices.items())
                field = forms.ChoiceField(choices=choices) if choices else forms.IntegerField()
                field.label, field.required = setting.label, False
                if name in initial and initial[name] is None:
                    field.widget.attrs["placeholder"] = LEARNT
                self.fields[name] = field

    def start_runs(self, condition: Condition) -> list[Run]:
        settings = {name: value for name, value in self.cleaned_data.items() if value not in ("", None)}
        settings |= {"study": condition.study, "condition": condition}
        method = settings.pop("method", "")
        return create_runs(methods=[method] if method else self._together, **settings)
