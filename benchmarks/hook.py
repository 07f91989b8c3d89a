"""Time the hook over a directory of checkouts, in turn with another build of sselint. Prints Markdown.

docs/benchmarks.md has the method.
"""

import argparse
import os
from pathlib import Path

from run import SSELINT, medians

HOOK = ["check", "--allow-empty", "--format", "json"]
SLOWEST_SHOWN = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, help="a directory with one checkout in each of its directories")
    parser.add_argument("other", type=os.path.abspath, help="the sselint program of the other build")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    checkouts = sorted(path for path in arguments.checkouts.glob("*") if path.is_dir())
    if not checkouts:
        parser.error(f"{arguments.checkouts} holds no directory")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    commands = [[*SSELINT, *HOOK], [arguments.other, *HOOK]]
    times = {path.name: [one.cpu_seconds for one in medians(commands, path, arguments.rounds)] for path in checkouts}
    rows = sorted(times.items(), key=lambda row: row[1], reverse=True)[:SLOWEST_SHOWN]
    total = f"All {len(times)}", [sum(column) for column in zip(*times.values(), strict=True)]
    print("| Checkout | sselint | The other build | Times as fast |\n|---|---|---|---|")
    for name, (ours, theirs) in (total, *rows):
        print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.2f} |")


if __name__ == "__main__":
    main()
