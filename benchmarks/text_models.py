"""How well text models predict people's answers by the cosine of their features, and which texts they can read."""

from pathlib import Path

import pandas as pd

import tercet
from benchmarks.inputs import find_data_folder
from benchmarks.markdown import print_header, print_row
from tercet.catalogue import TEXT_MODEL
from tercet.features.networks import embed_texts

MODELS = [TEXT_MODEL, "sentence-transformers/all-MiniLM-L6-v2"]
SAMPLES = {
    "Chinese": ["猫", "狗", "马", "鱼", "鸟", "锤子", "椅子", "苹果"],
    "Thai": ["แมว", "สุนัข", "ม้า", "ปลา", "นก", "ค้อน", "เก้าอี้", "แอปเปิล"],
    "Emoji": ["🐱", "🐶", "🐴", "🐟", "🐦", "🔨", "🪑", "🍎"],
}


def score(answers: Path, texts: dict[str, str]) -> list[str]:
    tables = {name: dict(zip(texts, embed_texts(name, list(texts.values())), strict=True)) for name in MODELS}
    models = {str(number): table for number, table in enumerate(tables.values())}
    found = tercet.compare(answers, models, similarity="cosine").report["models"]
    return ["{:.3f} ({:.3f} to {:.3f})".format(found[key]["accuracy"], *found[key]["interval"]) for key in models]


def count_readable(model: str, texts: list[str]) -> str:
    n_refused = 0
    for text in texts:
        try:
            list(embed_texts(model, [text]))
        except tercet.Refusal:
            n_refused += 1
    return f"{len(texts) - n_refused} of {len(texts)}"


if __name__ == "__main__":
    folder = find_data_folder(__doc__)
    print_header("Accuracy, with its 95% interval", "Texts", *MODELS)
    table = pd.read_csv(folder / "social" / "captions.csv", dtype=str)
    captions = dict(zip(table["name"], table["text"], strict=True))
    print_row("social's captions", *score(folder / "social" / "answers.csv", captions))
    words = folder / "reptiles-and-tools" / "people.csv"
    print_row("reptiles-and-tools", *score(words, {name: name for name in tercet.read(words).items}))
    print_header("Texts that are not refused", "Script", *MODELS)
    for script, samples in SAMPLES.items():
        print_row(script, *(count_readable(model, samples) for model in MODELS))
