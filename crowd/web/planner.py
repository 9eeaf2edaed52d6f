"""What a draft's answers would buy."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from crowd.analysis.outlook import Outlook, look_ahead
from crowd.models import Study
from crowd.web.charts import lay_out_band
from crowd.web.decorators import collection_page, show_refusal
from tercet.reports import outlook as words
from tercet.statistics.power import LEAST_SHIFT, MOST_SHIFT, Change
from tercet.wording import count


class ChangeForm(forms.Form):
    def __init__(self, study: Study, outlook: Outlook, typed: dict[str, Any]) -> None:
        usual = outlook.usual_change
        super().__init__({"n_moved": usual.n_moved, "shift": round(100 * usual.shift)} | typed)
        self.fields["n_moved"] = forms.IntegerField(
            label=f"{study.noun.capitalize()}s that move",
            min_value=1,
            max_value=outlook.most_moved,
            help_text=f"Of your {outlook.n_items:,}, and at most half.",
        )
        self.fields["shift"] = forms.IntegerField(
            label="Change in their distances (%)",
            min_value=LEAST_SHIFT,
            max_value=MOST_SHIFT,
            help_text=f"To the other {study.noun}s. 100% is the usual distance between two. "
            "Swapping places with a random other one makes 30 to 60%.",
        )


@collection_page
def show_outlook(request: HttpRequest, study: Study) -> HttpResponse:
    if not study.is_draft:
        return redirect(study)
    with show_refusal(request):
        outlook = look_ahead(study)
        context = {"study": study, **_describe_accuracy(study, outlook), **_describe_power(request, study, outlook)}
        return render(request, "launch/outlook.html", context)
    return redirect("launch", study.slug)


def _describe_accuracy(study: Study, outlook: Outlook) -> dict[str, object]:
    budget, task, planned = outlook.budget, study.task_spec, outlook.find_accuracy()
    amount, axis = float(budget.n_people), "Annotators"
    price = count(budget.n_people, "annotator")
    if budget.cost:
        amount, axis = budget.cost, f"Cost before fees ({budget.currency})" if budget.currency else "Cost before fees"
        price = f"{price}, {budget.shown_cost}"
    points = [(step.multiple * amount, step.accuracy) for step in outlook.steps]
    return {
        "chart": lay_out_band(points, (amount, planned), task.chance),
        "axis": axis,
        "price": price,
        "has_cost": budget.cost is not None,
        "verdict": words.describe_accuracy(task, planned),
        "returns": words.describe_returns(outlook.find_accuracy(0.5), planned, outlook.find_accuracy(2)),
        "source": words.describe_source(outlook.pilot, has_pilots=outlook.has_pilots),
        "doubts": outlook.doubts,
        "credit": words.credit_data_sets(),
    }


def _describe_power(request: HttpRequest, study: Study, outlook: Outlook) -> dict[str, object]:
    if not outlook.comparisons:
        return {}
    form, powers = ChangeForm(study, outlook, request.GET.dict()), []
    if form.is_valid():
        change = Change(form.cleaned_data["n_moved"], form.cleaned_data["shift"] / 100)
        powers = [words.describe_power(plan, change, between) for between, plan in outlook.comparisons.items()]
    source = words.describe_power_source(outlook.n_items, study.collection.design_spec)
    return {"form": form, "powers": powers, "power_source": source}


urlpatterns = [path("studies/<slug:slug>/launch/outlook/", show_outlook, name="outlook")]
