"""A study's settings, with one form per topic."""

import json
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

from crowd.media.base import adapt_procedure
from crowd.models import Collection, Study
from crowd.models.collections import SETTINGS
from crowd.models.studies import TASK_SIZES
from crowd.studies import life_cycle, panels, sessions, settings, texts
from crowd.studies.task_settings import LENGTHS, list_usual_lengths
from crowd.web.merging_form import MergingForm
from tercet.tasks import PROCEDURES, TASKS
from tercet.tasks.procedure import Procedure


class SettingsForm(MergingForm):
    """Has a field for each setting that is declared for its topic."""

    topic = ""
    widgets: dict[str, forms.Widget] = {}

    def __init__(self, study: Study, data: QueryDict | None = None) -> None:
        self.study = study
        names = self.list_names()
        super().__init__(data, initial=settings.read_settings(study, names))
        self.fields = {name: self.fields.get(name) or self._make_field(name) for name in names}
        self.frozen = {} if study.is_draft else life_cycle.list_frozen(study)
        for name, field in self.fields.items():
            field.label, field.help_text = SETTINGS[name].label or field.label, SETTINGS[name].hint
            field.disabled = name in self.frozen

    @property
    def is_editable(self) -> bool:
        return not all(field.disabled for field in self.fields.values())

    def list_names(self) -> list[str]:
        return [name for name, setting in SETTINGS.items() if setting.form == self.topic]

    def clean(self) -> None:
        super().clean()
        for name in self.cleaned_data.keys() & SETTINGS.keys():
            try:
                SETTINGS[name].field.run_validators(self.cleaned_data[name])
            except ValidationError as error:
                self.add_error(name, error)

    def _make_field(self, name: str) -> forms.Field:
        stored = SETTINGS[name].field
        field = stored.formfield(widget=self.widgets[name]) if name in self.widgets else stored.formfield()
        assert field
        return field

    @property
    def changes(self) -> dict[str, Any]:
        """Browsers send line breaks as CR LF, which would make unchanged wording a new consent version."""
        data = self.edited
        return {name: value.replace("\r\n", "\n") if isinstance(value, str) else value for name, value in data.items()}


class MappingForm(SettingsForm):
    """Shows a JSON setting as one field per key."""

    mapping = ""

    def add_entry(self, key: str, **options: Any) -> None:
        self.fields[f"{self.mapping}-{key}"] = forms.CharField(required=False, **options)

    @property
    def changes(self) -> dict[str, Any]:
        changes, prefix = super().changes, f"{self.mapping}-"
        entries = {name.removeprefix(prefix): changes.pop(name) for name in list(changes) if name.startswith(prefix)}
        merged = getattr(self.study.collection, self.mapping) | entries
        return changes | {self.mapping: getattr(settings, f"clean_{self.mapping}")(merged)}


class StudyForm(SettingsForm):
    topic = "settings"
    widgets = {"task": forms.RadioSelect(), "instructions": forms.Textarea({"rows": 5, "dir": "auto"})}

    def __init__(self, study: Study, data: QueryDict | None = None) -> None:
        super().__init__(study, data)
        if study.collection.fixed_answers_per_query:
            self.fields["answers_per_query"].disabled = True
            self.fields["answers_per_query"].help_text = study.collection.design_spec.answers_rule
        if study.has_adaptive_queries:
            self.fields["n_queries"].help_text = "Increase it to collect more answers."

        limits = PROCEDURES.get(self._chosen_task, study.procedure).limits
        for name in limits:
            self.fields[name].widget.attrs |= {"min": limits[name][0], "max": limits[name][-1]}

    @property
    def _chosen_task(self) -> str:
        return str(self["task"].value() or self.study.task)

    def list_tasks(self) -> list[tuple[Any, Procedure, str]]:
        """Each with the numbers that the script offers when it is chosen, as JSON."""
        tasks = []
        for radio in self["task"]:
            task = self.study.task_spec if radio.data["value"] == self.study.task else TASKS[radio.data["value"]]
            procedure, stored = adapt_procedure(task, self.study.medium_spec), vars(self.study)
            own = stored if task.name == self.study.task else task.sizes
            sizes = {
                name: {"value": own[name], "min": some[0], "max": some[-1]} for name, some in procedure.limits.items()
            }
            tasks.append((radio, procedure, json.dumps({"sizes": sizes, "lengths": list_usual_lengths(task.name)})))
        return tasks

    def list_sizes(self) -> list[tuple[forms.BoundField, bool]]:
        """Each with whether the chosen task has it."""
        limits = PROCEDURES.get(self._chosen_task, self.study.procedure).limits
        return [(self[name], name in limits) for name in TASK_SIZES]

    @property
    def changes(self) -> dict[str, Any]:
        """With a new task, the numbers on the page hold, also those that were not edited."""
        changes = super().changes
        sizes = PROCEDURES[changes.get("task", self.study.task)].limits
        if "task" in changes:
            names = [name for name in (*sizes, *LENGTHS) if not self.fields[name].disabled]
            changes |= {name: self.cleaned_data[name] for name in names}
        return {name: value for name, value in changes.items() if name in sizes or name not in TASK_SIZES}


class TitleForm(SettingsForm):
    def list_names(self) -> list[str]:
        return ["title"]

    def __init__(self, study: Study, data: QueryDict | None = None) -> None:
        super().__init__(study, data)
        # The usual hint is about annotators, whom an import does not have.
        self.fields["title"].help_text = ""


class PresentationForm(SettingsForm):
    topic = "presentation"

    def list_names(self) -> list[str]:
        return [name for name in super().list_names() if name in self.study.collection.presentation_settings]


class ConsentForm(SettingsForm):
    topic = "consent"
    widgets = {name: forms.Textarea({"rows": 5, "dir": "auto"}) for name in ("information", "consent", "debrief")}


class Lines(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        return settings.clean_options(value if isinstance(value, list) else (value or "").splitlines())


class TrainingForm(SettingsForm):
    topic = "training"
    comprehension_options = Lines(required=False, widget=forms.Textarea({"rows": 4, "dir": "auto"}))


class AssignmentForm(SettingsForm):
    topic = "assignment"


class PassesForm(SettingsForm):
    topic = "passes"


class QualityForm(SettingsForm):
    topic = "quality"


class StoppingForm(SettingsForm):
    topic = "stopping"

    def list_names(self) -> list[str]:
        has_forecast = self.study.task_spec.picks_one
        return [name for name in super().list_names() if has_forecast or name != "closes_when_flat"]


class PanelForm(MappingForm):
    topic = "panel"
    mapping = "exits"

    def __init__(self, study: Study, data: QueryDict | None = None) -> None:
        super().__init__(study, data)
        self.fields["panel"].widget.choices = [("", "None: volunteers"), *Collection.Panel.choices]
        labels = dict(panels.OUTCOMES)
        if study.has_sessions:
            for number, name in enumerate(sessions.list_names(study.collection), start=1):
                labels[panels.COMPLETIONS[number]] = f"Finished the session “{name}”"
        for key, label in sorted(labels.items(), key=lambda entry: entry[0] not in panels.COMPLETIONS.values()):
            self.add_entry(key, label=label, initial=study.collection.exits.get(key), validators=[panels.check_exit])


class TextsForm(MappingForm):
    topic = "texts"
    mapping = "texts"

    def __init__(self, study: Study, data: QueryDict | None = None) -> None:
        super().__init__(study, data)
        for key, default in texts.list_defaults(self.study).items():
            widget, own = forms.TextInput({"dir": "auto"}), study.collection.texts.get(key)
            self.add_entry(key, label=default, initial=own, max_length=texts.MAX_TEXT_LENGTH, widget=widget)

    def list_groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        groups = texts.list_groups(self.study)
        return [(title, [self[f"texts-{key}"] for key in group]) for title, group in groups.items()]


class BudgetForm(SettingsForm):
    topic = "budget"
