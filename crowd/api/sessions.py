"""The routes that the task page calls. `front` takes most of their requests, through the functions at the end."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpRequest
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from crowd.analysis.withdrawal import withdraw_annotator
from crowd.api.authentication import AnnotatorAuthentication
from crowd.api.validation import validate
from crowd.collection import requests
from crowd.collection.joining import Admission, Application
from crowd.collection.questionnaire import answer_questionnaire, find_due_part
from crowd.collection.receipts import find_by_receipt
from crowd.collection.screening import owes_comprehension
from crowd.collection.sessions import Visit, answer_comprehension, stop_session
from crowd.collection.state import Session
from crowd.collection.tokens import hash_token
from crowd.collection.viewing import record_viewing
from crowd.errors import Refusal
from crowd.formats.markdown import render_markdown
from crowd.models.annotators import MAX_EXTERNAL_ID_LENGTH
from crowd.site.rate_limits import RateLimit
from crowd.studies.questionnaire import PARTS

MAX_ANSWERS_PER_REQUEST = 1_000
# A whole university may share one address. Answers are never limited.
JOIN_LIMITS = {
    "new": RateLimit("new annotators", 1_000),
    "returning": RateLimit("returning annotators", 5_000),
    "waiting": RateLimit("requests for a place", 5_000),
}
ARRIVALS = RateLimit("visits", 5_000)
WITHDRAWALS = RateLimit("withdrawals", 1_000)


class JoinSerializer(serializers.Serializer[Any]):
    consent = serializers.BooleanField()
    external_id = serializers.CharField(
        max_length=MAX_EXTERNAL_ID_LENGTH, default="", allow_blank=True, allow_null=True
    )
    join_key = serializers.CharField(
        min_length=16,
        max_length=100,
        required=False,
        help_text="A random secret chosen by the client. Joining again with it returns the same annotator and receipt.",
    )
    condition = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="A condition's name. By default, the one with the fewest people. Whoever resumes keeps theirs.",
    )
    session = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="A session's name, by default the first. Someone who is not due for it gets 409 with `not_due`.",
    )
    consent_version = serializers.IntegerField(min_value=1, required=False, help_text="By default, the newest.")
    can_wait = serializers.BooleanField(
        required=False,
        help_text="If no place is free and there is neither a panel nor an exit, store nothing and return 409.",
    )

    def validate_consent(self, consent: bool) -> bool:
        if not consent:
            raise serializers.ValidationError("Taking part requires consent.")
        return consent


class AnswerSerializer(serializers.Serializer[Any]):
    """For the schema only: each answer is validated separately, in `crowd.collection.answers`."""

    trial = serializers.IntegerField()
    slider = serializers.IntegerField(min_value=-5, max_value=5, required=False, help_text="For the slider.")
    choice = serializers.IntegerField(
        required=False, help_text="For choice and odd one out: the id of the item picked."
    )
    choices = serializers.ListField(
        child=serializers.IntegerField(), required=False, help_text="For rank and select: ids, the most alike first."
    )
    rating = serializers.IntegerField(min_value=1, required=False, help_text="From 1, the least alike, to n_steps.")
    positions = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField(), min_length=2, max_length=2),
        required=False,
        help_text="For an arrangement: an [x, y] within the unit circle for each of `items`, with y upwards.",
    )
    response_ms = serializers.FloatField(min_value=0, required=False)
    touched = serializers.BooleanField(required=False)
    shown_ms = serializers.FloatField(min_value=0, required=False, help_text="How long the items were on screen.")
    plays = serializers.ListField(
        child=serializers.IntegerField(min_value=0),
        required=False,
        help_text="How often each clip was started: target, left and right, or as in `items`.",
    )


class ViewingSerializer(serializers.Serializer[Any]):
    trial = serializers.IntegerField()
    shown_ms = serializers.IntegerField(min_value=0, help_text="How much of the viewing time is used.")
    viewer = serializers.IntegerField(min_value=0, max_value=2**31 - 1, help_text="A random number for this window.")


class ComprehensionSerializer(serializers.Serializer[Any]):
    attempt = serializers.IntegerField(min_value=1, max_value=2)
    choice = serializers.CharField(help_text="The option's text.")


class QuestionnaireSerializer(serializers.Serializer[Any]):
    part = serializers.ChoiceField(PARTS)
    answers = serializers.DictField(
        default=dict, help_text="By the question's name. Those that are not required may be left out."
    )


class ReceiptSerializer(serializers.Serializer[Any]):
    receipt = serializers.CharField(max_length=100)
    study = serializers.SlugField(
        required=False, help_text="If the receipt is from another study, delete nothing and return 409 with its name."
    )


class SessionSerializer(serializers.Serializer[Any]):
    token = serializers.CharField(required=False, help_text="Returned only by the route for joining.")
    receipt = serializers.CharField(required=False, help_text="Returned on joining, but not on resuming by id.")
    trials = serializers.ListField(
        child=serializers.DictField(),
        help_text=(
            "id, and target, left, right: {id, url, medium}, and text for a text. "
            "For rank and select: id, target and options. For the other tasks: id, and items in the order shown. "
            "An attention check also has instruction, such as left, option3 or highest. "
            "With the assignment within, each has its question. "
            "One whose viewing was reported also has viewing: {shown_ms, viewer}."
        ),
    )
    question = serializers.CharField(required=False, help_text="Returned on joining: that of the person's condition.")
    instructions = serializers.CharField(required=False, allow_blank=True, help_text="Likewise, if it has a name.")
    block = serializers.DictField(allow_null=True, help_text="With within: {number, total, question, instructions}.")
    next_session = serializers.DictField(allow_null=True, help_text="{name, url, opens_at}, once they have finished.")
    exit = serializers.DictField(allow_null=True, help_text="{code, url}, once the session has ended.")
    debrief = serializers.CharField(allow_null=True, allow_blank=True, help_text="HTML, once the session has ended.")
    comprehension_attempt = serializers.IntegerField(allow_null=True, help_text="The next attempt's number, if any.")
    questionnaire = serializers.CharField(allow_null=True, help_text="The part that is due, before or after, if any.")
    done = serializers.BooleanField()
    rejected = serializers.ListField(child=serializers.DictField(), help_text="{trial, reason}")
    already_answered = serializers.ListField(
        child=serializers.IntegerField(), help_text="The trials sent that already had a different answer, which stays."
    )
    ending = serializers.CharField(allow_null=True)
    message = serializers.CharField(allow_null=True, help_text="The key of the text that explains the ending.")
    advice = serializers.CharField(allow_null=True, help_text="The key of the text that stands in for a missing exit.")
    progress = serializers.DictField(child=serializers.IntegerField())


class AnnotatorView(APIView):
    authentication_classes = [AnnotatorAuthentication]
    permission_classes = [AllowAny]


class Answers(AnnotatorView):
    @extend_schema(
        summary="Store answers and get trials",
        request=inline_serializer(
            "Answers", {"answers": AnswerSerializer(many=True), "viewing": ViewingSerializer(required=False)}
        ),
        responses=SessionSerializer,
    )
    def post(self, request: Request) -> Response:
        return _visit(request, read_answers, request.data)


class Comprehension(AnnotatorView):
    @extend_schema(
        summary="Answer the comprehension check", request=ComprehensionSerializer, responses=SessionSerializer
    )
    def post(self, request: Request) -> Response:
        return _visit(request, read_comprehension, request.data)


class Questionnaire(AnnotatorView):
    @extend_schema(
        summary="Answer or skip a part of the questionnaire",
        request=QuestionnaireSerializer,
        responses=SessionSerializer,
    )
    def post(self, request: Request) -> Response:
        return _visit(request, read_questionnaire, request.data)


class Stop(AnnotatorView):
    @extend_schema(summary="End the session early", request=None, responses=SessionSerializer)
    def post(self, request: Request) -> Response:
        return _visit(request, read_stop, None)


class Arrival(AnnotatorView):
    authentication_classes = []

    @extend_schema(summary="Count a visit to the first page", request=None, responses={204: None})
    def post(self, request: Request, slug: str) -> Response:
        return Response(*describe_arrival(requests.serve(slug, read_arrival(request))))


class Withdrawal(AnnotatorView):
    authentication_classes = []

    @extend_schema(summary="Withdraw answers by receipt code", request=ReceiptSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        WITHDRAWALS.count(request)
        given = validate(ReceiptSerializer(data=request.data))
        annotator = find_by_receipt(given["receipt"])
        study = annotator.study
        if given.get("study", study.slug) != study.slug:
            return Response(
                {"detail": "This receipt is from another study.", "study": study.slug, "title": study.title}, 409
            )
        withdraw_annotator(annotator=annotator)
        return Response(status=204)


def join(request: Request, slug: str) -> Response:
    return Response(*describe_admission(requests.serve(slug, read_application(request, slug, request.data))))


def read_answers(token_hash: str, data: Any) -> Visit:
    answers = [] if data == {} else data.get("answers") if isinstance(data, dict) else None
    if not isinstance(answers, list) or len(answers) > MAX_ANSWERS_PER_REQUEST:
        raise Refusal(f"Send `answers` as a JSON list of at most {MAX_ANSWERS_PER_REQUEST:,}.")
    if "viewing" not in data:
        return Visit(token_hash, answers)
    return Visit(token_hash, answers, partial(record_viewing, **validate(ViewingSerializer(data=data["viewing"]))))


def read_comprehension(token_hash: str, data: Any) -> Visit:
    return Visit(token_hash, action=partial(answer_comprehension, **validate(ComprehensionSerializer(data=data))))


def read_questionnaire(token_hash: str, data: Any) -> Visit:
    return Visit(token_hash, action=partial(answer_questionnaire, **validate(QuestionnaireSerializer(data=data))))


def read_stop(token_hash: str, data: Any) -> Visit:
    return Visit(token_hash, action=stop_session)


def read_application(sender: HttpRequest, slug: str, data: Any) -> Application:
    (serializer := JoinSerializer(data=data)).is_valid(raise_exception=True)
    given = {name: value for name, value in serializer.validated_data.items() if name != "consent" and value}
    return Application(**given, limit_rate=lambda kind: JOIN_LIMITS[kind].count(sender, slug))


def read_arrival(sender: HttpRequest) -> requests.Arrival:
    ARRIVALS.count(sender)
    return requests.Arrival()


def describe_session(session: Session) -> tuple[dict[str, Any], int]:
    """This and the next two return a reply's body and status, and need no database."""
    study, annotator = session.study, session.annotator
    asks = owes_comprehension(study.collection, annotator) and not annotator.ending
    return {
        "trials": session.trials,
        "block": session.block,
        "done": bool(annotator.ending),
        "rejected": session.verdict.rejected,
        "already_answered": session.verdict.already_answered,
        **vars(session.outcome),
        "debrief": render_markdown(study.collection.debrief) if annotator.ending else None,
        "comprehension_attempt": annotator.comprehension_errors + 1 if asks else None,
        "questionnaire": find_due_part(study.collection, annotator),
        "progress": {"answered": annotator.n_answers, "total": session.length},
    }, 200


def describe_admission(admission: Admission) -> tuple[dict[str, Any], int]:
    reply = {"token": admission.token} | ({"receipt": admission.receipt} if admission.receipt else {})
    if condition := admission.condition:
        reply["question"] = condition.shown_question
        reply |= {"instructions": condition.shown_instructions} if condition.base_name else {}
    return reply | describe_session(admission.session)[0], 201 if admission.is_new else 200


def describe_arrival(_: None) -> tuple[None, int]:
    return None, 204


def _visit(request: Request, read: Callable[[str, Any], Visit], data: Any) -> Response:
    visit = read(hash_token(str(request.auth)), data)
    return Response(*describe_session(requests.serve(requests.find_slug(visit.token_hash), visit)))
