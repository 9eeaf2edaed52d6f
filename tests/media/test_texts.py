import io

import openpyxl
import pytest

from crowd.studies import items
from crowd.studies.uploads import upload_files
from tests.files import draw, pack
from tests.media.uploading import launch, upload
from tests.memory import measure_memory
from tests.people import Volunteer, route

TEXTS = {"greeting": 'Hello, "you"; there', "arabic": "مرحبا بالعالم", "tag": "<b>猫</b>", "sum": "=1+1"}
TABLE = 'name,text\ngreeting,"Hello, ""you""; there"\narabic,مرحبا بالعالم\ntag,<b>猫</b>\nsum,=1+1\n'


def list_texts(study):
    return dict(study.items.order_by("id").values_list("name", "text"))


def save_workbook():
    book = openpyxl.Workbook()
    for row in [("Name", "Text"), *TEXTS.items()]:
        book.active.append(row)
    book.active["B5"].data_type = "s"
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\n \n"])
def test_each_line_of_a_text_file_is_an_item_whatever_it_holds(researcher, encoding, newline):
    lines = [*TEXTS.values(), '"unclosed', "[1]", "007"]
    study, skipped = upload(researcher, {"Words.TXT": newline.join(lines).encode(encoding)})
    assert (study.medium, list(list_texts(study).values()), skipped) == ("text", lines, {})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", TABLE.encode()),
        ("a.txt", TABLE.replace("name,text", " name , text ").encode()),
        ("a.csv", ("My stimuli\n\n" + TABLE.replace("name,text", "NAME, Text") + ",\n").encode("utf-8-sig")),
        ("a.tsv", "\n".join(f"{text}\t{name}" for name, text in [("name", "text"), *TEXTS.items()]).encode("utf-16")),
        ("a.xlsx", save_workbook()),
    ],
    ids=range(5),
)
def test_a_table_gives_names_and_texts_however_it_was_saved(researcher, name, content):
    study, skipped = upload(researcher, {name: content})
    assert (list_texts(study), skipped) == (TEXTS, {})


def test_bad_rows_are_named_and_the_rest_are_taken(researcher):
    table = f'name,text\na,"one\nparagraph"\nb,\nc,{"x" * 2_001}\nd,too,many\ne,fine\nf,fine\n'
    study, skipped = upload(researcher, {"a.csv": table.encode()})
    assert list_texts(study) == {"a": "one\nparagraph", "e": "fine"}
    causes = {"b": "no text", "c": "2,000 characters", "d": "double quotes", "f": "duplicate of e"}
    assert {name: cause for name, cause in causes.items() if cause in skipped[name]} == causes


WORDS = ["ice cream", 'a "big", red car', "NA", "total"]
QUOTED_WORDS = 'ice cream\n"a ""big"", red car"\nNA\ntotal\n'


@pytest.mark.parametrize(
    ("name", "text", "noted"),
    [
        ("a.csv", QUOTED_WORDS, WORDS[:1]),
        ("a.txt", QUOTED_WORDS, []),
        ("a.csv", f"Word\n{QUOTED_WORDS}", []),
        ("a.csv", f"My own list\n\nword\n{QUOTED_WORDS}", []),
        ("a.csv", f"stimuli\n{QUOTED_WORDS}".replace("\n", ",,\r\n"), []),
        ("a.csv", 'text\nice cream\na "big", red car\nNA\ntotal', []),
        ("a.csv", '"","x"\n"1","ice cream"\n"2","a ""big"", red car"\n"3","NA"\n"4","total"\n', []),
        ("a.csv", 'kind,word\nx,ice cream\ny,"a ""big"", red car"\nz,NA\nw,total\n', []),
    ],
)
def test_one_column_of_texts_needs_no_names_and_loses_its_quoting(researcher, name, text, noted):
    reply = researcher.upload(researcher.draft(), {name: text.encode()}).json()
    assert sorted((item["name"], item["text"]) for item in reply["items"]) == sorted(zip(WORDS, WORDS, strict=True))
    assert [note["name"] for note in reply["notes"]] == noted


@pytest.mark.parametrize(
    "text",
    [
        "word,frequency\nmean,3\ncat,4\nTotal,7\n",
        "name,text,rating\na,mean,3\nb,cat,4\nTotal,,7\n",
        "name,text\na,mean\nb,cat\nTotal,2\n",
    ],
)
def test_a_row_of_totals_is_no_stimulus(researcher, text):
    study, skipped = upload(researcher, {"a.csv": text.encode()})
    assert (list(list_texts(study).values()), list(skipped)) == (["mean", "cat"], ["Total"])


@pytest.mark.parametrize("heading", [[], ["Words"]])
def test_a_word_that_could_be_a_heading_stays_in_its_list(researcher, heading):
    book, words = openpyxl.Workbook(), ["face", "cat", "image", "name", "word", "mean"]
    for word in heading + words:
        book.active.append([word])
    book.save(content := io.BytesIO())
    study, skipped = upload(researcher, {"a.xlsx": content.getvalue()})
    assert (list(list_texts(study).values()), skipped) == (words, {})


def test_a_studys_own_table_of_items_gives_its_texts_again(researcher):
    study, _ = upload(researcher, {"a.csv": TABLE.encode()})
    copy, skipped = upload(researcher, {"items.csv": researcher.get(route(study, "items.csv")).getvalue()})
    assert (list_texts(copy), skipped) == (TEXTS, {})


def test_a_table_without_the_headings_is_not_guessed_at(researcher):
    study, skipped = upload(researcher, {"a.csv": b"cat,animal\ndog,animal\n"})
    assert (study.items.count(), "headings name and text" in skipped["a.csv"]) == (0, True)


def test_beside_images_other_media_are_skipped(researcher):
    files = {"a notes.txt": b"Taken in May", "IMG_1.MOV": b"a Live Photo", "IMG_1.png": draw(1)}
    study, skipped = upload(researcher, {"photos.zip": pack(files)})
    assert (study.medium, list(list_texts(study)), set(skipped)) == ("image", ["IMG_1.png"], set(files) - {"IMG_1.png"})
    study, skipped = upload(researcher, {"words.txt": b"cat"}, study)
    assert "cannot also have texts" in skipped["words.txt"]


def test_the_default_wording_follows_the_medium_and_the_researchers_own_stays(researcher):
    study, _ = upload(researcher, {"a.txt": b"cat"}, researcher.draft(instructions="Think of the image of each."))
    assert ("text" in study.question, study.instructions) == (True, "Think of the image of each.")
    researcher.delete(route(study, f"items/{study.items.get().pk}/"))
    study, skipped = upload(researcher, {"a.png": draw(1)}, study)
    assert (study.medium, "image" in study.question, skipped) == ("image", True, {})


def test_a_trial_holds_the_texts_and_not_their_names(researcher):
    study = launch(researcher, {"a.csv": TABLE.encode()})
    target = Volunteer(study).trials[0]["target"]
    assert (set(target), target["medium"]) == ({"id", "url", "medium", "text"}, "text")
    assert target["text"] == study.items.get(pk=target["id"]).text


@pytest.mark.parametrize(("encoding", "noted"), [("utf-8", []), ("windows-1252", ["café"])])
def test_a_text_that_is_not_in_unicode_gets_a_note(researcher, encoding, noted):
    reply = researcher.upload(researcher.draft(), {"a.txt": "café\ntea".encode(encoding)}).json()
    assert [item["text"] for item in reply["items"]] == ["café", "tea"]
    assert [note["name"] for note in reply["notes"]] == noted


@pytest.mark.parametrize(
    ("name", "part", "cause"),
    [
        ("a.txt", "word\n", "more than 10,000 texts"),
        ("a.txt", "word ", "more than 2,000 characters"),
        ("a.csv", '"a, b"\n', "more than 10,000 texts"),
        ("a.csv", "name,text\n", "more than 10,002 rows"),
    ],
)
def test_a_huge_file_is_refused_without_holding_all_its_lines(researcher, tmp_path, name, part, cause):
    study = researcher.draft()
    (path := tmp_path / name).write_text(part * (10**7 // len(part)))
    with measure_memory() as memory:
        report = upload_files(study=study, files=[(name, path)])
    assert cause in report.skipped[0].reason
    assert memory.peak < 6 * path.stat().st_size


def test_many_words_share_transactions_and_keep_their_order(researcher, tmp_path, django_assert_max_num_queries):
    study, words = researcher.draft(), [f"word{number}" for number in range(1_000)]
    (path := tmp_path / "a.txt").write_text("\n".join(["word0", *words, "x" * 2_001, "word1"]))
    with django_assert_max_num_queries(100):
        report = upload_files(study=study, files=[("a.txt", path)])
    assert list(study.items.order_by("id").values_list("text", flat=True)) == words
    assert [item.pk for item in report.items] == sorted(study.items.values_list("id", flat=True))
    reasons = ["It is a duplicate of word0.", "It has more than 2,000 characters.", "It is a duplicate of word1."]
    assert [remark.reason for remark in report.skipped] == reasons


def test_a_study_takes_texts_until_it_is_full(researcher, monkeypatch):
    monkeypatch.setattr(items, "MAX_ITEMS", 3)
    study, skipped = upload(researcher, {"a.csv": b"name,text\nx,a\nx,b\nx (2),c\ny,d"})
    assert list_texts(study) == {"x": "a", "x (2)": "b", "x (2) (2)": "c"}
    assert skipped == {"y": "A study holds at most 3 items."}
