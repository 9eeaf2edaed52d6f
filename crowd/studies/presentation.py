"""What follows from how a study shows its items: a trial's length, a reason not to launch, and its methods text."""

from collections.abc import Iterator
from statistics import median

from django.db.models import Avg, Max, Min
from django.db.models.functions import Length

from crowd.media.base import USUAL_BACKDROP
from crowd.media.clips import EQUAL_LOUDNESS
from crowd.models import Collection, Study
from crowd.studies.pictures import find_picture_fault
from tercet.wording import count, spell_number

# Up to this many characters, texts are set large.
LONGEST_PHRASE = 40
# Each has a key that plays it, and phones decode only so many at once.
MOST_CLIPS = 9


def measure_waiting(study: Study) -> float:
    """The seconds of a trial in which nobody can answer."""
    shown, seconds = study.collection.presentation, 0.0
    if study.medium_spec.plays:
        # With sound, they play one after another.
        seconds = (study.items.aggregate(mean=Avg("seconds"))["mean"] or 0) * (
            study.task_spec.n_items if shown.uses_sound else 1
        )
    return seconds + (shown.pause_ms or 0) / 1_000


def find_typical_loudness(study: Study) -> float:
    """In LUFS. The volume check plays at it, so that the clips are then neither faint nor startling."""
    if study.collection.presentation.equalises_loudness:
        return EQUAL_LOUDNESS
    levels = [level for level in study.items.values_list("loudness", flat=True) if level is not None]
    return median(levels or [EQUAL_LOUDNESS])


def get_backdrop(collection: Collection) -> str:
    return collection.background or USUAL_BACKDROP


def has_sound(study: Study) -> bool:
    return study.items.exclude(loudness=None).exists()


def has_long_text(study: Study) -> bool:
    texts = study.items.alias(length=Length("text"))
    return study.medium_spec.is_written and texts.filter(length__gt=LONGEST_PHRASE).exists()


def find_task_fault(study: Study) -> str:
    """Say why a trial of this task cannot hold the study's items, if it cannot."""
    task, plays, noun = study.task_spec, study.medium_spec.plays, study.noun
    if study.procedure.moves_items:
        if plays:
            return f"An arrangement cannot hold {noun}s, which must be played. Choose another task, such as Rate."
        if has_long_text(study):
            return f"An arrangement has room for texts of up to {LONGEST_PHRASE} characters. Choose another task."
        if study.collection.presentation.viewing_ms:
            return "Items cannot be arranged once they have disappeared. Remove the viewing time, under Presentation."
    if plays and task.n_items > MOST_CLIPS:
        return (
            f"A trial holds at most {MOST_CLIPS} {noun}s, since each must play to its end. "
            f"Lower the number of options from {len(task.options)} to {MOST_CLIPS - task.n_targets} or fewer."
        )
    return ""


def find_presentation_fault(study: Study) -> str:
    if study.collection.presentation.lossless and (first := (reduced := study.items.filter(is_lossless=False)).first()):
        return (
            f"Images are to be shown without loss, but {count(reduced.count(), 'was', 'were')} uploaded before that "
            f"was set, such as {first.name}. Upload the same files again, and they replace the reduced copies."
        )
    if first := (painted := study.items.exclude(backdrop__in=("", get_backdrop(study.collection)))).first():
        return (
            f"{count(painted.count(), 'transparent video was', 'transparent videos were')} uploaded before the "
            f"background changed, such as {first.name}. Upload the same files again, and they take the new background."
        )
    if study.collection.presentation.uses_sound and not has_sound(study):
        return "The study is to play sound, but all its items are silent."
    return find_picture_fault(study)


def describe_presentation(study: Study) -> Iterator[str]:
    medium, shown = study.medium_spec, study.collection.presentation
    if medium.plays:
        low, high = (f"{value:.1f}" for value in study.items.aggregate(Min("seconds"), Max("seconds")).values())
        yield medium.method.format(length=f"{low} s" if low == high else f"{low} to {high} s")
        manner = "They looped side by side without sound"
        if shown.uses_sound:
            manner = "After a volume check, participants played them aloud, one at a time and as often as they wished"
        n_clips = spell_number(study.task_spec.n_items)
        yield f"{manner}, and an answer was possible only after all {n_clips} had played to the end."
    if shown.equalises_loudness:
        aim = f"an integrated loudness of {EQUAL_LOUDNESS} LUFS (ITU-R BS.1770)"
        yield f"Each was scaled to {aim}, as far as its peaks allowed."
    elif shown.uses_sound:
        yield "Loudness was not equalised."
    if shown.lossless:
        yield (
            "Images were sent as lossless 8-bit sRGB, and shown at one screen pixel per image pixel, "
            "or smaller where they did not fit."
        )
    if shown.max_item_size:
        yield f"Each item was at most {shown.max_item_size:,} CSS pixels wide."
    if shown.background:
        yield f"The background was {shown.background} (sRGB)."
    if shown.pause_ms:
        yield f"A blank pause of at least {shown.pause_ms:,} ms came before each trial."
    if shown.viewing_ms:
        yield f"The items disappeared after {shown.viewing_ms:,} ms, or at the answer if that came earlier."
    if shown.full_screen:
        yield "The page went into full screen where the browser allowed it, and participants were free to leave it."
    if shown.min_screen_width:
        yield f"Taking part needed a browser window at least {shown.min_screen_width:,} CSS pixels wide."
