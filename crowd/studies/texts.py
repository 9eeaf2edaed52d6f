"""Every fixed text that annotators see, in groups. A study may reword any of them."""

from collections.abc import Mapping

from crowd.media import MEDIA
from crowd.models import Collection, Study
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
        "full_screen_heading": "Full screen",
        "full_screen_notice": "This study uses the full screen if your browser allows it. You can always leave it.",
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
        "required_mark": "(required)",
        "required_some": "You may leave out those that are not marked as required.",
        "required_missing": "Please answer this question.",
        "required_number": "Please enter a number such as 1000 or 2.5.",
        "required_stop": "Stop without answering",
    },
    "Blocks": {
        "block_heading": "Part {n} of {total}",
        "block_changed": "A new part begins. Please read its question and instructions.",
        "break_left": "Please take a break. You can continue in {time}.",
    },
    "Sessions": {
        "session_count": "Session {n} of {total}",
        "session_no_id": "This is a later session. Please open the personal link that you got after your last one.",
        "session_unknown": "Your link names a session that this study does not have. Please check it.",
        "session_next": "Your next session: {session}",
        "session_opens": "It opens on {time}.",
        "session_link": "Keep this personal link, and do not share it. You need it for that session.",
        "session_invitation": "You get to it through the site that sent you here.",
        "session_id": "Your participant id",
        "session_withdraw": "Each session has its own receipt code, which withdraws the answers of that session only.",
        "too_early_heading": "This session is not open for you yet",
        "too_early": "Please come back to this link on {time} or later.",
        "out_of_order_heading": "An earlier session comes first",
        "out_of_order": (
            "We have no finished session “{session}” under your participant id. Please do that one first. "
            "If you have done it, check that your link or id is the right one."
        ),
        "not_eligible_heading": "You cannot take part in this session",
        "not_eligible": "It is only for those who finished the sessions before it, and one of yours ended early.",
    },
    "In the lab": {
        "lab_id": "Participant id",
        "lab_optional_id": "If you were given none, leave this empty, and you get one at the end.",
        "lab_wrong_id": "The participant id is missing or not valid. Please check it.",
        "lab_next": "Start the next participant",
        "lab_unfinished_heading": "Someone has started on this computer",
        "lab_unfinished": "If that was you, continue. If they have left, stop, and the next participant can start.",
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
    """Without the texts of sessions, blocks and other options that this study does not have."""
    hidden = _list_hidden(study.collection) if hasattr(study, "collection") else ()
    groups = {
        title: {key: text for key, text in group.items() if not key.startswith(hidden)}
        for title, group in _list_all_groups(study).items()
    }
    return {title: group for title, group in groups.items() if group}


def list_defaults(study: Study) -> dict[str, str]:
    return {key: text for group in list_groups(study).values() for key, text in group.items()}


def list_texts(study: Study) -> dict[str, str]:
    defaults = {key: text for group in _list_all_groups(study).values() for key, text in group.items()}
    return defaults | study.collection.texts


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
        # Only the lab's link leads to these, so someone who has translated none of them is not reminded.
        ("lab_", "session_id"): any(key.startswith("lab_") for key in collection.texts),
    }
    unused = _list_unused(is_used)
    return [key for key in list_defaults(study) if key not in collection.texts and not key.startswith(unused)]


def _list_all_groups(study: Study) -> dict[str, dict[str, str]]:
    medium = study.medium_spec
    groups = {"The task": study.procedure.texts if study.task in PROCEDURES else {}, "Playing": medium.texts} | GROUPS
    return {title: {key: medium.reword(text) for key, text in group.items()} for title, group in groups.items()}


def _list_hidden(collection: Collection) -> tuple[str, ...]:
    return _list_unused(
        {
            ("required_",): any(question.get("required") for question in collection.questionnaire),
            ("full_screen_",): collection.full_screen,
            ("block_",): collection.is_within,
            ("break_",): collection.is_within and collection.break_seconds,
            ("session_", "too_early", "out_of_order", "not_eligible"): collection.has_sessions,
            ("session_invitation",): collection.panel,
            ("session_link", "session_id", "session_no_id"): not collection.panel,
            ("lab_id", "lab_wrong_id"): collection.panel or collection.has_sessions,
            ("lab_optional_id",): collection.has_sessions and not collection.panel,
        }
    )


def _list_unused(is_used: Mapping[tuple[str, ...], object]) -> tuple[str, ...]:
    """The beginnings of keys."""
    return tuple(prefix for prefixes, used in is_used.items() if not used for prefix in prefixes)
