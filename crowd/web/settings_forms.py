"""A study's settings, with one form per topic."""

from typing import Any

from django import forms

from crowd.media.base import adapt_procedure
from crowd.models import Study
from crowd.models.studies import SETTINGS
from crowd.studies import life_cycle, panels, settings, texts
from crowd.web.merging_form import MergingForm
from tercet.tasks.procedure import Procedure


def list_fields(form: str) -> list[str]:
    return [name for name, setting in SETTINGS.items() if setting.form == form]


class SettingsForm(MergingForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.label, field.help_text = SETTINGS[name].label or field.label, SETTINGS[name].hint
        if not self.instance.is_draft:
            for name in life_cycle.list_frozen(self.instance).keys() & self.fields.keys():
                self.fields[name].disabled = True
                self.fields[name].help_text = "Cannot be changed after launch."

    def make_optional(self, name: str) -> None:
        """A page from an earlier release does not send this field, which then stays as it is."""
        if self.is_bound and name not in self.data:
            self.fields[name].disabled = True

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
        merged = getattr(self.instance, self.mapping) | entries
        return changes | {self.mapping: getattr(settings, f"clean_{self.mapping}")(merged)}


class StudyForm(SettingsForm):
    class Meta:
        model = Study
        fields = list_fields("settings")
        widgets = {"task": forms.RadioSelect, "instructions": forms.Textarea({"rows": 5, "dir": "auto"})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.make_optional("task")
        if self.instance.is_imported:
            self.fields = {"title": self.fields["title"]}
        elif self.instance.is_adaptive:
            self.fields["answers_per_query"].disabled = True
            self.fields["answers_per_query"].help_text = "An adaptive study asks each query once."
            if not self.instance.is_draft:
                self.fields["n_queries"].help_text = "Increase it to collect more answers."

    def list_tasks(self) -> list[tuple[Any, Procedure]]:
        return [(radio, adapt_procedure(radio.data["value"], self.instance.medium_spec)) for radio in self["task"]]


class PresentationForm(SettingsForm):
    class Meta:
        model = Study
        fields = list_fields("presentation")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {name: one for name, one in self.fields.items() if name in self.instance.presentation_settings}


class ConsentForm(SettingsForm):
    class Meta:
        model = Study
        fields = list_fields("consent")
        widgets = {name: forms.Textarea({"rows": 6, "dir": "auto"}) for name in ("information", "consent", "debrief")}


class Lines(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        return settings.clean_options(value if isinstance(value, list) else (value or "").splitlines())


class TrainingForm(SettingsForm):
    comprehension_options = Lines(required=False, widget=forms.Textarea({"rows": 4, "dir": "auto"}))

    class Meta:
        model = Study
        fields = list_fields("training")


class QualityForm(SettingsForm):
    class Meta:
        model = Study
        fields = list_fields("quality")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.make_optional("n_shared_queries")


class StoppingForm(SettingsForm):
    class Meta:
        model = Study
        fields = list_fields("stopping")


class PanelForm(MappingForm):
    mapping = "exits"

    class Meta:
        model = Study
        fields = list_fields("panel")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["panel"].widget.choices = [("", "None: volunteers"), *Study.Panel.choices]
        for key, label in panels.OUTCOMES.items():
            self.add_entry(key, label=label, initial=self.instance.exits.get(key), validators=[panels.check_exit])


class TextsForm(MappingForm):
    mapping = "texts"

    class Meta:
        model = Study
        fields = list_fields("texts")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for key, default in texts.list_defaults(self.instance).items():
            widget, own = forms.TextInput({"dir": "auto"}), self.instance.texts.get(key)
            self.add_entry(key, label=default, initial=own, max_length=texts.MAX_TEXT_LENGTH, widget=widget)

    def list_groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        groups = texts.list_groups(self.instance)
        return [(title, [self[f"texts-{key}"] for key in group]) for title, group in groups.items()]


class BudgetForm(SettingsForm):
    class Meta:
        model = Study
        fields = list_fields("budget")
