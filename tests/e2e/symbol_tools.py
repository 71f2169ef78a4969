"""What the tests of symbols share. binutils is their source of truth."""

import json
import re

from harness import PROGRAMS


def symbolize(sonde, *arguments, **options):
    words = [hex(word) if isinstance(word, int) else word for word in arguments]
    output = sonde.run("symbolize", "--format", "json", *words, **options).stdout
    return [json.loads(line) for line in output.splitlines()]


def names(sonde, *arguments, **options):
    """The outermost function at each address, or None."""
    return [answer["frames"][-1]["function"] if answer["frames"] else None
            for answer in symbolize(sonde, *arguments, **options)]


def addresses(sonde, binary, *flags):
    listing = sonde.command("nm", "--defined-only", *flags, binary).stdout
    return {fields[2]: int(fields[0], 16)
            for fields in (line.split(None, 2) for line in listing.splitlines())}


def build_id(sonde, binary):
    return re.search(r"Build ID: (\w+)", sonde.command("readelf", "-n", binary).stdout)[1]


def line_of(program, mark):
    lines = (PROGRAMS / program).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def stripped(sonde, binary):
    """Strips a binary, and returns its debug file, which lies where nothing looks for it."""
    (sonde.dir / "aside").mkdir(exist_ok=True)
    (sonde.dir / "aside").chmod(0o777)
    debug = sonde.dir / "aside" / f"{binary.name}.debug"
    sonde.command("objcopy", "--only-keep-debug", binary, debug)
    sonde.command("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", binary)
    return debug


def reasons(report):
    return {note["module"]: note["reason"] for note in reversed(report["quality"]["notes"])}
