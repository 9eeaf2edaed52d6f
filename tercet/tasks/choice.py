"""Which of two options is closer to the target?"""

from tercet.tasks.buttons import Buttons
from tercet.tasks.procedure import Lesson, Procedure
from tercet.tasks.target import MEANINGS, TargetTask

SHARED_TEXTS = {
    "practice_question": "Practice: which circle is more like the one on top?",
    "target": "The target",
    "left": "Left option",
    "right": "Right option",
}
PROCEDURE = Procedure(
    title="Choice",
    summary="Which of two is closer? One tap, for the quickest trials.",
    control=Buttons(),
    layout="under-target",
    question="Which image is more like the one on top?",
    instructions=(
        "You will see one image on top and two below it. Choose the lower image that is more like the one on top."
        "\n\nIf you can't tell, go with your first impression."
    ),
    stray_words=("odd one", "slider"),
    texts={
        "keyboard": "With a keyboard: the left and right arrow keys choose an image.",
        "attention_left": "Attention check: ignore the images and choose the one on the left.",
        "attention_right": "Attention check: ignore the images and choose the one on the right.",
        "practice_same": "The left circle is the same size as the one on top, so choose it.",
        "practice_near": "The right circle is nearer in size to the one on top, so choose it.",
        "practice_far": "Neither circle matches, but the left one is nearer in size, so choose it.",
    }
    | SHARED_TEXTS,
    lessons=[
        Lesson("practice_same", (4, 4, 1), 1, 1),
        Lesson("practice_near", (2, 5, 1), 2, 2),
        Lesson("practice_far", (5, 3, 1), 1, 1),
    ],
    keys=[(), ("ArrowLeft",), ("ArrowRight",)],
    method=(
        "Participants saw a target and two options from {n_items} images, under {question} They chose one of the "
        "options (two-alternative forced choice). The options' sides were random."
    ),
    reading=("", "Each query's answers were combined by majority."),
    known_captions=("Target", "Closer", "Farther"),
    known_prompts=(
        "Click the target.",
        "Click the image that is clearly closer to it.",
        "Click the image that is clearly farther from it.",
    ),
    obvious="one option is the target itself",
    captions=("Target", "Option", "Option"),
    list_hint=(
        "three image names per row: the target and two options. "
        "The target is the first, unless a heading such as “target” names another column"
    ),
)
CHOICE = TargetTask(
    name="choice",
    noun="triplet",
    response_column="choice",
    column_meanings=MEANINGS | {"choice": ("string", "The option that was chosen.")},
    combination="majority",
    procedure=PROCEDURE,
)
