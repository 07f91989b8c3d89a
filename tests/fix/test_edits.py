import random
import shutil
import subprocess

import pytest

from sselint.fix.diff import unified_diff
from sselint.fix.edits import apply_edits, fitting_edits
from sselint.model import Edit, Finding, Severity, Source, Span, Verdict

SOURCE = Source("a.conf", "0123456789")


def edit(start, end, text):
    return Edit(Span(SOURCE, start, end), text)


def finding(*edits):
    return Finding(Severity.ERROR, Verdict.CUT, "", Span(SOURCE), edits=edits)


def test_edits_apply_in_any_order_and_once():
    edits = [edit(8, 9, "x"), edit(2, 2, "b"), edit(2, 2, "a"), edit(2, 4, ""), edit(8, 9, "x")]
    assert apply_edits(SOURCE.text, edits) == "01ba4567x9"


def test_overlapping_edits_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        apply_edits(SOURCE.text, [edit(1, 5, ""), edit(3, 3, "x")])


def test_a_finding_that_overlaps_is_left_out_whole():
    first, second, third = finding(edit(1, 5, "x")), finding(edit(9, 9, "y"), edit(4, 6, "z")), finding(edit(1, 5, "x"))
    edits, applied = fitting_edits([first, second, third])
    assert (apply_edits(SOURCE.text, edits[SOURCE]), applied) == ("0x56789", [first, third])


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_git_applies_the_diff_of_random_changes(tmp_path):
    generator, patch, expected = random.Random(1), "", {}
    for number in range(60):
        old = [generator.choice(["a\n", "b\r\n", "}\n", "\n", "c\x0c\n"]) for _ in range(generator.randint(1, 30))]
        new = [*old]
        for _ in range(generator.randint(0, 4)):
            start = generator.randrange(len(new))
            new[start : start + generator.randint(0, 2)] = generator.choices(["a\n", "x\n"], k=generator.randint(1, 3))
        new.insert(generator.randrange(len(new)), "new\n")
        name, ending = f"site {number}.conf", generator.choice(["", "}"])
        (tmp_path / name).write_bytes(("".join(old) + ending).encode())
        expected[name] = "".join(new) + ending
        patch += unified_diff(Source(name, "".join(old) + ending), expected[name])
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch.encode(), cwd=tmp_path, check=True)
    assert {name: (tmp_path / name).read_bytes().decode() for name in expected} == expected
