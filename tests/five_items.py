"""A task that the product does not have, to show that nothing outside `tercet.tasks` counts on three items."""

from tercet.tasks.buttons import Buttons
from tercet.tasks.pick import PickTask
from tercet.tasks.procedure import Lesson, Procedure

NUMBERS = (1, 2, 3, 4)
PLACES = ("target", *(f"option{number}" for number in NUMBERS))
ROLES = ("target", "closest", "other1", "other2", "other3")
PROCEDURE = Procedure(
    title="Closest of four",
    summary="Which of four is most like the target? One tap.",
    control=Buttons(),
    layout="under-target",
    question="Which image is most like the one on top?",
    instructions=(
        "You will see one image on top and four below it. Choose the lower image that is most like the one on top."
        "\n\nIf you can't tell, go with your first impression."
    ),
    stray_words=("odd one", "slider"),
    texts={
        "keyboard": "With a keyboard: the keys 1 to 4 choose an image.",
        "practice_question": "Practice: which circle is most like the one on top?",
        "practice_same": "Circle 3 is the same size as the one on top, so choose it.",
        "target": "The target",
        **{f"option{number}": f"Option {number}" for number in NUMBERS},
        **{f"attention_option{number}": f"Attention check: choose number {number}." for number in NUMBERS},
    },
    lessons=[Lesson("practice_same", (5, 1, 2, 5, 3), 3, 3)],
    keys=[(), *((str(number),) for number in NUMBERS)],
    method="Participants saw a target and four options from {n_items} images, under {question} They chose one.",
    reading=("", "Each query's answers were combined by plurality."),
    known_fields=ROLES,
    known_captions=("Target", "Closest", "Other", "Other", "Other"),
    known_prompts=("Click the target.", "Click the image that is clearly closest.", *["Click an unlike image."] * 3),
    obvious="one option is the target itself",
    captions=("Target", *["Option"] * 4),
    list_hint="five image names per row: the target and four options",
)
CLOSEST_OF_FOUR = PickTask(
    name="closest_of_four",
    noun="four-way choice",
    places=PLACES,
    n_targets=1,
    roles=ROLES,
    chosen=1,
    pattern=(tuple((0, number) for number in NUMBERS),),
    shown_columns=PLACES,
    response_column="closest",
    column_meanings={
        "closest": ("string", "The option that was chosen."),
        **{f"option{number}": ("string", f"The option shown as number {number}.") for number in NUMBERS},
    },
    statement="found {1} closer to {0} than {2}, {3} and {4}",
    pick_name="the closest option",
    conversion="Each answer was fitted as three triplets.",
    usual_accuracy="55 to 65%",
    procedure=PROCEDURE,
)
