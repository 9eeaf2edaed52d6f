"""A study's settings, one form a topic."""

from typing import Any

from django import forms

from crowd.models import Study
from crowd.studies import life_cycle, panels, settings, texts
from crowd.studies.design import QUERIES_PER_ITEM

MARKDOWN = "In Markdown: **bold**, lists, # headings and [links](https://example.org)."


class SettingsForm(forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance.is_draft:
            for name in life_cycle.list_frozen(self.instance).keys() & self.fields.keys():
                self.fields[name].disabled = True
                self.fields[name].help_text = "Fixed at launch."

    @property
    def changes(self) -> dict[str, Any]:
        """Browsers send line breaks as CR LF, which would make unchanged wording a new consent version."""
        data = {name: value for name, value in self.cleaned_data.items() if not self.fields[name].disabled}
        return {name: value.replace("\r\n", "\n") if isinstance(value, str) else value for name, value in data.items()}


class MappingForm(SettingsForm):
    """Shows a JSON setting as one field a key."""

    mapping = ""

    def add_entry(self, key: str, **options: Any) -> None:
        self.fields[f"{self.mapping}-{key}"] = forms.CharField(required=False, **options)

    @property
    def changes(self) -> dict[str, Any]:
        changes, prefix = super().changes, f"{self.mapping}-"
        entries = {name.removeprefix(prefix): changes.pop(name) for name in list(changes) if name.startswith(prefix)}
        return changes | {self.mapping: getattr(settings, f"clean_{self.mapping}")(entries)}


class StudyForm(SettingsForm):
    class Meta:
        model = Study
        fields = ["title", "question", "instructions", "n_queries", "answers_per_query", "trials_per_annotator"]
        widgets = {"instructions": forms.Textarea({"rows": 5})}
        labels = {
            "n_queries": "Number of queries",
            "answers_per_query": "Answers a query",
            "trials_per_annotator": "Trials an annotator",
        }
        help_texts = {
            "title": "Volunteers see it on the first page.",
            "question": "Shown above every trial.",
            "n_queries": f"A query is a target and two options. Leave empty for {QUERIES_PER_ITEM} an image.",
            "answers_per_query": "How many people answer each query. Their median is used.",
            "trials_per_annotator": "Not counting calibration. 100 take about 8 minutes.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.is_imported:
            self.fields = {"title": self.fields["title"]}
        elif self.instance.is_adaptive:
            self.fields["answers_per_query"].disabled = True
            self.fields["answers_per_query"].help_text = "An adaptive study asks each query once."
            if not self.instance.is_draft:
                self.fields["n_queries"].help_text = "Raise it to collect more answers."


class ConsentForm(SettingsForm):
    class Meta:
        model = Study
        fields = ["information", "consent", "contact", "approval_number", "debrief"]
        widgets = {name: forms.Textarea({"rows": 6, "dir": "auto"}) for name in ("information", "consent", "debrief")}
        labels = {"information": "Information sheet", "consent": "Consent text"}
        help_texts = {
            "information": f"Shown at the top of the first page. {MARKDOWN}",
            "consent": "Shown just above the button that agrees.",
            "contact": "A name and an email address, for questions and complaints.",
            "debrief": "Shown on the last page, and sent to the browser only then.",
        }


class Lines(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        return settings.clean_options(value if isinstance(value, list) else (value or "").splitlines())


class TrainingForm(SettingsForm):
    comprehension_options = Lines(
        label="Its options",
        required=False,
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
        help_text="One a line, with the right one first. People see them in random order.",
    )

    class Meta:
        model = Study
        fields = ["has_practice", "comprehension_question", "comprehension_options"]
        labels = {"has_practice": "Teach the slider with three practice trials"}
        help_texts = {
            "has_practice": "They show plain circles and give feedback. Their answers are not stored.",
            "comprehension_question": "Optional. It is shown with the instructions. Two wrong tries end the session.",
        }


class QualityForm(SettingsForm):
    class Meta:
        model = Study
        fields = ["max_calibration_errors", "screens_out", "n_attention_checks", "max_attention_errors", "n_repeats"]
        labels = {
            "max_calibration_errors": "Wrong calibration answers allowed",
            "screens_out": "End the session of those who fail calibration",
            "n_attention_checks": "Attention checks",
            "max_attention_errors": "Failed attention checks allowed",
            "n_repeats": "Repeated trials",
        }
        help_texts = {
            "screens_out": "It saves their time and your money, but you cannot keep them later. Otherwise they go on.",
            "n_attention_checks": "Trials that say where to put the slider, spread through the session.",
            "max_attention_errors": "One more ends the session and excludes the person. Prolific wants 1 or more.",
            "n_repeats": "Shown again to measure consistency, and left out of the results. A flag needs 10 or more.",
        }


class StoppingForm(SettingsForm):
    class Meta:
        model = Study
        fields = ["answer_budget", "closes_when_flat"]
        labels = {
            "answer_budget": "Close after this many answers",
            "closes_when_flat": "Close when the map stops improving",
        }
        help_texts = {
            "answer_budget": "It counts all that you pay for: calibration and excluded people too. Empty for no limit.",
            "closes_when_flat": "That is when twice the answers would add under a quarter of a point of accuracy.",
        }


class PanelForm(MappingForm):
    mapping = "exits"

    class Meta:
        model = Study
        fields = ["panel", "id_parameter"]
        labels = {"id_parameter": "Name of the id in the link"}
        help_texts = {"id_parameter": "Leave empty for the panel's usual name."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["panel"].widget.choices = [("", "None: volunteers"), *Study.Panel.choices]
        for key, label in panels.OUTCOMES.items():
            self.add_entry(key, label=label, initial=self.instance.exits.get(key), validators=[panels.check_exit])


class TextsForm(MappingForm):
    mapping = "texts"

    class Meta:
        model = Study
        fields = ["language", "right_to_left"]
        labels = {"right_to_left": "The language runs from right to left"}
        help_texts = {"language": "A tag such as en, de or pt-BR, which tells screen readers how to speak."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for key, default in texts.DEFAULTS.items():
            widget, own = forms.TextInput({"dir": "auto"}), self.instance.texts.get(key)
            self.add_entry(key, label=default, initial=own, max_length=texts.MAX_TEXT_LENGTH, widget=widget)

    def list_groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[f"texts-{key}"] for key in group]) for title, group in texts.GROUPS.items()]


class BudgetForm(SettingsForm):
    class Meta:
        model = Study
        fields = ["hourly_pay", "expected_exclusions"]
        labels = {"hourly_pay": "Pay an hour", "expected_exclusions": "Expected exclusions, %"}
