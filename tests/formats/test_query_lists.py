import pytest

from crowd.errors import Refusal
from tercet.files.names import NameMatcher
from tercet.reading.query_lists import read_queries
from tercet.tasks import CHOICE

NUMBERS = [f"{number}.png" for number in range(6)]
WORDS = ["cat.png", "dog.png", "hen.png", "owl.png"]
LETTERS = ["a.png", "b.png", "c.png", "x.png"]


@pytest.fixture
def read(tmp_path):
    def read_text(text, names=NUMBERS):
        (path := tmp_path / "list.csv").write_text(text)
        return read_queries(path, "list.csv", names, 100, CHOICE)

    return read_text


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("left,right,target_filename", 2),
        ("Left image,Target image,Right image", 1),
        ("imgLeft,imgRight,imgTarget", 2),
        ("a,b,query", 2),
        ("ref1,query,ref2", 1),
        ("A,B,X", 2),
        ("stim_A,stim_X,stim_B", 1),
        ("left,middle,right", 1),
        ("one,two,the target picture", 2),
        ("query,target,foil", 1),
        ("A,B,C", 0),
        ("item1,item2,item3", 0),
        ("Ziel,links,rechts", 0),
        ("My list,by me,today\nleft,right,target", 2),
    ],
)
def test_the_target_is_the_column_that_its_heading_names(read, header, target):
    assert [row[0] for row in read(f"{header}\n0.png,1.png,2.png\n3.png,4.png,5.png\n")] == [target, 3 + target]


@pytest.mark.parametrize(
    "text",
    [
        "trial,target,left,right\n1,3,4,5\n2,0,1,2\n",
        "trial,first,second,third\n1,3,4,5\n2,0,1,2\n",
        "query,left,right,target,correct\n1,4,5,3,4\n2,1,2,0,1\n",
        ",target,left,right\n0,3,4,5\n1,0,1,2\n",
        "3.jpg,4.JPEG,stimuli/5.tif\n0,1.PNG,2\n",
    ],
)
def test_other_columns_and_other_extensions_do_not_matter(read, text):
    assert read(text) == [[3, 4, 5], [0, 1, 2]]


def test_headings_may_be_images_names(read):
    assert read("A,B,X\na.png,b.png,c.png\n", LETTERS) == [[2, 0, 1]]
    assert read("A,B,X\na,b,c\n", LETTERS[:3]) == [[2, 0, 1]]
    assert read("a.png,b.png,x.png\n", LETTERS) == [[0, 1, 3]]


@pytest.mark.parametrize(
    ("text", "names", "cause"),
    [
        ("x.png,y.png,z.png\n0.png,1.png,2.png\n", NUMBERS, "Line 1 .* “x.png”"),
        ("97,98,99\n0,1,2\n", NUMBERS, "Line 1 .* “97”"),
        ("0,1,99\nx,y,z\n0,1,2\n", NUMBERS, "Line 1 .* “99”"),
        ("emu,yak,elk\ncat,dog,hen\n", WORDS, "Line 1 .* “emu”"),
        ("trial,target,left,right\n1,lost,4,5\n", NUMBERS, "Line 2 .* “lost”"),
        ("a,b,x\nc,b,a\n", LETTERS, "could be headings or a query"),
        ("left,foo,bar\n0,1,2\n", NUMBERS, "does not say which column is the target"),
        ("anchor,query,other\n0,1,2\n", NUMBERS, "could each be the target"),
        ("trial,left,right\n1,4,5\n", NUMBERS, "needs three columns"),
        ("0,1,2\n3,,5\n", NUMBERS, "Line 2 .* fewer than three"),
        ("0,1,2,3\n", NUMBERS, "4 columns name items"),
    ],
)
def test_a_list_is_never_read_by_a_guess(read, text, names, cause):
    with pytest.raises(Refusal, match=cause):
        read(text, names)


def test_a_name_finds_its_image_if_only_one_fits():
    matcher = NameMatcher(["1.png", "cats/a.png", "dogs/a.png", "b.png", "b.jpg"])
    names = ["1.jpg", "1.5", "dogs/a.jpg", "cats/a", "a.jpg", "b.jpg", "b.gif"]
    assert [matcher.find(name) for name in names] == [0, None, 2, 1, None, 4, None]
