import re

import pytest

from tests.commands import run_command
from tests.manual import assert_printed, read_blocks
from tests.requirements import ROOT


@pytest.mark.slow
def test_the_commands_print_what_the_manual_shows(tmp_path, monkeypatch, capsys):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    monkeypatch.chdir(tmp_path)
    blocks = read_blocks("fitting", "console")
    assert len(blocks) == 3
    for block in blocks:
        command, *excerpts = re.split("[\n…]", block)
        run_command(*command.removeprefix("$ tercet").split())
        printed = capsys.readouterr().out
        for shown in excerpts:
            assert_printed(shown, printed, tolerance=0.15)


def test_the_librarys_examples_print_what_the_manual_shows(capsys):
    exec("\n".join(read_blocks("library", "python")), {})
    (shown,) = read_blocks("library", "text")
    assert_printed(shown, capsys.readouterr().out)
