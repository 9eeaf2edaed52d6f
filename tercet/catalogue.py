"""The names that a researcher can choose from. This module imports nothing, so that `--help` answers at once."""

# Each is a module in `tercet.methods`. The command's help and the site's form show its purpose.
METHOD_PURPOSES = {
    "auto": "the recommended map, in as many dimensions as the answers support",
    "tspte": "one map that uses how sure people were",
    "tste": "one map from plain choices",
    "reliability": "one map that gives reliable annotators more weight",
    "distances": "all distances, without a map",
    "mvte": "a map for each attribute that people compared by",
    "mixture": "a map for each attribute, using who gave each answer",
    "soe": "soft ordinal embedding",
    "ckl": "crowd kernel learning",
    "gnmds": "generalised non-metric multidimensional scaling",
    "sparse": "sparse, non-negative dimensions that can be named",
    "personal": "one shared map, with weights on its axes for each annotator",
    "map_distances": "all distances in a t-STE map, from plain choices too",
}
DEFAULT_METHOD = "auto"

# Each is a module in `tercet.tasks`, which holds the task under this name in capitals.
TASK_NAMES = ("slider", "choice", "odd_one_out", "most_central", "rank", "select", "rating", "arrangement")

# What a column of a file of answers can hold.
ROLES = {
    "target": "Target",
    "left": "Left option",
    "right": "Right option",
    "answer": "Chosen option, side or key",
    "slider": "Slider position",
    "closer": "Option found closer",
    "farther": "Option found farther",
    "left_votes": "Votes for the left option",
    "right_votes": "Votes for the right option",
    "item1": "First item",
    "item2": "Second item",
    "item3": "Third item",
    "odd": "Odd one out",
    "central": "Most central item",
    "options": "Options of a ranking, as a list",
    "choices": "Chosen options in order, as a list",
    "similarity": "Rating, where more is more alike",
    "dissimilarity": "Rating, where more is less alike",
    "item": "Item in an arrangement",
    "x": "Its position across",
    "y": "Its position up or down",
    "screen": "Which rows share a screen",
    "swapped": "Whether the two options changed sides",
    "confidence": "Confidence, from 0.5 to 1",
    "weight": "Number of answers that the row stands for",
    "annotator": "Annotator",
    "condition": "Condition",
    "session": "Session, if people came back",
    "response_ms": "Response time",
    "sampler": "How the query was chosen",
    "kind": "Kind of trial, such as practice",
    "excluded": "Whether the row is excluded",
}

# These take a number, as in option3.
NUMBERED_ROLES = ("option", "choice")
# How a model's features are compared.
SIMILARITIES = {
    "cosine": "the cosine of its features",
    "dot": "the dot product of its features",
    "euclidean": "the Euclidean distance between its features",
    "standardised": "the Euclidean distance between its standardised features",
}

# The pretrained networks that compute features by default.
IMAGE_MODEL = "facebook/dinov2-small"
TEXT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
