"""The `tercet` program as a process: what it prints, how it ends, and what it loads on the way."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from crowd.management import commands
from tercet import cli

ROOT = Path(__file__).parents[2]
SLOW_TO_IMPORT = {"django", "matplotlib", "numba", "numpy", "pandas", "PIL", "scipy", "sklearn", "torch"}


@pytest.fixture
def start(tmp_path):
    def run(*arguments):
        """Return the finished process, and the modules that it imported."""
        command = [sys.executable, "-X", "importtime", ROOT / "manage.py", *arguments]
        environment = os.environ | {"TERCET_DATA_DIR": str(tmp_path / "data")}
        process = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment)
        imported = set(re.findall(r"^import time:.*\| +([\w.]+)", process.stderr, re.MULTILINE))
        assert "tercet" in imported
        assert not (tmp_path / "data").exists()
        return process, imported

    return run


def test_help_lists_every_command(start):
    process, imported = start("--help")
    site_commands = {path.stem for path in Path(commands.__file__).parent.glob("[a-z]*.py")}
    assert set(re.findall(r"^  (\w+)", process.stdout, re.MULTILINE)) >= {"fit", "serve", *cli.COMMANDS, *site_commands}
    assert not imported & SLOW_TO_IMPORT


@pytest.mark.parametrize("arguments", [*([name, "--help"] for name in cli.COMMANDS), ["help", "fit"]], ids=" ".join)
def test_a_commands_help_loads_no_slow_library(start, arguments):
    process, imported = start(*arguments)
    assert process.returncode == 0
    assert "--out" in process.stdout
    assert not imported & SLOW_TO_IMPORT


def test_a_malformed_flag_ends_with_2(start):
    process, _ = start("fit", "answers.csv", "--method", "tste", "--out", "out", "--param", "penalty")
    assert process.returncode == 2
    assert "write it as NAME=VALUE" in process.stderr


def test_a_refusal_ends_with_1(start):
    process, _ = start("features", "images", "--out", ".")
    assert process.returncode == 1
    assert process.stderr.endswith("is a folder. Give the name of a file, such as features.csv.\n")


def test_a_fit_loads_only_what_it_needs(start, tmp_path):
    (tmp_path / "answers.csv").write_text("target,closer,farther\na,b,c\nb,a,d\nc,d,a\nd,c,b\n")
    process, imported = start("fit", "answers.csv", "--method", "tste", "--out", "out")
    assert process.returncode == 0
    assert "Wrote map.csv, map.png" in process.stdout
    assert not imported & {"django", "pandas", "scipy.stats", "sklearn"}
