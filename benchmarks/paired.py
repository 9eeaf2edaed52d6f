"""How often the paired test gives p < 0.05, where simulated people come back unchanged, less noisy, or changed."""

from argparse import ArgumentParser
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import order_crowds
from benchmarks.crowds import NOISE, pick_of_three
from benchmarks.groups import Grouped, find_p_values
from benchmarks.markdown import print_header, print_row
from benchmarks.seeds import repeat
from embedding.simulation import answer_queries
from tercet.answers import Answers
from tercet.statistics.pairing import keep_paired
from tercet.tasks import CHOICE, ODD_ONE_OUT, SLIDER, Task

# How far each person's own view of an item is from the common one. It stays the same in every session.
SPREAD = 0.4


def make_sessions(
    rng: np.random.Generator,
    task: Task = CHOICE,
    *,
    n_people: int = 12,
    n_items: int = 15,
    per_person: int = 60,
    n_sessions: int = 2,
    queries: str = "own",
    memory: float = 0,
    n_dropouts: int = 0,
    guessing: float = 0,
    noise: float = 1,
    drift: int = 0,
    stretch: float = 1,
    n_moved: int = 0,
) -> Answers:
    """The sessions are in `conditions`.

    `queries` are each person's "own" in every session, "new" ones each time, or the same for "everyone". `memory` is
    the share of answers that are copied from the session before. Dropouts share a view of their own, and come once.
    In the first session, people guess a further share of the time and have `noise` times the noise.
    In the last, they rate `drift` steps higher, one axis is `stretch` times as long, and some items have moved.
    """
    truth = rng.normal(size=(n_items, 2))
    changed = truth * [stretch, 1]
    changed[:n_moved] = rng.normal(size=(n_moved, 2))
    of_dropouts = rng.normal(size=truth.shape)
    draw = partial(task.draw_balanced_queries, n_items, per_person, rng, task.no_queries)
    common, parts = draw(), list[Answers]()
    for person in range(n_people + n_dropouts):
        own, lapses = SPREAD * rng.normal(size=truth.shape), 0.2 * rng.random()
        shown = common if queries == "everyone" else draw()
        for session in range(n_sessions if person < n_people else 1):
            is_first, is_last = session == 0, session == n_sessions - 1
            view = own + (of_dropouts if person >= n_people else changed if is_last else truth)
            shown = draw() if queries == "new" else shown
            part = _answer(task, view, shown, lapses + guessing * is_first, noise if is_first else 1, rng)
            if drift and is_last:
                part.columns["values"][:, 0] = np.minimum(part.columns["values"][:, 0] + drift, task.sizes["n_steps"])
            if not is_first:
                is_copied = rng.random(len(part)) < memory
                part = _mix(part, parts[-1], is_copied)
            parts.append(replace(part, annotators=np.full(len(part), person), conditions=np.full(len(part), session)))
    names = tuple(f"session {number + 1}" for number in range(n_sessions))
    return replace(parts[0].extend(parts[1:]), condition_names=names)


def _answer(
    task: Task, view: np.ndarray, shown: np.ndarray, guessing: float, noise: float, rng: np.random.Generator
) -> Answers:
    blank = Answers(task, np.arange(len(view)), shown, np.full(len(shown), np.nan), np.ones(len(shown)))
    if task in (CHOICE, SLIDER):
        rows, confidence = answer_queries(
            view, shown, slider=task is SLIDER, noise=noise * NOISE, guessing=guessing, random_state=rng
        )
        return replace(blank, rows=rows, confidence=confidence if task is SLIDER else blank.confidence)
    if task is ODD_ONE_OUT:
        who = np.zeros(len(shown), dtype=int)
        return replace(blank, rows=pick_of_three(task, [(view, {"guessing": guessing})], who, shown, rng))
    careful, guessed = (
        order_crowds.respond(task, order_crowds.Person(points, 0.2 * noise), shown, rng) for points in (view, None)
    )
    responses = np.where(rng.random((len(shown), 1)) < guessing, guessed, careful)
    rows, confidence = task.interpret(shown, responses)
    return replace(blank, rows=rows, confidence=confidence, values=task.read_values(shown, responses))


def _mix(new: Answers, old: Answers, is_old: np.ndarray) -> Answers:
    old = replace(old, annotators=None, conditions=None)
    return new.extend([old]).select(np.arange(len(new)) + len(new) * is_old)


def find_paired_p_values(make: Grouped, seed: int) -> tuple[float, float]:
    """Of a different view, and of different noise."""
    return find_p_values(lambda rng: keep_paired(make(rng))[0], seed)


def vary(**changes: object) -> Grouped:
    return partial(make_sessions, **changes)  # type: ignore[arg-type]


OTHER_TASKS: dict[str, dict[str, object]] = {
    "slider": {"task": SLIDER},
    "odd one out": {"task": ODD_ONE_OUT},
    "rank": {"task": order_crowds.ORDER_TASKS["rank"], "per_person": 12},
    "select": {"task": order_crowds.ORDER_TASKS["select"], "per_person": 12},
    "rating": {"task": order_crowds.ORDER_TASKS["rating"], "per_person": 40},
    "arrangement": {"task": order_crowds.ORDER_TASKS["arrangement"], "per_person": 2},
}
UNCHANGED = {
    "Nothing changes": vary(),
    "Six people": vary(n_people=6),
    "New queries in each session": vary(queries="new"),
    "Half the answers are remembered": vary(memory=0.5),
    "Six more drop out, who have another view": vary(n_dropouts=6),
    "Practice: 40% fewer guesses": vary(guessing=0.4),
    "Practice: a third of the noise": vary(noise=3),
    "Practice, 40 people": vary(guessing=0.2, noise=3, n_people=40),
    "Practice, 60 people with 300 answers": vary(noise=3, n_people=60, per_person=300),
    "Practice, one list for everyone": vary(guessing=0.2, noise=3, queries="everyone"),
    "Practice, memory and dropouts, three sessions": vary(guessing=0.3, memory=0.3, n_dropouts=6, n_sessions=3),
    **{f"Practice, {name}": vary(guessing=0.3, noise=2, **task) for name, task in OTHER_TASKS.items()},
    "Ratings drift up by two steps": vary(drift=2, **OTHER_TASKS["rating"]),
}
CHANGED = {
    "One axis 1.5 times as long": vary(stretch=1.5),
    "Two of the items elsewhere": vary(n_moved=2),
    "The same, with practice and dropouts": vary(n_moved=2, guessing=0.3, n_dropouts=6),
    **{f"Two of the items elsewhere, {name}": vary(n_moved=2, **task) for name, task in OTHER_TASKS.items()},
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    n_runs = parser.parse_args().runs
    for title, designs in [("The same view", UNCHANGED), ("A changed view", CHANGED)]:
        print_header(f"{title}, {n_runs} repeats", "People", "Different view", "Different noise", "No test")
        for name, make in designs.items():
            of_view, of_noise = repeat(partial(find_paired_p_values, make), n_runs).T
            print_row(name, np.mean(of_view < 0.05), np.mean(of_noise < 0.05), np.isnan(of_view).mean())


if __name__ == "__main__":
    main()
