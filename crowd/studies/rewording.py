"""Keeping what annotators read true when a draft changes its task or its medium."""

import re
from collections.abc import Iterator

from crowd.media import IMAGE
from crowd.models import Study
from tercet.tasks.procedure import Procedure

WORDING = ("question", "instructions")
SENTENCE_END = re.compile(r"(?<=[.?])\s+")


def reword(text: str, old_default: str, new_default: str) -> str:
    """Replace the sentences of the old default with those of the new. What the researcher added stays where it is."""
    if text.split() == old_default.split():
        return new_default
    patterns, replacements = [], []
    for old, new in _pair_sentences(old_default, new_default):
        if new:
            # Without its last mark, since the researcher may have made it longer, as with "in colour".
            patterns.append(rf"(\b{_match_any_spacing(old[:-1])}\b)")
        else:
            patterns.append(rf"(\b{_match_any_spacing(old)} *)")
        replacements.append(new[:-1])
    return re.sub("|".join(patterns), lambda found: replacements[(found.lastindex or 1) - 1], text)


def reword_conditions(study: Study, old: Procedure) -> None:
    """Needs the draft's lock."""
    for condition in study.conditions.all():
        for name in WORDING:
            text = reword(getattr(condition, name), getattr(old, name), getattr(study.procedure, name))
            setattr(condition, name, text)
        condition.save(update_fields=WORDING)


def find_stray_word(study: Study, text: str) -> str:
    """A word for something that this study's annotators will not see. Only its author can say what was meant."""
    words = list(study.procedure.stray_words)
    if study.medium != IMAGE.name and not study.pictures.exists():
        words += ["images?", "pictures?"]
    found = re.search(rf"\b({'|'.join(words)})\b", text, re.IGNORECASE)
    return found[0] if found else ""


def _pair_sentences(old_default: str, new_default: str) -> Iterator[tuple[str, str]]:
    """All tasks' defaults have the same paragraphs. Where those differ in length, the last sentence stands for all."""
    for old_paragraph, new_paragraph in zip(old_default.split("\n\n"), new_default.split("\n\n"), strict=True):
        old, new = SENTENCE_END.split(old_paragraph), SENTENCE_END.split(new_paragraph)
        if len(old) != len(new):
            new = [""] * (len(old) - 1) + [new_paragraph]
        yield from zip(old, new, strict=True)


def _match_any_spacing(sentence: str) -> str:
    return r"\s+".join(map(re.escape, sentence.split()))
