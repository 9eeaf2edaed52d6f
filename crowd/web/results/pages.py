"""What the pages about one analysis share: they show its state, start it, and show its result."""

from collections.abc import Callable, Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowd.analysis.runs import create_runs, repeat_run
from crowd.models import Condition, Run, Study
from crowd.tasks import send_on_commit
from crowd.web.decorators import choose_shown_condition, render_study, show_refusal
from crowd.web.results.outcomes import Outcome, Outcomes

Context = dict[str, Any]


def is_polling(request: HttpRequest) -> bool:
    """An open page asks only for its state, since its result takes arrays to lay out."""
    return "live" in request.GET


class Page:
    def __init__(self, request: HttpRequest, study: Study) -> None:
        self._request, self._study = request, study
        self.condition: Condition = choose_shown_condition(request, study)
        self.outcomes = Outcomes(self.condition)

    def start(self, *methods: str, **parameters: Any) -> list[Run]:
        return create_runs(study=self._study, methods=methods, condition=self.condition, **parameters)

    def respond(
        self, name: str, outcome: Outcome, start: Callable[[], Sequence[Run]], describe: Callable[[], Context]
    ) -> HttpResponse:
        """A POST repeats the runs on show, or else calls `start`. `describe` gives what the template needs."""
        request = self._request
        if request.method == "POST":
            with show_refusal(request):
                runs = [repeat_run(run=run) for run in outcome.done] if "update" in request.POST else start()
                send_on_commit(*runs)
            return redirect(request.get_full_path())
        context = {"study": self._study, "condition": self.condition, "outcome": outcome}
        if is_polling(request):
            return render(request, "results/parts/state.html", context)
        return render_study(request, self._study, f"results/{name}.html", context | describe())
