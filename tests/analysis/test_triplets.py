import pytest

from tests.people import Volunteer, lean_to


@pytest.mark.parametrize(
    ("leanings", "favours_first", "confidence"),
    [
        ([4], True, "0.9"),
        ([5, -5], True, "0.5"),
        ([0, 0, 5], True, "0.5"),
        ([-5, -1, 5], False, "0.6"),
        ([1, 2, 5, -5], True, "0.65"),
        ([-5, -5, -5, 4, 4], False, "1.0"),
    ],
)
def test_the_median_is_taken_over_signed_positions(researcher, leanings, favours_first, confidence):
    study = researcher.launch(n_queries=1)
    target, first, second = (study.items.get(pk=pk) for pk in study.queries.get().item_ids)
    for leaning in leanings:
        Volunteer(study).finish(lean_to(first.pk, leaning))
    closer, farther = (first, second) if favours_first else (second, first)
    assert researcher.download(study, "triplets.csv") == [
        {
            "target": target.name,
            "closer": closer.name,
            "farther": farther.name,
            "confidence": confidence,
            "n_answers": str(len(leanings)),
        }
    ]
