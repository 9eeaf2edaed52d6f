import io

import numpy as np
import pandas as pd
import pytest

import tercet
from crowd.models import Query
from tests.commands import run_command
from tests.files import parse_csv
from tests.people import name_queries, route

pytestmark = pytest.mark.django_db
NAMES = ["=a", "b, c", "größe", "-ing", "e", "f", "g", "h"]


def list_asked(study, rows):
    """Each query in one spelling."""
    task = study.task_spec
    queries = [[row[column] for column in task.shown_columns] for row in rows] if isinstance(rows[0], dict) else rows
    return sorted((*query[: task.n_targets], *sorted(query[task.n_targets :])) for query in queries)


def draw_answers(columns, n_rows=600):
    rng = np.random.default_rng(0)
    return pd.DataFrame([rng.choice(NAMES, 3, replace=False) for _ in range(n_rows)], columns=columns)


@pytest.mark.parametrize(
    ("task", "design", "header"),
    [
        ("slider", "tree", "target,left,right,condition,choice"),
        ("choice", "balanced", "target,left,right,condition,choice"),
        ("odd_one_out", "adaptive", "item1,item2,item3,condition,sampler,odd"),
    ],
)
def test_each_condition_lists_its_ordinary_and_shared_queries_but_no_calibration(researcher, task, design, header):
    conditions = [{"name": "1"}, {"name": "2"}]
    study = researcher.launch(
        9, True, task=task, design=design, n_queries=30, n_shared_queries=4, conditions=conditions
    )
    rows = researcher.download(study, "queries.csv")
    assert ",".join(rows[0]) == header
    assert name_queries(study, kind=Query.Kind.CALIBRATION)
    shared = name_queries(study, kind=Query.Kind.SHARED)
    for name in "12":
        expected = name_queries(study, kind=Query.Kind.ORDINARY, condition__name=name) + shared
        assert list_asked(study, [row for row in rows if row["condition"] == name]) == list_asked(study, expected)

    # The conditions' names are also those of items.
    draft = researcher.draft(9, task=task)
    assert researcher.get(route(researcher.draft(2), "queries.csv")).status_code == 409
    reply = researcher.send_table(draft, "queries/", researcher.get(route(study, "queries.csv")).getvalue())
    assert reply.status_code == 200, reply.json()
    assert list_asked(study, researcher.download(draft, "queries.csv")) == sorted(set(list_asked(study, rows)))


@pytest.mark.parametrize(
    "columns", [("target", "closer", "farther"), ("item1", "item2", "odd"), ("central", "item2", "item3")]
)
def test_an_import_lists_each_query_once_whatever_people_answered(researcher, tmp_path, columns):
    frame = draw_answers(columns)
    other_answers = frame.iloc[::-1, [0, 2, 1] if "target" in columns else [1, 2, 0]].set_axis(columns, axis=1)
    study, other = (researcher.import_table(answers.to_csv(index=False)) for answers in (frame, other_answers))
    content = researcher.get(route(study, "queries.csv")).getvalue()
    assert content == researcher.get(route(other, "queries.csv")).getvalue()

    listed = pd.read_csv(io.BytesIO(content)).iloc[:, :3].map(lambda name: name.removeprefix("'"))
    assert list_asked(study, listed.values.tolist()) == sorted(set(list_asked(study, frame.values.tolist())))
    assert 0.3 < (listed.iloc[:, 1] < listed.iloc[:, 2]).mean() < 0.7

    frame.to_csv(tmp_path / "answers.csv", index=False)
    run_command("queries", tmp_path / "answers.csv", "--out", tmp_path)
    assert (tmp_path / "queries.csv").read_bytes() == content
    with pytest.raises(tercet.Refusal, match="exists already"):
        run_command("queries", tmp_path / "answers.csv", "--out", tmp_path)


def test_an_import_keeps_its_conditions_and_says_which_queries_were_random(researcher):
    lines = ["a,b,c,x,adaptive", "a,c,b,x,random", "b,a,c,x,adaptive", "a,b,c,y,adaptive"]
    study = researcher.import_table("\n".join(["target,closer,farther,condition,sampler", *lines]))
    rows = parse_csv(researcher.get(route(study, "queries.csv")).getvalue())
    assert sorted((row["condition"], row["target"], row["sampler"]) for row in rows) == [
        ("x", "a", "random"),
        ("x", "b", "adaptive"),
        ("y", "a", "adaptive"),
    ]
