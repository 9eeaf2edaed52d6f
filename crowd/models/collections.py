"""How a study collects its answers."""

import random

from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from crowd.models.presentation import COMMON, Presentation, validate_colour
from crowd.models.settings import declare, list_settings
from crowd.models.studies import Study
from tercet.designs import BALANCED, DESIGNS, Design

MAX_QUERIES = 1_000_000
# As in Mojsilovic and Ukkonen (2019).
USUAL_ANSWERS_PER_QUERY = 5
MAX_CALIBRATION_QUERIES = 100
MAX_SHARED_QUERIES = 1_000
MAX_PASSES = 50
MAX_SESSIONS = 12

DEFAULT_CONSENT = (
    "Taking part is voluntary, and you can stop at any time. We store your answers, when you gave them and how long "
    "each took, and the participant id if your link has one. We do not store your name or IP address. Answers may be "
    "published under a pseudonym. You get a receipt code with which you can withdraw them."
)
LONG_TEXT = [MaxLengthValidator(50_000)]
MARKDOWN = "In Markdown: **bold**, lists, # headings and [links](https://example.org)."
LANGUAGE_TAG = RegexValidator(r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*\Z", "Use a language tag such as en, he or pt-BR.")
CURRENCY_CODE = RegexValidator(r"^[A-Za-z]{3}\Z", "Use a code of three letters, such as USD, EUR or GBP.")
PARAMETER_NAME = RegexValidator(r"^[A-Za-z0-9_.-]+\Z", "Use only letters, digits, dots, hyphens and underscores.")


def _between(lowest: int, highest: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(lowest), MaxValueValidator(highest)]


def list_designs() -> list[tuple[str, str]]:
    """A function, so that a new design needs no migration."""
    return [(name, design.title) for name, design in DESIGNS.items()]


def draw_seed() -> int:
    return random.randrange(2**31)


class Collection(models.Model):
    """A study's design, presentation, consent, checks, stopping rules and panel. An imported study has none.

    It changes only under its study's lock.
    """

    class Panel(models.TextChoices):
        PROLIFIC = "prolific"
        SONA = "sona", "SONA"
        CONNECT = "connect", "CloudResearch Connect"
        OTHER = "other", "Another panel"

    class Assignment(models.TextChoices):
        BETWEEN = "between", "Each annotator does one condition"
        WITHIN = "within", "Everyone does every condition, one block after another"

    study = models.OneToOneField(Study, models.CASCADE, related_name="collection")

    design = declare(
        models.CharField(max_length=20, choices=list_designs, default=BALANCED.name), frozen_as="The design"
    )
    # For each condition. In a draft, the requested number, which may be empty. After launch, the actual number.
    n_queries = declare(
        models.PositiveIntegerField(null=True, blank=True, validators=_between(1, MAX_QUERIES)),
        "settings",
        "Number of queries",
        "A query is a set of items to compare. Leave empty for a number that suits your items and task.",
        frozen_as="The number of queries",
    )
    answers_per_query = declare(
        models.PositiveIntegerField(default=USUAL_ANSWERS_PER_QUERY, validators=_between(1, 1_000)),
        "settings",
        hint="How many annotators answer each query.",
    )
    trials_per_annotator = declare(
        models.PositiveIntegerField(default=100, validators=_between(1, 100_000)),
        "settings",
        hint="Not counting calibration. The launch page says how long they take.",
    )
    n_passes = declare(
        models.PositiveIntegerField(null=True, blank=True, validators=_between(1, MAX_PASSES)),
        "passes",
        hint="With your own list: how often everyone is asked all of it. If empty, it is shared out.",
        frozen_as="The number of times that the list is asked",
    )
    # It decides which queries a launch draws, here or on another installation.
    seed = models.PositiveIntegerField(default=draw_seed)

    assignment = declare(
        models.CharField(max_length=10, choices=Assignment, default=Assignment.BETWEEN),
        "assignment",
        "Who does which condition",
        frozen_as="The assignment to conditions",
    )
    break_seconds = declare(
        models.PositiveIntegerField(default=0, validators=_between(0, 1_800)),
        "assignment",
        "Least break between blocks (seconds)",
        "If everyone does every condition. With 0, they go on when they are ready.",
        frozen_as="The break",
    )
    # See `crowd.studies.sessions`.
    sessions = declare(
        models.JSONField(default=list, blank=True),
        hint=f"Up to {MAX_SESSIONS} of {{name, min_gap_hours}}, in their order. The same people return for each.",
    )

    # `presentation` has those of these that are in force.
    background = declare(
        models.CharField(max_length=40, blank=True, default="", validators=[validate_colour]),
        "presentation",
        "Background colour",
        "Of the trials, such as #808080 or black. Leave empty for light grey.",
        frozen_as="The background colour",
    )
    max_item_size = declare(
        models.PositiveIntegerField(null=True, blank=True, validators=_between(48, 4_096)),
        "presentation",
        "Largest size of an item (CSS pixels)",
        "Items are smaller where the window has no room. Leave empty for about 440.",
        frozen_as="The size of the items",
    )
    lossless = declare(
        models.BooleanField(default=False),
        "presentation",
        "Show images without loss, at their original pixels",
        "Each pixel takes one pixel of the screen, unless the image does not fit. Set this before you upload.",
        frozen_as="The compression of the images",
    )
    uses_sound = declare(
        models.BooleanField(default=False),
        "presentation",
        "Play the videos with their sound",
        "Annotators then play one at a time, after a volume check. Otherwise all three loop, muted.",
        frozen_as="The sound",
    )
    equalises_loudness = declare(
        models.BooleanField(default=False),
        "presentation",
        "Equalise loudness",
        "Each clip is turned up or down to the same average loudness. Leave it off if you ask about loudness.",
        frozen_as="The loudness",
    )
    viewing_ms = declare(
        models.PositiveIntegerField(null=True, blank=True, validators=_between(50, 120_000)),
        "presentation",
        "Viewing time (ms)",
        "The items then disappear, and an answer is still due. Say so in the instructions. Leave empty for no limit.",
        frozen_as="The viewing time",
    )
    pause_ms = declare(
        models.PositiveIntegerField(null=True, blank=True, validators=_between(0, 30_000)),
        "presentation",
        "Blank pause before each trial (ms)",
        frozen_as="The pause",
    )
    min_screen_width = declare(
        models.PositiveIntegerField(null=True, blank=True, validators=_between(0, 3_840)),
        "presentation",
        "Minimum screen width (CSS pixels)",
        "A narrower window cannot start, and is told so before consent. 1000 keeps out phones.",
        frozen_as="The minimum screen width",
    )
    full_screen = declare(
        models.BooleanField(default=False),
        "presentation",
        "Show the trials in full screen",
        "Where the browser allows it. An annotator can always leave it.",
        frozen_as="The full screen",
    )

    information = declare(
        models.TextField(blank=True, validators=LONG_TEXT),
        "consent",
        "Information sheet",
        f"Shown at the top of the first page. {MARKDOWN}",
        is_published=False,
    )
    consent = declare(
        models.TextField(default=DEFAULT_CONSENT, validators=LONG_TEXT),
        "consent",
        "Consent text",
        "Shown just above the button for giving consent.",
        is_published=False,
    )
    contact = declare(
        models.CharField(max_length=300, blank=True),
        "consent",
        hint="A name and an email address, for questions and complaints.",
        is_published=False,
    )
    approval_number = declare(models.CharField(max_length=200, blank=True), "consent", is_published=False)
    debrief = declare(
        models.TextField(blank=True, validators=LONG_TEXT),
        "consent",
        hint="Shown on the last page, and sent to the browser only then.",
    )

    language = declare(
        models.CharField(max_length=35, default="en", validators=[LANGUAGE_TAG]),
        "texts",
        hint="A tag such as en, de or pt-BR, which tells screen readers which language to use.",
    )
    right_to_left = declare(models.BooleanField(default=False), "texts", "The language is written from right to left")
    # The researcher's wording, under the keys of `crowd.studies.texts`.
    texts = declare(models.JSONField(default=dict, blank=True))

    has_practice = declare(
        models.BooleanField(default=False),
        "training",
        "Teach the task with practice trials",
        "They use plain items of Tercet's own, and give feedback. Their answers are not stored.",
        frozen_as="The practice",
    )
    comprehension_question = declare(
        models.CharField(max_length=500, blank=True),
        "training",
        hint="Optional. Shown with the instructions. Two wrong attempts end the session.",
        frozen_as="The comprehension check",
    )
    comprehension_options = declare(
        models.JSONField(default=list, blank=True),
        "training",
        "Answer options",
        "One per line, with the correct option first. Annotators see them in random order.",
        frozen_as="The comprehension check",
    )

    # See `crowd.studies.questionnaire`.
    questionnaire = declare(
        models.JSONField(default=list, blank=True),
        hint="Up to 12 of {name, text, kind: choice, number or text, options, when: before or after, required}.",
        frozen_as="The questionnaire",
    )
    publishes_free_text = declare(
        models.BooleanField(default=False),
        hint="Whether the archive's annotators.csv includes the questionnaire's free text.",
        is_copied=False,
    )

    max_calibration_errors = declare(
        models.PositiveIntegerField(default=2, validators=_between(0, MAX_CALIBRATION_QUERIES)),
        "quality",
        "Wrong calibration answers allowed",
    )
    screens_out = declare(
        models.BooleanField(default=False),
        "quality",
        "End the session if an annotator fails calibration",
        "This saves their time and your money, but leaves no answers to use if you later relax the rule. "
        "Otherwise they continue, and their answers are stored but not used.",
    )
    n_attention_checks = declare(
        models.PositiveIntegerField(default=0, validators=_between(0, 20)),
        "quality",
        "Attention checks",
        "Trials that tell the annotator what to answer, spread through the session.",
        frozen_as="The number of attention checks",
    )
    max_attention_errors = declare(
        models.PositiveIntegerField(default=1, validators=_between(0, 20)),
        "quality",
        "Failed attention checks allowed",
        "An annotator who fails more than this is excluded, and their session ends. "
        "Prolific requires you to allow at least 1.",
    )
    n_repeats = declare(
        models.PositiveIntegerField(default=0, validators=_between(0, 100)),
        "quality",
        "Repeated trials",
        "Earlier trials that are shown again to measure consistency, and left out of the results. "
        "Flagging an inconsistent annotator takes at least 10.",
        frozen_as="The number of repeats",
    )
    n_shared_queries = declare(
        models.PositiveIntegerField(default=0, validators=_between(0, MAX_SHARED_QUERIES)),
        "quality",
        "Shared queries",
        "Random queries that everyone answers on top of their own, and that no map is fitted to. "
        "They test the map, and show how far annotators agree. About 30 are enough for that.",
        frozen_as="The number of shared queries",
    )

    answer_budget = declare(
        models.PositiveIntegerField(null=True, blank=True, validators=_between(1, 10**9)),
        "stopping",
        "Close after this many answers",
        "Counts every paid answer, including calibration and excluded annotators. Leave empty for no limit.",
    )
    closes_when_flat = declare(
        models.BooleanField(default=False),
        "stopping",
        "Close when the map stops improving",
        "The study closes when doubling the answers would add less than 0.25 percentage points of accuracy.",
    )

    panel = declare(models.CharField(max_length=10, choices=Panel, blank=True), "panel", frozen_as="The panel")
    id_parameter = declare(
        models.CharField(max_length=50, blank=True, validators=[PARAMETER_NAME]),
        "panel",
        "URL parameter for the participant id",
        "Leave empty to use the panel's default.",
        frozen_as="The id's name in the link",
        is_published=False,
    )
    # A completion code or URL for each outcome. They belong to one study on the panel.
    exits = declare(models.JSONField(default=dict, blank=True), is_copied=False, is_published=False)
    hourly_pay = declare(
        models.DecimalField(max_digits=9, decimal_places=2, null=True, blank=True, validators=_between(0, 10**6)),
        "budget",
        is_published=False,
    )
    # An ISO 4217 code. Empty if nobody has said which it is.
    currency = declare(
        models.CharField(max_length=3, blank=True, default="USD", validators=[CURRENCY_CODE]),
        "budget",
        hint="Such as USD, EUR or GBP.",
        is_published=False,
    )
    expected_exclusions = declare(
        models.PositiveIntegerField(default=20, validators=_between(0, 90)),
        "budget",
        "Expected exclusions (%)",
        is_published=False,
    )

    # Keeps a draft's setting while it tries a design that fixes it.
    answers_before_adaptive = models.PositiveIntegerField(null=True)
    # The shared queries that its design brought. They go with the design, unless the researcher changed their number.
    n_shared_by_design = models.PositiveIntegerField(default=0)
    # Empty until calibration is chosen, which differs from choosing to have none.
    n_calibration = models.PositiveIntegerField(null=True)
    # Empty unless its budget or its forecast closed the study.
    closed_because = models.CharField(max_length=100, blank=True, default="")
    # How often the first page was opened. Nothing else is known of those who did not consent.
    n_arrivals = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"collection of study {self.study_id}"

    @property
    def design_spec(self) -> Design:
        return DESIGNS[self.design]

    @property
    def is_within(self) -> bool:
        return self.assignment == self.Assignment.WITHIN

    @property
    def has_sessions(self) -> bool:
        """Whether there are several. With one, nothing mentions it."""
        return len(self.sessions) > 1

    @property
    def n_sessions(self) -> int:
        return len(self.sessions) or 1

    def name_session(self, number: int) -> str:
        """Empty unless there are several."""
        return self.sessions[number - 1]["name"] if self.has_sessions else ""

    @property
    def asks_whole_list(self) -> bool:
        return bool(self.n_passes) and self.design_spec.uses_list

    @property
    def n_copies(self) -> int:
        """How often one annotator may get a query. It is stored once for each time."""
        return self.n_passes if self.n_passes and self.asks_whole_list else 1

    @property
    def n_wanted_answers(self) -> int:
        """In one condition and session of a launched study."""
        return (self.n_queries or 0) * self.n_copies * self.answers_per_query

    @property
    def fixed_answers_per_query(self) -> int | None:
        """After a launch, more answers to each query are the only way to lengthen a study that does not adapt."""
        design = self.design_spec
        return design.answers_per_query if self.study.is_draft or design.adapts else None

    @property
    def presentation_settings(self) -> tuple[str, ...]:
        return COMMON + self.study.medium_spec.settings

    @property
    def presentation(self) -> Presentation:
        own = Presentation(
            **{name: getattr(self, name) for name in self.presentation_settings}, **self.study.medium_spec.fixed
        )
        return own._replace(equalises_loudness=own.equalises_loudness and own.uses_sound)

    @property
    def n_ordinary_trials(self) -> int:
        """Of one annotator in one condition and session."""
        return self.count_ordinary_trials(self.n_queries or MAX_QUERIES)

    def count_ordinary_trials(self, n_queries: int) -> int:
        return n_queries * self.n_copies if self.asks_whole_list else min(self.trials_per_annotator, n_queries)

    def count_later_trials(self, block_length: int, n_blocks: int) -> int:
        """Those of all kinds in a session, after its calibration."""
        n_ordinary = n_blocks * block_length
        extras = sum(min(count, n_ordinary) for count in (self.n_attention_checks, self.n_repeats))
        return n_ordinary + extras + n_blocks * self.n_shared_queries


SETTINGS = list_settings(Study) | list_settings(Collection)
