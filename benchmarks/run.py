"""Time sselint in turn with its peers, and each of its interfaces at two sizes. Prints Markdown.

Peers are looked up on PATH, and one that is missing is left out. docs/benchmarks.md has the method.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from chart import write_chart, write_scaffolds
from inputs import write_fleet, write_plan, write_ruleset, write_template, write_terraform
from platforms import PROJECTS, write_project
from source_tree import write_source_tree

SSELINT = [os.path.join(os.path.dirname(sys.executable), "sselint")]
GIT = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def run_once(command: Sequence[str], directory: Path) -> Timing:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if command[0] in (*SSELINT, sys.executable, "nginx") and process.returncode not in (0, int(command[0] != "nginx")):
        sys.exit(f"{' '.join(command)} ended with status {process.returncode}, so its time would mean nothing")
    return Timing(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def medians(
    commands: Sequence[Sequence[str]], directory: Path, rounds: int, reset: Callable[[], object] = lambda: None
) -> list[Timing]:
    """The commands take turns, after one round that is not counted."""
    samples: list[list[Timing]] = [[] for _ in commands]
    for _ in range(rounds + 1):
        for own, command in zip(samples, commands, strict=True):
            own.append(run_once(command, directory))
            reset()
    return [Timing(*map(statistics.median, zip(*own[1:], strict=True))) for own in samples]


def against_peers(scratch: Path, rounds: int) -> Iterator[str]:
    for sites in (1, 1000, 10_000):
        write_fleet(scratch / f"fleet{sites}", sites)
    for services in (2, 100):
        write_template(scratch / f"stack{services}.yaml", services)
        write_terraform(scratch / f"terraform{services}", services)
    parse = "import crossplane, sys; crossplane.parse(sys.argv[1])"
    peers: dict[str, Callable[[str], list[str]]] = {
        "gixy-ng": lambda path: ["gixy", path],
        "crossplane.parse": lambda path: [sys.executable, "-c", parse, path],
        "nginx -t": lambda path: ["nginx", "-t", "-p", str((scratch / path).parent), "-c", "nginx.conf"],
        "cfn-lint": lambda path: ["cfn-lint", path],
        "checkov": lambda path: ["checkov", "--skip-download", "--quiet", "--framework", "terraform", "-d", path],
    }
    races = [
        ("1 site", "nginx", "fleet1/nginx.conf", ["gixy-ng"], 5),
        ("1,000 sites", "nginx", "fleet1000/nginx.conf", ["gixy-ng", "crossplane.parse"], 1),
        ("10,000 sites", "nginx", "fleet10000/nginx.conf", ["nginx -t"], 1),
        ("10,000 sites, every route judged", "nginx --all", "fleet10000/nginx.conf", ["nginx -t"], 1),
        ("CloudFormation, 8 resources", "alb", "stack2.yaml", ["cfn-lint"], 1),
        ("CloudFormation, 400 resources", "alb", "stack100.yaml", ["cfn-lint"], 1),
        ("Terraform, 8 resources", "alb", "terraform2", ["checkov"], 1),
        ("Terraform, 400 resources", "alb", "terraform100", ["checkov"], 1),
    ]
    yield "| Work | sselint | Memory | Peer | Peer's time | Times as fast |\n|---|---|---|---|---|---|"
    for work, command, path, names, repeat in races:
        rivals = {name: peers[name](path) for name in names if shutil.which(peers[name](path)[0])}
        ours, *theirs = medians([[*SSELINT, *command.split(), path], *rivals.values()], scratch, rounds * repeat)
        for name, (seconds, *_) in zip(rivals, theirs, strict=True):
            figures = f"{seconds:.2f} s | {seconds / ours.seconds:.1f}"
            yield f"| {work} | {ours.seconds:.2f} s | {ours.megabytes:.0f} MB | {name} | {figures} |"


def against_helm(scratch: Path, rounds: int) -> Iterator[str]:
    yield "| Chart | Command | sselint | Memory | `helm template` | Times as fast |\n|---|---|---|---|---|---|"
    charts = [("services", write_chart, 20), ("services", write_chart, 200), ("scaffolds", write_scaffolds, 200)]
    for unit, write, services in charts if shutil.which("helm") else ():
        write(directory := scratch / f"{unit}{services}", services)
        words = ["check", "check --stream /chat"]
        commands = [["helm", "template", "."], *([*SSELINT, *own.split()] for own in words)]
        helm, *ours = medians(commands, directory, 3 * rounds)
        for own, (seconds, megabytes, _) in zip(words, ours, strict=True):
            figures = f"{seconds:.2f} s | {megabytes:.0f} MB | {helm.seconds:.2f} s | {helm.seconds / seconds:.2f}"
            yield f"| {services} {unit} | `{own}` | {figures} |"


def write_repository(directory: Path, sites: int) -> None:
    """A fleet under git, whose last commit breaks every route from afar."""
    write_fleet(directory, sites)
    subprocess.run(["git", "init", "-q"], cwd=directory, check=True)
    for line in ("", "proxy_ignore_client_abort on;\n"):
        with open(directory / "forwarding.conf", "a") as file:
            file.write(line)
        for step in (["add", "."], ["commit", "-qm", "change"]):
            subprocess.run([*GIT, *step], cwd=directory, check=True)


def interfaces(scratch: Path, rounds: int) -> Iterator[str]:
    def in_file(write: Callable[[Path, int], None]) -> Callable[[Path, int], None]:
        return lambda directory, size: directory.mkdir() or write(directory / "input.json", size)

    formats = ("json", "sarif", "github", "gitlab", "rdjson", "markdown")
    on_fleet = ["nginx .", "nginx . --all", "nginx . --stream /sse", "check", "routes", "nginx . --diff"]
    on_fleet += ["nginx . --fix", "nginx . --emit", *(f"nginx . --format {name}" for name in formats)]
    on_fleet += ["review --base HEAD~1 --dry-run", "sselint.lint()"]
    groups = [
        ("sites", 200, write_repository, on_fleet),
        ("source files", 500, write_source_tree, ["check --allow-empty"]),
        ("rules", 500, in_file(write_ruleset), ["cloudflare input.json --stream /mcp"]),
        ("MB of plan", 5, in_file(write_plan), ["alb input.json"]),
    ]
    yield "| Command | Small input | Time | Ten times the input | Growth | Memory |\n|---|---|---|---|---|---|"
    for unit, size, write, commands in groups:
        directories = [scratch / f"{unit}{scale}" for scale in (1, 10)]
        for directory, scale in zip(directories, (1, 10), strict=True):
            write(directory, size * scale)
        for words in commands:
            small, large = (_time_interface(words, directory, rounds) for directory in directories)
            figures = f"{small.seconds:.2f} s | {large.seconds:.2f} s | {large.seconds / small.seconds:.1f}"
            yield f"| `{words}` | {size} {unit} | {figures} | {large.megabytes:.0f} MB |"


def platforms(scratch: Path, rounds: int) -> Iterator[str]:
    commands = ["check", "check --stream /s7/sse", "check --all --diff"]
    yield f"| Platform | {' | '.join(f'`{words}`' for words in commands)} |\n|---|---|---|---|"
    for platform in PROJECTS:
        directories = {services: scratch / f"{platform}{services}" for services in (100, 1000)}
        for services, directory in directories.items():
            write_project(directory, platform, services)
        times = ([_time_interface(words, one, rounds).seconds for one in directories.values()] for words in commands)
        yield f"| {platform} | {' | '.join(f'{large:.2f} s ({large / small:.1f})' for small, large in times)} |"


def _time_interface(words: str, directory: Path, rounds: int) -> Timing:
    command = [sys.executable, "-c", f"import sselint; {words}"] if words.endswith(")") else [*SSELINT, *words.split()]

    def undo_fixes() -> None:
        if "--fix" in command:
            subprocess.run(["git", "checkout", "-q", "."], cwd=directory, check=True)

    return medians([command], directory, rounds, undo_fixes)[0]


def main() -> None:
    tables = {"peers": against_peers, "helm": against_helm, "interfaces": interfaces, "platforms": platforms}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=tables)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    # As after an ordinary install, every program runs from compiled bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as scratch:
        for name in [arguments.only] if arguments.only else tables:
            for row in tables[name](Path(scratch), arguments.rounds):
                print(row, flush=True)
            print()


if __name__ == "__main__":
    main()
