"""The site imports what the reader reads in the 21 shared files, and gives it back."""

import shlex

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from crowd.models import Study
from tests.people import route
from tests.reading.checks import list_triplets, read
from tests.reading.test_shared_files import OPTIONS, PLAIN
from tests.requirements import require_data

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("name", "flags"), (dict.fromkeys(PLAIN, "") | OPTIONS).items())
def test_a_layout_keeps_its_answers_sides_and_times(researcher, name, flags):
    path, words, study = require_data(f"other-labs/{name}"), shlex.split(flags), researcher.draft()
    fields = {"file": SimpleUploadedFile(name, path.read_bytes())}
    for flag, value in zip(words[::2], words[1::2], strict=True):
        fields.setdefault(flag[2:], []).append(value)
    assert researcher.post(route(study, "import/"), fields, format="multipart").status_code == 201
    study, answers = Study.objects.get(pk=study.pk), read(path, flags)
    singles = researcher.download(study, "single_answers.csv")
    decided = [(row["target"], row["closer"], row["farther"]) for row in singles if row["confidence"] != "0.5"]
    assert sorted(decided) == list_triplets(answers.select(answers.is_decided))

    rows = researcher.download(study, "answers.csv")
    if answers.shown is not None:
        shown = answers.items[np.take_along_axis(answers.rows, answers.shown, axis=1)].tolist()
        assert sorted([row[column] for column in answers.task.shown_columns] for row in rows) == sorted(shown)
    times = [] if answers.response_ms is None else np.rint(answers.response_ms[answers.response_ms >= 0]).tolist()
    assert sorted(int(row["response_ms"]) for row in rows if row["response_ms"]) == sorted(times)
    assert {row.get("condition") for row in rows} == set(answers.condition_names if study.has_conditions else [None])


@pytest.mark.parametrize("name", ["odd-by-name.csv", "most-central-no-header.csv"])
@pytest.mark.parametrize("download", ["triplets.csv", "single_answers.csv"])
def test_our_triplets_of_three_way_answers_are_read_as_those_answers(researcher, tmp_path, name, download):
    answers = read(require_data(f"other-labs/{name}"), OPTIONS[name])
    study = researcher.import_table(answers.to_frame().to_csv(index=False))
    (path := tmp_path / download).write_bytes(researcher.get(route(study, download)).getvalue())
    again = read(path)
    assert (again.task, set(list_triplets(again))) == (answers.task, set(list_triplets(answers)))
    assert len(read(path, "--task choice")) == 2 * len(again)
