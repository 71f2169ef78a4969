"""Runs the commands of docs/tutorial.md as they are written there."""

import re
import shutil

from harness import ROOT


def test_tutorial(sonde):
    shutil.copyfile(ROOT / "examples/galaxy.c", sonde.dir / "galaxy.c")
    commands = re.findall(r"^\$ (.*)", (ROOT / "docs/tutorial.md").read_text(), re.MULTILINE)
    printed = {command: sonde.command("sh", "-c", command).stdout for command in commands}

    def output(start):
        return next(text for command, text in printed.items() if command.startswith(start))

    assert output("sonde record -o before") == output("sonde record -o after") != ""
    assert re.search(r"% +add_gravity .*% +\w*pow\w* ", output("sonde report"), re.DOTALL)
    own_lines = re.findall(r"([\d.]+)% +(7[5-8]) ", output("sonde annotate"))
    assert max(own_lines, key=lambda found: float(found[0]))[1] == "78"
    assert (sonde.dir / "before.html").stat().st_size
    assert re.search(r"^ *-100% .*pow", output("sonde diff"), re.MULTILINE)
