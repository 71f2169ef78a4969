"""Profiles of real programs whose samples are put by hand, so that no test of loops needs luck."""

import re

from harness import require
from synthetic import (BY_TABLES, COMPLETE, EVENTS, FRAMES, FUNCTIONS, LOCATIONS, MODULES, MS,
                       RUNNING, STACKS, START, Synthetic)

SAMPLED = 0


def instructions(sonde, program, function):
    """The address and text of each instruction of a function and its parts, but for padding."""
    listing = sonde.command(require("objdump"), "-d", "--no-show-raw-insn", program).stdout
    parts = re.findall(rf"^\w+ <{function}(?:\.[\w.]+)?>:\n(.*?)(?:\n\n|\Z)", listing, re.M | re.S)
    return [(int(address, 16), text)
            for address, text in re.findall(r"^ *(\w+):\t(.*)", "\n".join(parts), re.M)
            if not re.search(r"nop|xchg +%ax|int3", text)]


class Placed(Synthetic):
    """With `name`, frames have that function already, as in a profile from before loops."""

    def __init__(self, sonde, program, name=None):
        super().__init__()
        notes = sonde.command(require("readelf"), "-n", program).stdout
        self.program = self.row(MODULES, self.text(str(program)),
                                self.text(re.search(r"Build ID: (\w+)", notes)[1]))
        self.name = name

    def sample(self, *addresses):
        """Callers come first."""
        stack, location = self.row(STACKS, 0, COMPLETE), 0
        if self.name:
            function = self.row(FUNCTIONS, self.program, self.text(self.name))
            location = 1 + self.row(LOCATIONS, function)
        for left, address in zip(range(len(addresses), 0, -1), addresses):
            frame = self.row(FRAMES, self.program, address, 0, BY_TABLES if left > 1 else SAMPLED,
                             location)
            stack = self.row(STACKS, stack + 1, frame)
        event = self.row(EVENTS, self.text("cpu-clock"), 0, 0, MS)
        self.samples.append((self.thread(), stack, event, RUNNING, 0, MS, START, 1))
        return self


def every_instruction(sonde, program, *functions, matching="", **options):
    """One sample at each instruction of these functions."""
    profile = Placed(sonde, program, **options)
    for function in functions:
        for address, text in instructions(sonde, program, function):
            if re.search(matching, text):
                profile.sample(address)
    assert profile.samples
    return profile
