import shlex

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

import tercet
from crowd.analysis.triplets import load_triplets
from tests.people import name_queries, route

PLAIN = "target,closer,farther,worker\na,b,c,x\na,b,c,y\na,c,b,z\nb,a,c,x\nb,c,a,y\nc,c,a,x\n"
KEYS = "target,left,right,response\nx,y,z,a\ny,z,x,l\nz,x,y,l\n"


def send(researcher, study, tail, *texts, **fields):
    files = [SimpleUploadedFile(f"p {number}.csv", text.encode()) for number, text in enumerate(texts, 1)]
    return researcher.post(route(study, tail), {"file": files, **fields}, format="multipart")


def list_sentences(plan):
    return ["".join(example["words"]) for example in plan["in_words"]]


def list_cleaned(researcher, study):
    return [tuple(row.values()) for row in researcher.download(study, "triplets.csv")]


def test_the_preview_stores_nothing_and_says_what_was_left_out(researcher):
    study = researcher.draft()
    plan = researcher.send_table(study, "import/preview/", PLAIN).json()
    assert (plan["n_triplets"], plan["n_annotators"], plan["columns"]["annotator"]) == (5, 3, "worker")
    assert [entry["lines"] for entry in plan["left_out"]] == [[7]]
    assert (researcher.get(route(study)).json()["state"], study.items.count()) == ("draft", 0)


def test_plain_choices_are_cleaned_by_majority_and_get_no_confidence(researcher):
    study = researcher.import_table(PLAIN)
    assert list_cleaned(researcher, study) == [("a", "b", "c", "", "3"), ("b", "a", "c", "0.5", "2")]
    answers = researcher.download(study, "answers.csv")
    assert {(row["kind"], row["slider"], row["confidence"]) for row in answers} == {("imported", "", "")}
    refusal = researcher.post(route(study, "runs/"), {"method": "tspte"})
    assert "plain choices" in refusal.json()["detail"]
    assert researcher.post(route(study, "annotators/"), {"consent": True}).status_code == 409


def test_confidence_and_weights_are_kept(researcher):
    study = researcher.import_table("target,closer,farther,confidence,weight\na,b,c,0.9,1\na,b,c,0.6,1\na,c,b,0.7,3")
    assert list_cleaned(researcher, study) == [("a", "c", "b", "0.7", "3", "5.0")]


def test_excluding_an_imported_annotator_changes_the_majority(researcher):
    study = researcher.import_table(PLAIN)
    researcher.patch(route(study, "annotators/1/"), {"override": "exclude"})
    assert list_cleaned(researcher, study) == [("a", "b", "c", "0.5", "2"), ("b", "c", "a", "", "1")]


def test_names_find_their_images_without_extension_or_case(researcher):
    study = researcher.import_table("target,closer,farther\n0,1.PNG,other\n", n_items=3)
    assert {item.name: bool(item.image) for item in study.items.all()} == {
        "0": True,
        "1.PNG": True,
        "other": False,
        "2.png": True,
    }
    assert b"other" in researcher.get(study.items.get(name="other").thumbnail_url).content


def test_a_name_that_fits_two_images_names_both(researcher):
    study = researcher.draft(3)
    study.items.filter(name="1.png").update(name="0.jpg")
    [warning] = send(researcher, study, "import/preview/", "target,closer,farther\n0,2,x\n").json()["warnings"]
    assert ("0.jpg" in warning, "0.png" in warning) == (True, True)


def test_an_ambiguous_file_is_refused_with_its_first_rows_and_the_options_that_read_it(researcher):
    study = researcher.draft()
    refusal = send(researcher, study, "import/preview/", KEYS)
    assert (refusal.status_code, refusal.json()["table"]["rows"][0]) == (400, ["x", "y", "z", "a"])
    suggestions = send(researcher, study, "import/", KEYS).json()["suggestions"]
    (options,) = [suggestion["options"] for suggestion in suggestions if suggestion["options"]["scale"] == "a:l"]
    assert send(researcher, study, "import/", KEYS, **options).status_code == 201
    assert [row[:3] for row in list_cleaned(researcher, study)] == [("x", "y", "z"), ("y", "x", "z"), ("z", "y", "x")]


def test_several_files_are_read_with_the_same_options(researcher):
    study, header = researcher.draft(), "stage,one,two,three\n"
    texts = [f"{header}main,a,b,c\nwarm-up,c,a,b\n", f"{header}late,b,c,a\nmain,b,b,a\n"]
    options = {"column": ["target=one", "closer=3", "farther=three"], "where": ["stage=main", "stage=late"]}
    plan = send(researcher, study, "import/", *texts, **options).json()
    assert list_sentences(plan) == ["A0001 found b closer to a than c.", "A0002 found c closer to b than a."]
    assert ["p 2.csv:3"] in [entry["lines"] for entry in plan["left_out"]]
    assert shlex.split(plan["command"])[:4] == ["tercet", "fit", "p 1.csv", "p 2.csv"]
    stored = researcher.download(study, "single_answers.csv")
    assert sorted((row["annotator"], row["target"]) for row in stored) == [("A0001", "a"), ("A0002", "b")]


def test_the_size_limit_holds_for_the_files_together(researcher, monkeypatch):
    monkeypatch.setattr("crowd.api.tables.MAX_TABLE_BYTES", len(PLAIN) + 1)
    study = researcher.draft()
    assert send(researcher, study, "import/preview/", PLAIN).status_code == 200
    assert "the files are larger" in send(researcher, study, "import/preview/", PLAIN, PLAIN).json()["detail"]


def test_examples_show_both_sides_a_doubt_and_a_tie(researcher):
    study = researcher.draft(2)
    text = "target,left,right,slider\n" + "0,1,x,-5\n" * 6 + "0,1,x,-1\n0,1,x,0\n0,1,x,4\n"
    plan = send(researcher, study, "import/preview/", text).json()
    assert list(zip(list_sentences(plan), [example["details"] for example in plan["in_words"]], strict=True)) == [
        ("A0001 found 1 closer to 0 than x.", "100% sure. Line 2."),
        ("A0001 found 1 closer to 0 than x.", "60% sure. Line 8."),
        ("A0001 found 1 and x equally close to 0.", "A tie. Line 9."),
        ("A0001 found x closer to 0 than 1.", "90% sure. Line 10."),
    ]
    assert [(item["thumbnail"], item["is_chosen"]) for item in plan["in_words"][-1]["items"]] == [
        (study.items.get(name="0.png").thumbnail_url, False),
        (study.items.get(name="1.png").thumbnail_url, False),
        (None, True),
    ]


def test_votes_are_imported_as_weights(researcher):
    study = researcher.import_table("target,left,right,left_votes,right_votes\na,b,c,1,4\n")
    assert [(row["closer"], row["weight"]) for row in researcher.download(study, "answers.csv")] == [
        ("b", "1.0"),
        ("c", "4.0"),
    ]


@pytest.mark.parametrize(
    ("role", "words"), [("odd", "c the odd one out beside a and b"), ("central", "c the most central, between a and b")]
)
def test_three_way_answers_are_stored_as_they_were_shown(researcher, role, words):
    study, text = researcher.draft(), f"item1,item2,item3,{role}\na,c,b,c\n"
    plan = send(researcher, study, "import/preview/", text, column=f"{role}={role}").json()
    assert list_sentences(plan) == [f"A0001 found {words}."]
    assert send(researcher, study, "import/", text, column=f"{role}={role}").status_code == 201
    (row,) = researcher.download(study, "answers.csv")
    assert [row[column] for column in ("item1", "item2", "item3", role)] == ["a", "c", "b", "c"]
    expected = {"odd": [("a", "b", "c"), ("b", "a", "c")], "central": [("a", "c", "b"), ("b", "c", "a")]}
    assert [row[:3] for row in list_cleaned(researcher, study)] == expected[role]


def test_the_preview_names_the_conditions_and_offers_to_take_one(researcher):
    study = researcher.draft()
    text = "target,left,right,answer,condition,response_ms\na,b,c,b,shape,900\na,b,c,c,colour,800\n"
    plan = send(researcher, study, "import/preview/", text).json()
    assert "gives each its own map: colour and shape" in plan["notes"][-1]
    (offer,) = [suggestion for suggestion in plan["suggestions"] if "colour" in suggestion["meaning"]]
    assert send(researcher, study, "import/", text, **offer["options"]).json()["warnings"] == []
    assert list_cleaned(researcher, study) == [("a", "c", "b", "", "1")]


def test_too_many_conditions_are_pooled_only_on_request(researcher):
    study, text = researcher.draft(), "target,closer,farther,condition\n" + "".join(f"a,b,c,{n}\n" for n in range(21))
    refusal = send(researcher, study, "import/", text).json()
    assert "21 conditions" in refusal["detail"]
    assert send(researcher, study, "import/", text, **refusal["suggestions"][0]["options"]).status_code == 201
    assert list_cleaned(researcher, study) == [("a", "b", "c", "", "21")]


def test_conditions_with_long_names_stay_apart_and_a_run_must_choose_or_pool(researcher):
    study = researcher.import_table(f"target,closer,farther,condition\na,b,c,{'x' * 150}1\na,c,b,{'x' * 150}2\n")
    assert [(row[1], row[-1][-6:]) for row in list_cleaned(researcher, study)] == [("b", "x… (1)"), ("c", "x… (2)")]
    assert "Say which condition" in researcher.post(route(study, "runs/"), {"method": "tste"}).json()["detail"]
    assert researcher.post(route(study, "runs/"), {"method": "tste", "pool": True}).json()["condition"] is None


def test_an_import_keeps_which_rows_were_adaptive(researcher, tmp_path):
    rows = ["a,b,c,STE", "a,b,c,RandomSampling", "b,a,c,STE", "c,a,b,Test"]
    study = researcher.import_table("\n".join(["target,closer,farther,sampler", *rows]))
    study.refresh_from_db()
    assert load_triplets(study).is_fair_test.tolist() == [True, False, True]
    assert load_triplets(study, single=True).is_fair_test.sum() == 2
    for name, expected in [("answers.csv", [False, True, False, True]), ("triplets.csv", [True, False, True])]:
        (path := tmp_path / name).write_bytes(researcher.get(route(study, name)).getvalue())
        assert tercet.read(path).is_random.tolist() == expected


def test_a_tie_among_plain_choices_is_one_vote_and_does_not_decide(researcher):
    study = researcher.import_table("target,left,right,answer\nx,y,z,z\nx,y,z,tie\nx,y,z,z\ny,x,z,tie\n")
    assert list_cleaned(researcher, study) == [("x", "z", "y", "", "3"), ("y", "x", "z", "0.5", "1")]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (KEYS, {}),
        (KEYS, {"scale": "p:q"}),
        (PLAIN, {"scale": "p:q"}),
        (PLAIN, {"where": "worker=x"}),
        (PLAIN, {"column": "target"}),
        ("eins,zwei,drei\n1,2,3\n", {}),
        ("1,2,3\n", {}),
        ("item1,item2,item3,odd\na,b,c,f\n", {"scale": "f:j"}),
        ("target,closer,farther,stage\na,b,c,practice\na,c,b,main\n", {}),
    ],
)
def test_no_message_for_a_page_has_a_flag_of_the_command(researcher, text, options):
    reply = send(researcher, researcher.draft(), "import/preview/", text, **options).json()
    assert reply.keys() & {"detail", "notes"}
    assert "--" not in str({name: value for name, value in reply.items() if name != "command"})


def test_the_checksum_refuses_a_file_that_is_not_the_previewed_one(researcher):
    study = researcher.draft()
    checksum = send(researcher, study, "import/preview/", PLAIN).json()["checksum"]
    assert "changed" in send(researcher, study, "import/", f"{PLAIN}a,b,c,x", checksum=checksum).json()["detail"]
    assert send(researcher, study, "import/", PLAIN, checksum=checksum).status_code == 201


def test_a_launched_study_takes_no_import(researcher):
    study = researcher.launch()
    assert researcher.send_table(study, "import/", PLAIN).status_code == 409
    assert not study.answers.exists()


@pytest.mark.parametrize(
    "text",
    [
        "name,kind\n0.png,flat\n1.png,round\nlost.png,x\n",
        "kind;File\r\nflat;0.PNG\r\nround;1\r\nx;lost\r\n",
    ],
)
def test_labels_reach_their_images_and_strays_are_reported(researcher, text):
    study = researcher.launch(3)
    assert researcher.send_table(study, "labels/", text).json()["unmatched_lines"] == [4]
    assert [row["label_kind"] for row in researcher.download(study, "items.csv")] == ["flat", "round", ""]


def test_own_queries_are_exactly_those_asked(researcher):
    study = researcher.draft(4)
    text = "left,right,target\n1.png,2.png,0.png\n2.png,1.png,0.png\n0.png,1.png,3.png\n"
    assert researcher.send_table(study, "queries/", text).json() == {"n_queries": 2, "n_repeats": 1}
    assert "Line 5" in researcher.send_table(study, "queries/", f"{text}1.png,9.png,0.png").json()["detail"]
    researcher.post(route(study, "launch/"))
    asked = name_queries(study, kind="ordinary")
    assert sorted(asked) == [("0.png", "1.png", "2.png"), ("3.png", "0.png", "1.png")]
