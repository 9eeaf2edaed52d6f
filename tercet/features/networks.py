"""The pretrained networks behind the built-in features. They run here, and only their weights are fetched."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

import numpy as np

from tercet.errors import Refusal

IMAGE_MODEL = "facebook/dinov2-small"
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
IMAGE_SIDE = 224
# What transparent pixels and the margins of an oblong image become.
BACKGROUND = (128, 128, 128)
MAX_TOKENS = 512
DECIMALS = 5
NOT_INSTALLED = (
    "The built-in features need PyTorch and Transformers, which are the optional extra tercet[features]. "
    'To install it, run this in the folder that you installed Tercet from: pip install ".[features]"'
)


def is_installed() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def name_model(name: str) -> str:
    """What a result calls a model. A folder's place on this computer means nothing to a reader."""
    return folder.resolve().name if name and (folder := Path(name).expanduser()).is_dir() else name


class ImageNetwork:
    """A transformer gives its class token and mean patch token, and a convolutional network its mean activations."""

    def __init__(self, name: str) -> None:
        self._name = name
        with _explain_loading(name, "images") as (transformers, place):
            network = transformers.AutoModel.from_pretrained(place, trust_remote_code=False)
            self._network = getattr(network, "vision_model", network)
            # The processor itself would need torchvision, and would crop away what annotators saw at the edges.
            settings, _ = transformers.ImageProcessingMixin.get_image_processor_dict(place)
            self._mean, self._spread = (np.float32(settings[key]) for key in ("image_mean", "image_std"))
            # These take only the size that they were trained on.
            is_rigid = self._network.config.model_type.startswith(("vit", "clip", "siglip"))
            self._side = self._network.config.image_size if is_rigid else IMAGE_SIDE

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
    """Yield each text's mean token, at unit length."""
    with _explain_loading(name, "texts") as (transformers, place):
        network = transformers.AutoModel.from_pretrained(place, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(place, trust_remote_code=False)
    import torch

    for text in texts:
        with _explain_running(name, "texts"), torch.inference_mode():
            tokens = tokenizer(text, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
            mean = network(**tokens).last_hidden_state[0].float().mean(dim=0).numpy()
        yield _round(mean / np.linalg.norm(mean))


def _round(values: np.ndarray) -> np.ndarray:
    """Features that were saved in a table then give the very same fit."""
    return values.astype(float).round(DECIMALS)


@contextmanager
def _explain_loading(name: str, medium: str) -> Iterator[tuple[Any, str]]:
    if not is_installed():
        raise Refusal(NOT_INSTALLED)
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = Path(name).expanduser()
    try:
        yield transformers, str(folder) if folder.is_dir() else name
    except Exception as error:  # The hub, its HTTP client and each model raise their own kinds of error.
        if folder.is_dir():
            raise Refusal(f"The folder {name} holds no complete Transformers model for {medium}.") from error
        raise Refusal(
            f"Cannot load {name} as a model for {medium}. Check its name, and that this computer can reach "
            "huggingface.co, which is needed only the first time. Or download the model on another computer, and give "
            f"its folder with --model, or on the site in TERCET_{'TEXT_' * (medium == 'texts')}FEATURE_MODEL."
        ) from error


@contextmanager
def _explain_running(name: str, medium: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, AttributeError, IndexError) as error:
        raise Refusal(f"{name} is not a model for {medium} that Tercet can run.") from error
