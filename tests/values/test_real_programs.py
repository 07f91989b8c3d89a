"""The same variables as Compose and envsubst come to."""

import json
import subprocess

from sselint.model import Options
from sselint.platforms.nginx.reading.envsubst import substituted
from sselint.sources.project import Project
from sselint.topology.catalogue import catalogue_of
from tests.programs import each_binary
from tests.values.sites import TEMPLATE, compose

DOTENV = r"""
# a comment
PLAIN=one two # three
export QUOTED="a # b" # c
SINGLE='$PLAIN'
HASH=a#b
EMPTY=
SPACED = four
COLON: five
MADE="${HASH}-$COLON-$$HASH"
LINES="a\nb
c \"d\""
TWICE=1
TWICE=2
"""
SERVICE = """
env_file: [.env, more.env]
environment:
  - A=${EMPTY:-default}
  - B=${EMPTY-default}
  - C=${UNSET:-${COLON}s}
  - D=${HASH:+given}${UNSET:+not}
  - E=$$HASH $HASH
  - F=${COLON:?needed}
  - HASH=own
  - SPACED
"""
FILES = {".env": DOTENV, "more.env": "TWICE=3\nLATER=${COLON}-${TWICE}\n", "compose.yaml": compose(SERVICE)}


def container():
    project = Project(["."], Options())
    return project, catalogue_of(project).services[0]


@each_binary("docker-compose", argument="program")
def test_compose(workspace, program):
    workspace.write({**FILES, TEMPLATE: ""})
    printed = subprocess.run(
        [program, "config", "--format", "json"], check=True, capture_output=True, env={"HOME": str(workspace.path)}
    )
    # It prints a file that it could read again.
    real = {
        name: text.replace("$$", "$")
        for name, text in json.loads(printed.stdout)["services"]["edge"]["environment"].items()
    }
    project, service = container()
    assert {name: value.text for name, value in catalogue_of(project).variables(service).items()} == real


@each_binary("envsubst")
def test_envsubst(workspace, envsubst):
    workspace.write({**FILES, TEMPLATE: "$A ${C}x $Ax $host ${A:-b} $$A ${UNSET} ${ A} $E\n"})
    project, service = container()
    variables = {name: value.text for name, value in catalogue_of(project).variables(service).items()}
    source, names = project.read(TEMPLATE), " ".join(f"${{{name}}}" for name in variables)
    real = subprocess.run(
        [envsubst, names], input=source.text, env=variables, check=True, capture_output=True, text=True
    )
    assert substituted(project, service, source).text == real.stdout
