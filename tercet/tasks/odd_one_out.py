"""Which of three items is the odd one out? The other two are then the closest pair."""

from embedding.observations import CLOSEST_OF_THREE
from tercet.tasks.buttons import Buttons
from tercet.tasks.procedure import Lesson, Procedure
from tercet.tasks.three_way import SHOWN_MEANINGS, ThreeWayTask

PROCEDURE = Procedure(
    title="Odd one out",
    summary="Which of three differs most? To compare with THINGS.",
    control=Buttons(),
    layout="in-a-row",
    question="Which image is the odd one out?",
    instructions=(
        "You will see three images. Choose the one that is least like the other two."
        "\n\nIf you can't tell, go with your first impression."
    ),
    stray_words=("on top", "slider"),
    texts={
        "keyboard": "With a keyboard: the keys 1, 2 and 3 choose an image.",
        # By number, since a phone shows the images above each other.
        "attention_left": "Attention check: ignore the images and choose number 1.",
        "attention_middle": "Attention check: ignore the images and choose number 2.",
        "attention_right": "Attention check: ignore the images and choose number 3.",
        "practice_question": "Practice: which circle is the odd one out?",
        "practice_pair": "Circles 1 and 2 are the same size, so circle 3 is the odd one out.",
        "practice_large": "Circles 2 and 3 are both small, so circle 1 is the odd one out.",
        "practice_small": "Circles 1 and 3 are both large, so circle 2 is the odd one out.",
        "left": "Image 1",
        "middle": "Image 2",
        "right": "Image 3",
    },
    lessons=[
        Lesson("practice_pair", (4, 4, 1), 2, 2),
        Lesson("practice_large", (5, 1, 2), 0, 0),
        Lesson("practice_small", (4, 1, 5), 1, 1),
    ],
    keys=[("1",), ("2",), ("3",)],
    method=(
        "Participants saw three of {n_items} images in random positions, under {question} They chose the odd one out."
    ),
    reading=("", "Each query's answers were combined by plurality, which gives no result if the leading items tie."),
    known_captions=("Alike", "Alike", "Odd one"),
    known_prompts=(
        "Click one of two images that are clearly alike.",
        "Click the other.",
        "Click an image that is clearly unlike both.",
    ),
    obvious="two of the three images are the same",
    captions=("Image", "Image", "Image"),
    list_hint="three image names per row, in any order",
)

ODD_ONE_OUT = ThreeWayTask(
    name="odd_one_out",
    noun="odd-one-out answer",
    roles=("item1", "item2", "odd"),
    chosen=2,
    pattern=CLOSEST_OF_THREE,
    statement="found {2} the odd one out beside {0} and {1}",
    response_column="odd",
    column_meanings=SHOWN_MEANINGS | {"odd": ("string", "The item chosen as the odd one out.")},
    pick_name="the odd item",
    conversion="Each answer was fitted as two triplets: the other items are closer to each other than to the odd one.",
    likelihood="For the Bayesian embedding, each answer was fitted as one choice among three pairs.",
    procedure=PROCEDURE,
)
