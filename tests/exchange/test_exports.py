from crowd.exchange import answer_tables
from tests.files import draw
from tests.people import Volunteer, route


def test_an_empty_study_exports_headers(researcher):
    study = researcher.launch()
    reply = researcher.get(route(study, "triplets.csv"), headers={"Accept": "text/csv"})
    assert reply.getvalue() == b"target,closer,farther,confidence,n_answers\r\n"
    assert researcher.download(study, "answers.csv") == []


def test_names_stay_text_in_a_spreadsheet(researcher):
    study = researcher.draft()
    names = ["=1+1.png", "'=1+1.png", "-cat.png", 'a,"b".png', "café.png"]
    researcher.upload(study, {f"{number}.png": draw(number) for number in range(5)}, names=names)
    researcher.post(route(study, "launch/"))
    Volunteer(study).calibrate().finish(-2)
    for name in ("triplets.csv", "answers.csv"):
        assert researcher.get(route(study, name)).getvalue().startswith(b"\xef\xbb\xbf")
        targets = {row["target"] for row in researcher.download(study, name)}
        assert targets == {"'=1+1.png", "''=1+1.png", "'-cat.png", 'a,"b".png', "café.png"}
    assert researcher.download(study, "answers.csv")[-1]["slider"] == "-2"


def test_answers_cross_pages_whole_and_carry_no_external_id(researcher, monkeypatch):
    monkeypatch.setattr(answer_tables, "PAGE_SIZE", 7)
    study = researcher.launch(calibrated=True, trials_per_annotator=10)
    Volunteer(study, external_id="panel-123").calibrate().finish()
    rows = researcher.download(study, "answers.csv")
    assert len({row["trial"] for row in rows}) == len(rows) == 21
    assert [row[row["correct_side"]] for row in rows[:11]] == [row["target"] for row in rows[:11]]
    assert "panel-123" not in str(rows)
