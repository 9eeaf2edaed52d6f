"""Every fixed text that annotators see, in groups. A study may reword any of them."""

from crowd.media import MEDIA
from crowd.models import Study
from tercet.tasks import PROCEDURES

MAX_TEXT_LENGTH = 1_000

GROUPS = {
    "First page": {
        "duration": "About {n} min. No account needed.",
        "consent_heading": "Your consent",
        "contact": "Contact",
        "approval_number": "Ethics approval",
        "agree": "I agree, start",
        "decline": "I do not agree",
        "declined_heading": "Thank you for considering it",
        "declined": "Nothing about you has been stored from this visit.",
        "declined_again_heading": "You took part before",
        "declined_again": "Your earlier answers are still stored, unless you withdrew them. Open the link to go on.",
        "took_part": "I took part before",
        "not_started_heading": "This study has not started",
        "not_started": "Please come back later.",
        "busy_heading": "All places are taken right now",
        "busy": "A place may open in a few minutes. Keep this page open, and the study starts as soon as one does.",
        "missing_id": "The participant id in your link is missing or not valid. Please open the link from your panel.",
        "unknown_condition": "Your link is incomplete or mistyped. Please open the link that you were given.",
        "no_connection": "We could not reach the server. Please check your connection and try again.",
        "no_script": "This study needs JavaScript. Please turn it on and reload the page.",
        "old_browser": "If the study does not appear, reload. It needs Safari 15.4, Chrome 89, Firefox 98 or newer.",
        "screen_width": "This study needs a window that is at least {n} pixels wide.",
        "screen_too_narrow": "Yours has {n}. Make it wider, turn your device, or open the link on a larger screen.",
        "no_storage": "Your browser does not let this page remember you. Please do not reload it until the end.",
    },
    "Trials": {
        "count": "{n} of {total}",
        "instructions": "Instructions",
        "back": "Back to the images",
        "progress": "Progress",
        "seen_elsewhere": "These images were already shown in another window. Please answer from memory.",
    },
    "Practice and comprehension": {
        "briefing_heading": "Your task",
        "practice_count": "Practice {n} of {total}",
        "practice_right": "That's it",
        "practice_wrong": "Not quite",
        "go_on": "Continue",
        "try_again": "Try again",
        "comprehension_heading": "One question before you start",
        "comprehension_wrong": "That was not right. Please read the instructions again. You have one more try.",
    },
    "Questionnaire": {
        "questionnaire_heading": "A few questions",
        "questionnaire_optional": "You may leave out any of them.",
        "questionnaire_no_answer": "No answer",
        "questionnaire_number": "Please enter a number such as 1000 or 2.5, or leave this empty.",
        "questionnaire_send": "Send",
        "questionnaire_skip": "Skip these questions",
    },
    "Stopping and withdrawing": {
        "stop": "Stop",
        "stop_heading": "Stop here?",
        "stop_text": "The answers that you gave are kept unless you withdraw them, and you cannot continue afterwards.",
        "stop_now": "Stop now",
        "receipt": "Keep this receipt code. With it you can withdraw your answers later, at this study's link.",
        "no_receipt": (
            "For your privacy, your receipt code is shown only in the browser where you started. "
            "To withdraw your answers, open this link there, or contact the researcher."
        ),
        "withdraw": "Withdraw my answers",
        "withdraw_text": "Your answers are deleted for good. The record that you took part stays, so you can be paid.",
        "receipt_label": "Receipt code",
        "unknown_receipt": "No answers have this receipt code. Check it for a typing mistake.",
        "other_study": "This receipt is from another study, “{title}”. Press again to delete your answers there.",
        "other_withdrawn": "The answers with this receipt are deleted from “{title}”.",
        "withdraw_now": "Delete my answers",
        "cancel": "Cancel",
    },
    "Last page": {
        "completed_heading": "Thank you",
        "completed": "All your answers are saved.",
        "stopped_heading": "Thank you",
        "stopped": "You stopped early. The answers that you gave are saved.",
        "full_heading": "This study is full",
        "full": "It has all the answers that it needs. Thank you for coming.",
        "no_place_heading": "No place was free",
        "no_place": "All places were taken when you came. Thank you for coming.",
        "screened_out_heading": "Thank you",
        "screened_out": "The study ends here for you. Your answers are saved.",
        "failed_attention_heading": "The study ends here",
        "failed_attention": "Your answers did not follow the attention checks.",
        "failed_comprehension_heading": "The study ends here",
        "failed_comprehension": "Both answers to the question about the instructions were wrong.",
        "withdrawn_heading": "Your answers are deleted",
        "withdrawn": "They will not be used in any future results.",
        "paused_heading": "This study is paused",
        "paused": "Any answers that you gave are saved. Come back to this link later to continue.",
        "closed_heading": "This study has ended",
        "closed": "Any answers that you gave are saved. Thank you for your interest.",
        "gone_heading": "This study no longer exists",
        "gone": "The researcher has deleted it, with all its answers.",
        "exit_code": "Your completion code",
        "exit_link": "Finish and return to the panel",
        "advice_return": (
            "Please go back to the site that sent you here and return your submission. "
            "The researcher decides about payment for any work that you did, and you can message them there."
        ),
        "advice_contact": "Please contact the researcher about your payment or credit.",
    },
    "Trouble": {
        "waiting_heading": "One moment",
        "waiting": "Talking to the server…",
        "unsaved": "Answers not saved yet: {n}. We will keep trying.",
        "unreachable": "We cannot reach the server. Please keep this page open.",
        "already_answered": "You already answered that one in another window. The first answer counts.",
        "slow_images": "The images are slow to load.",
        "missing_image": "An image did not load.",
    },
}
COMMON = {key: text for group in GROUPS.values() for key, text in group.items()}
OWN = [procedure.texts for procedure in PROCEDURES.values()] + [medium.texts for medium in MEDIA.values()]
KEYS = list(COMMON | {key: "" for texts in OWN for key in texts})


def list_groups(study: Study) -> dict[str, dict[str, str]]:
    medium = study.medium_spec
    groups = {"The task": study.procedure.texts if study.task in PROCEDURES else {}, "Playing": medium.texts} | GROUPS
    return {
        title: {key: medium.reword(text) for key, text in group.items()} for title, group in groups.items() if group
    }


def list_defaults(study: Study) -> dict[str, str]:
    return {key: text for group in list_groups(study).values() for key, text in group.items()}


def list_texts(study: Study) -> dict[str, str]:
    return list_defaults(study) | study.collection.texts


def list_untranslated(study: Study) -> list[str]:
    """The keys of the default texts that this study's annotators can meet."""
    collection = study.collection
    is_used = {
        ("practice_",): collection.has_practice,
        ("comprehension_", "failed_comprehension"): collection.comprehension_question,
        ("attention_", "failed_attention"): collection.n_attention_checks,
        ("briefing_", "unknown_condition"): study.has_conditions,
        ("questionnaire_",): collection.questionnaire,
        ("seen_elsewhere",): collection.presentation.viewing_ms,
        ("screen_",): collection.presentation.min_screen_width,
        ("volume", "played", "choose", "play_keys"): collection.presentation.uses_sound,
        ("screened_out",): collection.screens_out,
        ("advice_", "missing_id"): collection.panel,
        ("exit_", "no_place"): collection.exits,
    }
    unused = tuple(prefix for prefixes, used in is_used.items() if not used for prefix in prefixes)
    return [key for key in list_defaults(study) if key not in collection.texts and not key.startswith(unused)]
