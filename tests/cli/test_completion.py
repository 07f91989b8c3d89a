"""Tab completion, through the script that the manual tells a user to load."""

import os
import shutil
import subprocess
import sys

import pytest

# `compopt` works only at a real prompt, so this one says what it was asked for.
SCRIPT = """
eval "$(_SSELINT_COMPLETE=bash_source sselint)"
compopt() { COMPREPLY=("$2"); }
for line; do
    read -ra COMP_WORDS <<< "$line"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); COMPREPLY=()
    _sselint_completion sselint; echo "${COMPREPLY[*]}"
done
"""
ANSWERS = {
    "sselint generate ca": "caddy",
    "sselint routes --format m": "mermaid",
    "sselint check --ignore nginx-gzip,caddy-b": "nginx-gzip,caddy-buffering",
    "sselint check dep": "default",
}


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_bash_completes_commands_choices_rules_and_files(tmp_path):
    (tmp_path / "sselint").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m sselint "$@"\n')
    (tmp_path / "sselint").chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", SCRIPT, "bash", *ANSWERS], env=environment, capture_output=True, text=True)
    assert done.stdout.splitlines() == list(ANSWERS.values()), done.stderr
