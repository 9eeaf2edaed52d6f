"""One set of simulated answers, in the layouts that different programs write."""

import json
from typing import NamedTuple

import numpy as np

NAMES = ["crème", "fig", "kiwi", "lime", "mango", "date", "pear", "plum", "sloe", "yuzu", "lychee", "quince"]
PLACES = np.cumsum([0, 1.1, 0.7, 1.9, 0.83, 1.31, 0.97, 1.57, 0.61, 1.23, 1.77, 0.91])


class Trial(NamedTuple):
    number: int
    person: str
    target: str
    left: str
    right: str
    # 0 for left, and 1 for right.
    side: int
    # The position of the odd and of the central item among the three.
    odd: int
    central: int

    @property
    def items(self):
        return [self.target, self.left, self.right]

    @property
    def closer(self):
        return self.items[1 + self.side]

    @property
    def farther(self):
        return self.items[2 - self.side]

    def put_first(self, position):
        return [self.items[(position + step) % 3] for step in range(3)]

    def slide(self, left, right):
        """A position on the chosen side of a scale, at varying distances from its centre."""
        steps = abs(right - left)
        inwards = self.number % ((steps + 1) // 2) * np.sign(right - left)
        return right - inwards if self.side else left + inwards


def draw_trial(number, rng):
    shown = rng.choice(len(NAMES), 3, replace=False)
    opposite = np.abs(np.roll(PLACES[shown], 1) - np.roll(PLACES[shown], 2))
    side = int(opposite[1] < opposite[2])
    return Trial(number, f"s{number % 3}", *(NAMES[i] for i in shown), side, opposite.argmin(), opposite.argmax())


TRIALS = [draw_trial(number, np.random.default_rng(number)) for number in range(150)]
TRUTH = {
    "choice": sorted((t.target, t.closer, t.farther) for t in TRIALS),
    "odd_one_out": sorted(row for c, a, b in (t.put_first(t.odd) for t in TRIALS) for row in [(a, b, c), (b, a, c)]),
    "most_central": sorted(
        row for a, b, c in (t.put_first(t.central) for t in TRIALS) for row in [(b, a, c), (c, a, b)]
    ),
}


class Layout(NamedTuple):
    header: str
    write_row: object
    task: str = "choice"
    # Rows that are not answers.
    others: tuple = ()

    def list_rows(self):
        rows = [*self.others, *map(self.write_row, TRIALS)]
        return [self.header.split(",")] * bool(self.header) + [[str(cell) for cell in row] for row in rows]


def number_item(name):
    return NAMES.index(name)


PLAIN = {
    "another column order": Layout("loser,subject,winner,head", lambda t: [t.farther, t.person, t.closer, t.target]),
    "the chosen item": Layout("chosen,optionB,optionA,probe", lambda t: [t.closer, t.right, t.left, t.target]),
    "arrow keys": Layout("cue,img_left,img_right,key", lambda t: [*t.items, ["ArrowLeft", "ArrowRight"][t.side]]),
    "letters": Layout("Reference,A,B,Choice", lambda t: [*t.items, "AB"[t.side]]),
    "a slider": Layout("slider,right,left,target", lambda t: [t.slide(-5, 5), t.right, t.left, t.target]),
    "MTurk": Layout(
        "HITId,Title,WorkerId,AssignmentStatus,Input.image_ref,Input.image_a,Input.image_b,Answer.selected",
        lambda t: [t.number, "Look; compare; pick; done", t.person, "Approved", *t.items, "ab"[t.side]],
        others=[[0, "", "s9", "Rejected", "fig", "yuzu", "kiwi", "a"]],
    ),
    "PsychoPy": Layout(
        "intro.keys,refImage,leftImage,rightImage,trials.thisN,resp.keys,resp.rt,participant,",
        lambda t: ["", *t.items, t.number, ["left", "right"][t.side], 1.25, t.person, ""],
        others=[["space", *[""] * 6, "s0", ""], ["", "fig", "yuzu", "kiwi", 0, "None", "", "s0", ""]],
    ),
    "practice": Layout(
        "block,target,left,right,response",
        lambda t: ["test", *t.items, t.closer],
        others=[["Practice", "fig", "yuzu", "kiwi", "yuzu"]] * 9,
    ),
    "catch trials": Layout(
        "target,left,right,response,is_catch",
        lambda t: [*t.items, t.closer, "FALSE"],
        others=[["fig", "yuzu", "kiwi", "yuzu", "TRUE"]] * 9,
    ),
    "a design and a response that agrees": Layout(
        "anchor,positive,negative,response", lambda t: [t.target, t.closer, t.farther, t.closer]
    ),
    "R's default headings": Layout(",V1,V2,V3", lambda t: [t.number + 1, t.target, t.closer, t.farther]),
    "votes": Layout("anchor,a,b,votes_a,votes_b", lambda t: [*t.items, 3 * (1 - t.side), 3 * t.side]),
    # The fields of `get_responses` in Salmon's triplets/manager.py.
    "Salmon's CSV": Layout(
        "head,left,right,winner,loser,sampler,score,puid,response_time,head_filename,left_filename,right_filename",
        lambda t: [*map(number_item, [*t.items, t.closer, t.farther]), "ARR", 0, t.person, -1, *t.items],
    ),
    # The fields of `format_responses` in NEXT's PoolBasedTripletMDS.
    "NEXT's CSV": Layout(
        "alg_label,participant_uid,response_time,target_center,target_left,target_right,target_winner",
        lambda t: ["Random", t.person, 2.5, *t.items, t.closer],
    ),
    "odd by position": Layout("odd,image1,image2,image3", lambda t: [t.odd + 1, *t.items], "odd_one_out"),
    "odd by position from 0": Layout("a,b,c,oddball", lambda t: [*t.items, t.odd], "odd_one_out"),
    "odd by side": Layout(
        "left,middle,right,odd_one_out", lambda t: [*t.items, ["left", "middle", "right"][t.odd]], "odd_one_out"
    ),
    "odd by name": Layout("word1,word2,word3,odd_word", lambda t: [*t.items, t.items[t.odd]], "odd_one_out"),
    "the odd one and a pair": Layout("odd,item1,item2", lambda t: t.put_first(t.odd), "odd_one_out"),
    "central by name": Layout("a,b,c,most_central", lambda t: [*t.items, t.items[t.central]], "most_central"),
}
# Each with the words that must name the cause.
DOUBTFUL = {
    "keys": (Layout("target,left,right,response", lambda t: [*t.items, "fj"[t.side]]), "“f” and “j”"),
    "keys of which one is a side": (Layout("target,left,right,answer", lambda t: [*t.items, "qr"[t.side]]), "“q”"),
    "keys that are both sides": (Layout("target,left,right,answer", lambda t: [*t.items, "br"[t.side]]), "“b” and “r”"),
    "“0” and “1”": (Layout("target,left,right,choice", lambda t: [*t.items, 1 - t.side]), "“0” and “1”"),
    "true and false": (Layout("target,left,right,response", lambda t: [*t.items, bool(t.side)]), "“false” and “true”"),
    "a slider from 1 to 7": (Layout("target,left,right,slider", lambda t: [*t.items, t.slide(1, 7)]), "from 1 to 7"),
    "a slider from 1 to 4": (Layout("target,left,right,slider", lambda t: [*t.items, t.slide(1, 4)]), "from 1 to 4"),
    "a slider from 10 to 0": (Layout("target,left,right,slider", lambda t: [*t.items, t.slide(10, 0)]), "0 to 10"),
    "a wide slider": (Layout("target,left,right,slider", lambda t: [*t.items, t.slide(-50, 50)]), "-50 to 50"),
    "a rating as the response": (Layout("target,left,right,response", lambda t: [*t.items, t.slide(1, 6)]), "1 to 6"),
    "a design that the response contradicts": (
        Layout("target,near,far,selected", lambda t: [*t.items, t.closer]),
        "“selected” says otherwise",
    ),
    "a design and keys": (Layout("anchor,positive,negative,key", lambda t: [*t.items, "fj"[t.side]]), "“key”"),
    "a design and who was correct": (
        Layout("anchor,positive,negative,correct", lambda t: [*t.items, 1 - t.side]),
        "“correct” holds responses too",
    ),
    "jsPsych": (
        Layout(
            "trial_type,rt,stimulus,choices,response",
            lambda t: ["image-button-response", 812, t.target, json.dumps(t.items[1:], ensure_ascii=False), t.side],
            others=[["preload", "", "", "", ""], ["html-button-response", 90, "<p>Hello</p>", '["Go"]', 0]],
        ),
        "“0” and “1”",
    ),
    "an unnamed task": (
        Layout("obj1,obj2,obj3,picked", lambda t: [*t.items, t.items[t.odd]], "odd_one_out"),
        "what people were asked",
    ),
    "three keys": (Layout("item1,item2,item3,odd", lambda t: [*t.items, "fgh"[t.odd]], "odd_one_out"), "“g”"),
}
# No heading gives these their roles. Each has the cause, and the options that read it.
UNKNOWN = {
    "unknown headings": (
        Layout("vorlage,links,rechts,gewählt", lambda t: [*t.items, t.closer]),
        "which three columns hold the items",
        "--column target=vorlage --column left=links --column right=rechts --column answer=gewählt",
    ),
    "the target in the middle": (
        Layout("S1,S2,S3,resp", lambda t: [t.left, t.target, t.right, t.side]),
        "what people were asked",
        "--column target=S2 --column left=S1 --column right=S3 --column answer=resp --scale 0:1",
    ),
    "a response for each question": (
        Layout("ref,a,b,q_shape,q_taste", lambda t: [*t.items, "ab"[t.number % 2], "ab"[t.side]]),
        "which column holds the responses",
        "--column answer=q_taste",
    ),
    "numbers that look like items": (
        Layout("hit,batch,who,x,y,z,won", lambda t: [*(t.number % n for n in (9, 10, 11)), *t.items, t.closer]),
        "which three columns hold the items",
        "--column target=x --column left=y --column right=z --column answer=won",
    ),
    "four columns without a header": (
        Layout("", lambda t: [*t.items, t.closer]),
        "4 columns and no header",
        "--column answer=4",
    ),
}
# Read as target, closer, farther, these would give a wrong map.
HEADERLESS = {
    "odd first": Layout("", lambda t: t.put_first(t.odd), "odd_one_out"),
    "odd second": Layout("", lambda t: t.put_first(t.odd - 1), "odd_one_out"),
    "central first": Layout("", lambda t: t.put_first(t.central), "most_central"),
    "target last": Layout("", lambda t: [t.closer, t.farther, t.target]),
    "farther second": Layout("", lambda t: [t.target, t.farther, t.closer]),
}
