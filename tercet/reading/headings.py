"""Which roles a heading can name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

ORDERED = ("target", "closer", "farther")
SLIDER = ("target", "left", "right", "slider")
CHOICE = ("target", "left", "right", "answer")
VOTES = ("target", "left", "right", "left_votes", "right_votes")
# In the order in which they win.
TARGET_FORMS = (ORDERED, SLIDER, CHOICE, VOTES)
ITEMS = ("item1", "item2", "item3")
FAMILIES = [ORDERED, ("head", "winner", "loser"), ("anchor", "positive", "negative")]

# Several ids of one person are common, and all group the rows alike. The first of these is taken.
PEOPLE = [
    *["annotator", "worker", "participant", "puid", "subject", "rater", "user", "prolificpid", "prolific"],
    *["participantprivate", "participantpublic", "respondent", "observer", "judge", "person", "subj", "sub", "pid"],
    *["ppt", "subjectnr", "subjectnumber", "subjectcode", "participantnumber", "participantcode", "run"],
]
NAMES = {
    "target": ["target", "head", "anchor", "center", "centre", "reference", "ref", "probe"],
    "closer": ["closer", "winner", "positive", "pos", "near", "nearer"],
    "farther": ["farther", "further", "loser", "negative", "neg", "far"],
    "left": ["left", "optiona", "option1"],
    "right": ["right", "optionb", "option2"],
    "answer": ["answer", "winner", "choice", "chosen", "response", "selected"],
    "slider": ["slider"],
    "odd": ["odd", "oddone", "oddoneout", "oddball", "outlier", "ooo"],
    "central": ["central", "mostcentral"],
    "confidence": ["confidence"],
    "weight": ["weight", "sampleweight"],
    "annotator": PEOPLE,
    "condition": ["condition", "cond"],
    "response_ms": ["responsems", "rt", "responsetime", "reactiontime"],
    "sampler": ["sampler", "algident", "alglabel"],
    "kind": ["kind"],
    "excluded": ["excluded", "exclude", "isexcluded"],
}
ENDING = re.compile(r"(uid|id|idx|index|name|item|image|img)$")

# These say what a cell holds, and not which role it has: `target_filename`, `imgLeft`, MTurk's `Input.left`.
PADDING = "uid|id|idx|index|name|item|image|img|file|path|url|stimulus|stim|picture|pic|photo"
THING = f"{PADDING}|stimuli|object|obj|word|sound|audio|video|clip|face|concept|text"
PAD = f"(input|spreadsheet|data|{THING}){{0,3}}"
OPTION = "(option|opt|choice|alternative|alt|candidate|comparison|comp|test|sample)s?"
TARGETS = [*NAMES["target"], "query", "sample", "standard", "cue", "top"]
WHOSE = "(participant|subject|subj|user|worker|human|model|final)?"
RESPONSE = "answer|choice|chosen|resp|response|selected|selection|picked|pick|clicked|pressed|key|button|decision"
DETAIL = f"({RESPONSE}|keys|press|side|position|pos|option|value|label|code|{THING}){{0,3}}"
VOTE = "(n|num|votes?|counts?|chosen?|wins){1,2}"
LEFT, RIGHT = f"(left|l|({OPTION})?[a1])", f"(right|r|({OPTION})?[b2])"
PATTERNS = {
    "target": f"{PAD}(target)?({'|'.join(TARGETS)}){PAD}",
    "closer": f"{PAD}({'|'.join(NAMES['closer'])}|closest|similar){PAD}",
    "farther": f"{PAD}({'|'.join(NAMES['farther'])}|farthest|furthest|dissimilar){PAD}",
    "left": f"{PAD}(target|{OPTION})?(left({OPTION})?|{OPTION}[a1]){PAD}",
    "right": f"{PAD}(target|{OPTION})?(right({OPTION})?|{OPTION}[b2]){PAD}",
    "answer": f"{WHOSE}({THING})?({RESPONSE}){DETAIL}|(answer|target)?(winner|closer|mostsimilar){PAD}|.*keys",
    "slider": f"(answer)?slider{DETAIL}",
    "left_votes": f"{VOTE}(for)?{LEFT}|{LEFT}{VOTE}",
    "right_votes": f"{VOTE}(for)?{RIGHT}|{RIGHT}{VOTE}",
    "odd": f"{DETAIL}({'|'.join(NAMES['odd'])}){DETAIL}",
    "central": f"{DETAIL}({'|'.join(NAMES['central'])}){DETAIL}",
    **{
        role: f"{PAD}((s|{OPTION}|triplet|triad)?[{marks}]|{word}){PAD}"
        for role, marks, word in zip(ITEMS, ["1a", "2b", "3c"], ["first", "second", "third"], strict=True)
    },
    "annotator": f"(answer|input|data|mturk|amt)({'|'.join(PEOPLE)})(id)?",
    "condition": "(input|spreadsheet|data)condition",
    # Not `session_id`, which on Prolific names one person's visit.
    "session": "session(name|number|num|no|nr)?",
    "response_ms": "(answer)?(rt|latency|(response|reaction|resp)time)(in)?(ms|msec|s|secs?|(milli)?seconds)?",
    "swapped": "(is|was)?(sides?|lr|leftright|positions?)?(swap|swapped|flip|flipped|reversed|mirrored)(sides?|lr)?|"
    "(sides?|lr|leftright)order",
    # These stand for a role only beside others: see `find_roles`.
    "item0": f"{PAD}(s|{OPTION})?0{PAD}",
    "item4": f"{PAD}(s|{OPTION})?4{PAD}",
    "middle": f"{PAD}(middle|mid){PAD}",
    "stimulus": f"{PAD}x?{PAD}",
}
# Of rankings, selections, ratings and arrangements.
CHOSEN = "choice|chosen|(selected|selection|pick(ed)?|click(ed)?|rank(ed|ing)?|response|answer|order)s?"
NUMBERED_PATTERNS = {
    "option": rf"{PAD}(option|opt|ref(erence)?|candidate|alternative|comparison|{THING})s?{PAD}(?P<n>\d+)",
    "choice": rf"(mouse)?(choices|{CHOSEN})(order|names?|items?)?(?P<n>\d+)",
}
LIST_HEADING = re.compile(
    "options|candidates|references|alternatives|choices|selections|picks|clicks|ranking|ranked|selected|"
    "(mouse)?(click(ed)?|choice|chosen|rank(ed)?|select(ed|ion)|response)(order|names?|items)"
)
ORDER_PATTERNS = {
    "similarity": "(mean)?(similarity|sim)(rating|score)?",
    "dissimilarity": "(mean)?(dissimilarity|dissim|distance|dist)(rating|score)?",
    "rating": "(mean)?(rating|score|value)",
    "item": f"({THING}|label){{1,2}}",
    "x": "(final)?(pos|position|coord)?x(pos|position|coord|coordinate|px)?",
    "y": "(final)?(pos|position|coord)?y(pos|position|coord|coordinate|px)?",
    "trial": "(trial|arrangement)(id|n|no|nr|num|number|index)?",
    "screen": "screen(id)?",
}
EXACT, WITH_ENDING, LOOSE = range(3)
MAX_LENGTH = 60
NOT_A_RESPONSE = re.compile("^(un|not|non)|correct|expected|true|answerkey|prac")


def simplify_title(title: str) -> str:
    return re.sub(r"[\W_]", "", title.casefold())


def is_response_heading(heading: str, is_design: bool) -> bool:
    """Beside a design, a column that says who was correct holds the responses too."""
    title = simplify_title(heading)
    if is_design and re.fullmatch("(is|was)?correct|acc|accuracy|.*respcorr", title):
        return True
    return "answer" in rank_roles(heading) and not NOT_A_RESPONSE.search(title)


def is_header(cells: Sequence[str]) -> bool:
    """Whether a row names the columns of some task's answers."""
    if len(cells) < 3:
        return False
    found = find_roles(cells)
    n_items = sum(role in found for role in ITEMS)
    is_three_way = n_items >= 2 if found.keys() & {"odd", "central"} else n_items == 3 and "answer" in found
    return is_three_way or any(found.keys() >= set(form) for form in TARGET_FORMS)


def is_order_header(cells: Sequence[str]) -> bool:
    """As `is_header`, for the tasks whose answers put pairs in order."""
    found = find_order_roles(cells).keys()
    if "target" in found and any(map(is_list_heading, cells)):
        return True
    forms = [("target", "option3", "choice1"), ("item", "x", "y")]
    forms += [("item1", "item2", value) for value in ("similarity", "dissimilarity", "rating")]
    return any(found >= set(form) for form in forms)


def is_list_heading(heading: str) -> bool:
    """Whether it names several options or choices."""
    return bool(LIST_HEADING.fullmatch(simplify_title(heading[:MAX_LENGTH])))


def find_order_roles(headings: Sequence[str]) -> dict[str, list[int]]:
    """As `find_roles`, for those tasks. A heading that is a role's own name comes before others."""
    ranks: dict[str, dict[int, int]] = defaultdict(dict)
    for index, heading in enumerate(headings):
        for role, rank in _rank_order_roles(heading).items():
            ranks[role][index] = rank
    found = {role: _keep_best(columns) for role, columns in ranks.items()}
    shared = find_roles(headings)
    # There, any column of stimuli stands in for a target.
    if shared.get("target") == shared.get("stimulus") and "option3" not in found:
        shared.pop("target", None)
    if shared.keys() >= {"left", "right"} and "item1" not in shared:
        shared |= {"item1": shared["left"], "item2": shared["right"]}
    return found | {role: shared[role] for role in ("target", "answer", *ITEMS) if role in shared}


@lru_cache(maxsize=4096)
def _rank_order_roles(heading: str) -> dict[str, int]:
    title = simplify_title(heading) if len(heading) <= MAX_LENGTH else ""
    roles = [role for role, pattern in ORDER_PATTERNS.items() if re.fullmatch(pattern, title)]
    for stem, pattern in NUMBERED_PATTERNS.items():
        if numbered := re.fullmatch(pattern, title):
            roles.append(f"{stem}{int(numbered['n'])}")
    return {role: EXACT if role == title else LOOSE for role in roles}


def find_roles(headings: Sequence[str], loosest: int = LOOSE) -> dict[str, list[int]]:
    """Return the columns whose headings name each role most plainly."""
    ranks: dict[str, dict[int, int]] = defaultdict(dict)
    for index, heading in enumerate(headings):
        for role, rank in rank_roles(heading).items():
            if rank <= loosest:
                ranks[role][index] = rank
    found = {role: _keep_best(columns) for role, columns in ranks.items()}
    if not found:
        return found
    titles = [simplify_title(heading) for heading in headings]
    families = [columns for family in FAMILIES if all(columns := [_find_title(titles, title) for title in family])]
    if len(families) == 1:
        found |= dict(zip(ORDERED, families[0], strict=True))
    if "annotator" in found:
        found["annotator"] = next(filter(None, (_find_title(titles, title) for title in PEOPLE)), found["annotator"])
    if found.keys() >= {"item0", "item1", "item2"} and "item3" not in found:
        found |= dict(zip(ITEMS, (found["item0"], found["item1"], found["item2"]), strict=True))
    if found.keys() >= {"left", "middle", "right"}:
        found |= dict(zip(ITEMS, (found["left"], found["middle"], found["right"]), strict=True))
    if "item3" in found:
        return found
    if found.keys() >= {"item1", "item2"}:
        found = {"left": found["item1"], "right": found["item2"]} | found
    if "stimulus" in found:
        found.setdefault("target", found["stimulus"])
    return found


@lru_cache(maxsize=4096)
def rank_roles(heading: str) -> dict[str, int]:
    title = simplify_title(heading) if len(heading) <= MAX_LENGTH else ""
    if not title or title.isdecimal():
        return {}
    stem = ENDING.sub("", title)
    ranks = {role: LOOSE for role, pattern in _compile_patterns().items() if pattern.fullmatch(title)}
    # PsychoPy names a column after its component: `key_resp.rt`.
    ranks |= {"response_ms": LOOSE} if heading.lower().endswith(".rt") else {}
    ranks |= {role: WITH_ENDING for role, names in NAMES.items() if stem in names}
    return ranks | {role: EXACT for role, names in NAMES.items() if title in names}


@lru_cache
def _compile_patterns() -> dict[str, re.Pattern[str]]:
    return {role: re.compile(pattern) for role, pattern in PATTERNS.items()}


def _keep_best(ranks: dict[int, int]) -> list[int]:
    best = min(ranks.values())
    return [index for index, rank in ranks.items() if rank == best]


def _find_title(titles: list[str], name: str) -> list[int]:
    exact = [index for index, title in enumerate(titles) if title == name]
    return exact or [index for index, title in enumerate(titles) if ENDING.sub("", title) == name]
