"""Making a study's draft on Prolific. Publishing stays there, where the researcher sees the price."""

import string
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal
from html import escape
from math import ceil

from django.conf import settings
from django.utils.crypto import get_random_string
from filelock import FileLock, Timeout

from crowd.collection.review import change_settings
from crowd.errors import Refusal, WrongState
from crowd.exchange.payments import CENT
from crowd.models import Collection, ProlificReport, Recruitment, Study, User
from crowd.prolific.following import DRAFT, find_recruitment, read_report, refresh
from crowd.prolific.places import count_people_needed
from crowd.prolific.tokens import connect_as, find_account
from crowd.studies.history import log_change
from crowd.studies.links import make_public_panel_link
from crowd.studies.panels import OUTCOMES, find_code, is_paid_by_panel
from crowd.studies.planning import estimate_duration, estimate_screening_minutes
from tercet.wording import count

# Per hour, as Prolific recommends.
USUAL_PAY = {"GBP": Decimal(9), "USD": Decimal(12)}
CODE_TYPES = {"completed": "COMPLETED", "failed_attention": "FAILED_ATTENTION_CHECK", "no_consent": "NO_CONSENT"}
# Prolific's rules have these people return their submission. Everyone else awaits the researcher's review.
RETURN_REASONS = {"no_consent": "Did not consent", "failed_comprehension": "Failed the comprehension check twice"}
# In CSS pixels.
DEVICE_WIDTHS = {"desktop": 3_840, "tablet": 768, "mobile": 360}
WAIT_SECONDS = 30


@dataclass(frozen=True)
class Offer:
    n_places: int
    minutes: int
    reward: Decimal
    description: str


def use_prolific(*, study: Study, by: str) -> Study:
    """Choose the panel, and make up a completion code for each outcome that has none."""
    collection = study.collection
    exits = dict(collection.exits) if collection.panel in ("", Collection.Panel.PROLIFIC) else {}
    for outcome in OUTCOMES:
        if not exits.get(outcome) and (outcome != "screened_out" or collection.screens_out):
            exits[outcome] = get_random_string(8, string.ascii_uppercase + string.digits)
    return change_settings(study=study, by=by, panel=Collection.Panel.PROLIFIC, exits=exits)


def propose_offer(study: Study, currency: str) -> Offer:
    """There are no places for expected exclusions, since whoever finds the study full is paid too."""
    collection, minutes = study.collection, max(1, estimate_duration(study))
    own_pay = collection.hourly_pay if collection.currency.upper() == currency else None
    reward = ((own_pay or USUAL_PAY.get(currency, USUAL_PAY["USD"])) * minutes / 60).quantize(CENT, ROUND_UP)
    description = f"You will compare {study.noun}s, a few at a time. It takes about {count(minutes, 'minute')}."
    return Offer(max(1, count_people_needed(study)), minutes, reward, description)


def find_counterpart(study: Study) -> tuple[Recruitment, ProlificReport] | None:
    """Nothing if the study needs a draft: it has none, or one that was deleted on Prolific before it was published."""
    if not (recruitment := find_recruitment(study)):
        return None
    report = read_report(recruitment)
    was_deleted = report.is_missing and report.status == DRAFT and not recruitment.payouts.exists()
    return None if was_deleted else (recruitment, report)


def find_obstacle(study: Study) -> str:
    if not settings.PUBLIC_URL.startswith("https:"):
        return "Prolific's participants cannot reach this site, because it has no public HTTPS address."
    if study.collection.panel != Collection.Panel.PROLIFIC:
        return "This study was not launched for Prolific. Copy it, and choose Prolific before the launch."
    return "" if study.is_open else "The study must be open before it goes on Prolific."


def create_draft(*, study: Study, by: User, offer: Offer, project: str) -> None:
    """Safe to repeat. `project` is the one that the page named, whose currency the reward is in."""
    if obstacle := find_obstacle(study):
        raise WrongState(obstacle)
    try:
        with FileLock(settings.DATA_DIR / f"prolific-draft-{study.pk}.lock", timeout=WAIT_SECONDS):
            if not find_counterpart(study):
                refresh(_create(study, by, offer, project))
    except Timeout:
        raise Refusal("This draft is being created already. Load the page again in a moment.") from None


def _create(study: Study, by: User, offer: Offer, project: str) -> Recruitment:
    account = find_account(by)
    if not account or account.projects[0]["id"] != project:
        raise Refusal("Your Prolific token or project has changed. Check the pay, and try again.")
    currency, study = account.projects[0]["currency"], use_prolific(study=study, by=str(by))
    attempt = Recruitment.objects.filter(study=study, payer=by, project=project, remote_id="").first()
    if not (recruitment := attempt):
        Recruitment.objects.filter(study=study).delete()
        recruitment = Recruitment.objects.create(study=study, payer=by, project=project, currency=currency)
    fields = _describe_study(study, recruitment, offer)
    with connect_as(by) as client:
        earlier = client.list_studies(project) if attempt else []
        remote = next((one for one in earlier if one.internal_name == fields["internal_name"]), None)
        if remote is None:
            remote = client.create_study(fields)
        elif remote.status == DRAFT:
            client.update_study(remote.id, fields)
    recruitment.remote_id = remote.id
    recruitment.save(update_fields=["remote_id"])
    ProlificReport.objects.get_or_create(recruitment=recruitment, defaults={"status": remote.status or DRAFT})
    hourly_pay = (offer.reward * 60 / offer.minutes).quantize(CENT)
    change_settings(study=study, by=str(by), currency=currency, hourly_pay=hourly_pay)
    log_change(study, str(by), f"Created a draft on Prolific, with {count(offer.n_places, 'place')}.")
    return recruitment


def _describe_study(study: Study, recruitment: Recruitment, offer: Offer) -> dict[str, object]:
    presentation = study.collection.presentation
    least_width = presentation.min_screen_width or 0
    return {
        "name": study.title,
        "internal_name": f"Tercet {study.slug} {recruitment.marker}",
        "description": "".join(f"<p>{escape(line)}</p>" for line in offer.description.splitlines() if line.strip()),
        "project": recruitment.project,
        "external_study_url": make_public_panel_link(study),
        "prolific_id_option": "url_parameters",
        "total_available_places": offer.n_places,
        "estimated_completion_time": offer.minutes,
        "reward": int(offer.reward * 100),
        "completion_codes": _describe_codes(study, offer),
        "device_compatibility": [device for device, width in DEVICE_WIDTHS.items() if width >= least_width],
        "peripheral_requirements": ["audio"] if presentation.uses_sound else [],
        "filters": [],
    }


def _describe_codes(study: Study, offer: Offer) -> list[dict[str, object]]:
    """Outcomes may share a code, and then the first one's action holds."""
    described: dict[str, dict[str, object]] = {}
    for outcome, label in OUTCOMES.items():
        if not (code := find_code(study, outcome)):
            raise Refusal(f"The URL for “{label}” is not one of Prolific's. Replace it by a code, under Panel.")
        code_type = CODE_TYPES.get(outcome, "OTHER")
        action: dict[str, object] = {"action": "MANUALLY_REVIEW"}
        if is_paid_by_panel(study.collection, outcome):
            code_type, cents = "FIXED_SCREENOUT", int(offer.reward * 100)
            share = min(cents - 1, ceil(cents * ceil(estimate_screening_minutes(study)) / offer.minutes))
            action = {"action": "FIXED_SCREEN_OUT_PAYMENT", "fixed_screen_out_reward": share, "slots": offer.n_places}
        elif outcome in RETURN_REASONS:
            action = {"action": "REQUEST_RETURN", "return_reason": RETURN_REASONS[outcome]}
        described.setdefault(code, {"code": code, "code_type": code_type, "actions": [action]})
    return list(described.values())
