"""The pretrained networks behind the built-in features. They run here, and only their weights are fetched."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from tercet.catalogue import IMAGE_MODEL, TEXT_MODEL
from tercet.errors import Refusal
from tercet.wording import count, list_some

# So that a default model's name stands for the same weights on every computer.
REVISIONS = {
    IMAGE_MODEL: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    TEXT_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
IMAGE_SIDE = 224
# What transparent pixels and the margins of an oblong image become.
BACKGROUND = (128, 128, 128)
# A sentence model's own settings. Its tokenizer often allows more tokens than the model was trained on.
SENTENCE_SETTINGS = "sentence_bert_config.json"
# For a model that states no limit.
USUAL_MAX_TOKENS = 512
N_TEXTS_NAMED = 5
N_LETTERS_QUOTED = 30
DECIMALS = 5
NOT_INSTALLED = (
    "The built-in features need PyTorch and Transformers, which are the optional extra tercet[features]. "
    'To install it, run this in the folder that you installed Tercet from: pip install ".[features]"'
)

Loaded = TypeVar("Loaded")


def is_installed() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def name_model(name: str) -> str:
    """What a result calls a model. A folder's place on this computer means nothing to a reader."""
    return folder.resolve().name if name and (folder := Path(name).expanduser()).is_dir() else name


class ImageNetwork:
    """A transformer gives its class token and mean patch token, and a convolutional network its mean activations."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._network, self._side, self._mean, self._spread = _load(name, "images", _read_image_model)

    def compute(self, file: IO[bytes]) -> np.ndarray:
        """`file` is an image as annotators see it, which is upright and in sRGB."""
        import torch
        from PIL import Image, ImageOps

        picture = Image.open(file).convert("RGBA")
        opaque = Image.alpha_composite(Image.new("RGBA", picture.size, BACKGROUND), picture).convert("RGB")
        fitted = opaque.resize([max(1, round(length * self._side / max(opaque.size))) for length in opaque.size])
        square = np.asarray(ImageOps.pad(fitted, (self._side, self._side), color=BACKGROUND), np.float32)
        pixels = torch.from_numpy((square / 255 - self._mean) / self._spread).permute(2, 0, 1)[None]
        with _explain_running(self._name, "images"), torch.inference_mode():
            states = self._network(pixel_values=pixels).last_hidden_state[0].float().numpy()
        return _round(states.mean(axis=(1, 2)) if states.ndim == 3 else np.append(states[0], states[1:].mean(axis=0)))


def embed_texts(name: str, texts: Sequence[str]) -> Iterable[np.ndarray]:
    """Yield each text's mean token, at unit length. The model reads as much of a text as its settings say."""
    network, tokenizer, max_tokens = _load(name, "texts", _read_text_model)
    import torch

    with _explain_running(name, "texts"):
        unknown = [text for text in texts if _is_mostly_unknown(text, tokenizer)]
    if unknown:
        raise Refusal(
            f"{name_model(name)} does not know most of the characters in {count(len(unknown), 'text')}, so it cannot "
            f"tell such texts apart: {list_some([*map(_quote, unknown)], N_TEXTS_NAMED)}. Reword them, or use "
            "another model or none."
        )
    for text in texts:
        with _explain_running(name, "texts"), torch.inference_mode():
            tokens = tokenizer(text, truncation=True, max_length=max_tokens, return_tensors="pt")
            mean = network(**tokens).last_hidden_state[0].float().mean(dim=0).numpy()
        yield _round(mean / np.linalg.norm(mean))


def _is_mostly_unknown(text: str, tokenizer: Any) -> bool:
    """By characters, since one unknown token can stand for a whole word."""
    known = tokenizer.decode(tokenizer(text)["input_ids"], skip_special_tokens=True)
    return 2 * _count_characters(known) <= _count_characters(text)


def _count_characters(text: str) -> int:
    """Without spaces, accents and invisible marks, which a tokenizer may drop at no loss."""
    return sum(not char.isspace() and unicodedata.category(char) not in ("Mn", "Me", "Cf") for char in text)


def _quote(text: str) -> str:
    return f"“{text}”" if len(text) <= N_LETTERS_QUOTED else f"“{text[:N_LETTERS_QUOTED]}…”"


def _round(values: np.ndarray) -> np.ndarray:
    """Features that were saved in a table then give the very same fit."""
    return values.astype(float).round(DECIMALS)


def _read_image_model(place: str, **options: Any) -> tuple[Any, int, np.floating, np.floating]:
    """Return the network, the side of its images, and the mean and spread of their colours."""
    import transformers

    # The processor itself would need torchvision, and would crop away what annotators saw at the edges.
    settings, _ = transformers.ImageProcessingMixin.get_image_processor_dict(place, **options)
    whole = transformers.AutoModel.from_pretrained(place, trust_remote_code=False, **options)
    network = getattr(whole, "vision_model", whole)
    # These take only the size that they were trained on.
    is_rigid = network.config.model_type.startswith(("vit", "clip", "siglip"))
    side = network.config.image_size if is_rigid else IMAGE_SIDE
    return network, side, np.float32(settings["image_mean"]), np.float32(settings["image_std"])


def _read_text_model(place: str, **options: Any) -> tuple[Any, Any, int]:
    """Return the network, its tokenizer, and the most tokens that it reads."""
    import transformers

    stated_limit = _read_token_limit(place, **options)
    # A tokenizer also loads without its vocabulary. So the weights come last, and show that a download was finished.
    tokenizer = transformers.AutoTokenizer.from_pretrained(place, trust_remote_code=False, **options)
    network = transformers.AutoModel.from_pretrained(place, trust_remote_code=False, **options)
    limit = min(tokenizer.model_max_length, getattr(network.config, "max_position_embeddings", USUAL_MAX_TOKENS))
    return network, tokenizer, stated_limit or limit


def _read_token_limit(place: str, **options: Any) -> int | None:
    """From a sentence model's own settings, if it has any."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    file = Path(place, SENTENCE_SETTINGS)
    if not Path(place).is_dir():
        try:
            file = Path(hf_hub_download(place, SENTENCE_SETTINGS, **options))
        except EntryNotFoundError:
            # This publisher's models have the file, so the copy on this computer is incomplete.
            if place.startswith("sentence-transformers/"):
                raise
            return None
    return json.loads(file.read_bytes()).get("max_seq_length") if file.exists() else None


def _load(name: str, medium: str, read: Callable[..., Loaded]) -> Loaded:
    """From this computer if it has the model, since asking a hub that is down takes minutes."""
    if not is_installed():
        raise Refusal(NOT_INSTALLED)
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # The hub, its HTTP client and each model raise their own kinds of error.
    if (folder := Path(name).expanduser()).is_dir():
        try:
            return read(str(folder))
        except Exception as error:
            raise Refusal(f"The folder {name} holds no complete Transformers model for {medium}.") from error
    with suppress(Exception):
        return read(name, revision=REVISIONS.get(name), local_files_only=True)
    try:
        return read(name, revision=REVISIONS.get(name))
    except Exception as error:
        setting = "TERCET_TEXT_FEATURE_MODEL" if medium == "texts" else "TERCET_FEATURE_MODEL"
        raise Refusal(
            f"Cannot load {name} as a model for {medium}. Check its name, and that this computer can reach "
            "huggingface.co, which is needed only the first time. Or download the model on another computer, and give "
            f"its folder as the model, which on the site is the setting {setting}."
        ) from error


@contextmanager
def _explain_running(name: str, medium: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, AttributeError, IndexError) as error:
        raise Refusal(f"{name} is not a model for {medium} that Tercet can run.") from error
