"""What some tests need from the machine."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED_DATA = Path(os.environ.get("TERCET_TEST_DATA", ROOT.parent / "shared" / "data"))


def require_program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    return report_missing(names[0])


def report_missing(name):
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not installed, and CI must install it")
    pytest.skip(f"{name} is not installed")


def require_data(name):
    if not (SHARED_DATA / name).exists():
        pytest.skip(f"the third-party data {name} is not in {SHARED_DATA}; set TERCET_TEST_DATA")
    return SHARED_DATA / name


def require_model(name):
    """The first use downloads it."""
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(name, "config.json")
    except OSError:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"{name} cannot be downloaded from the Hugging Face hub")
