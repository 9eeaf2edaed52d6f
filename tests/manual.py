"""The manual's examples, and what they are said to print."""

import re

import pytest

from tests.requirements import ROOT

NUMBER = r"\d+\.\d+"


def read_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text(), re.DOTALL)


def assert_printed(shown, printed, tolerance=0.03):
    """Another processor rounds differently, which can move a sampler's last digit."""
    words = re.split(NUMBER, " ".join(shown.split()))
    found = re.search(f"({NUMBER})".join(map(re.escape, words)), " ".join(printed.split()))
    assert found, shown
    expected = [float(number) for number in re.findall(NUMBER, shown)]
    assert [float(number) for number in found.groups()] == pytest.approx(expected, rel=0.02, abs=tolerance)
