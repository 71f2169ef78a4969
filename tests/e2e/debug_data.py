"""What the tests of debug data share: looking into ELF files, and asking symbolizers."""

import json
import random
import re
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest
from harness import PROGRAMS, require

Section = namedtuple("Section", "addr offset size")
Frame = namedtuple("Frame", "function file line")
SOURCES = PROGRAMS / "dwarf"
LIBC = Path("/usr/lib/x86_64-linux-gnu/libc.so.6")


def readelf(*arguments):
    return subprocess.run(["readelf", "-W", *arguments], capture_output=True, text=True).stdout


def sections(path):
    rows = re.findall(r"\] (\S+) +\S+ +(\w{8,16}) (\w+) (\w+) ", readelf("-S", path))
    return {name: Section(*(int(number, 16) for number in numbers)) for name, *numbers in rows}


def build_id(path):
    return re.search(r"Build ID: (\w+)", readelf("-n", path))[1]


def build_id_path(path):
    """Where its debug file belongs, within a debug folder."""
    digits = build_id(path)
    return Path(".build-id", digits[:2], f"{digits[2:]}.debug")


def libc_debug_file():
    path = "/usr/lib/debug" / build_id_path(LIBC) if LIBC.exists() else None
    return path if path and path.exists() else pytest.skip("libc6-dbg is not installed")


def function_range(path, name):
    start, size = re.search(rf": (\w+) +(\w+) FUNC .* {re.escape(name)}$", readelf("-s", path),
                            re.M).groups()
    return range(int(start, 16), int(start, 16) + int(size, 0))


def code_addresses(path, most=5000):
    text = sections(path)[".text"]
    every = range(text.addr, text.addr + text.size)
    return every if len(every) <= most else random.Random(1).sample(every, most)


def line_of(source, comment):
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))


def build(sonde, compiler, *arguments, output="program"):
    """Compiles and links files of programs/dwarf/, named among the arguments."""
    sonde.source(*(f"dwarf/{source.name}" for source in SOURCES.iterdir()))
    sonde.command(require(compiler), "-g", "-O2", *arguments, "-o", output)
    return sonde.dir / output


def patch(path, offset, replacement):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(replacement)


def as_input(addresses):
    return "".join(f"{address:#x}\n" for address in addresses)


def parse_chains(output):
    """From the output of addr2line -afi, a list of frames for each address."""
    chains = []
    lines = iter(output.splitlines())
    for line in lines:
        if line.startswith("0x"):
            chains.append([])
        else:
            file, number = next(lines).split(" (discriminator")[0].rsplit(":", 1)
            chains[-1].append(Frame(line, file, int(number.replace("?", "0"))))
    return chains


def addr2line(sonde, program, addresses, **options):
    """The finished process, with `chains` added."""
    done = sonde.command("sonde-addr2line", "-afi", "-e", program, input=as_input(addresses),
                         **options)
    done.chains = parse_chains(done.stdout)
    return done


def symbolize(sonde, program, addresses, *arguments, **options):
    """The same through `sonde symbolize`, which gives names as people read them."""
    done = sonde.run("symbolize", "--format", "json", "-e", program, *arguments,
                     input=as_input(addresses), **options)
    done.chains = [[Frame(frame["function"], frame["file"], frame["line"])
                    for frame in json.loads(line)["frames"]] for line in done.stdout.splitlines()]
    return done


def names_in(chains):
    return {frame.function for chain in chains for frame in chain}


def comparable(chain):
    """Without what llvm-symbolizer takes from the symbol table: the outermost
    name, and a file where there is no line."""
    return [(frame.function if frame is not chain[-1] else None, frame.line and frame.file,
             frame.line) for frame in chain]


def assert_agrees_with_llvm(sonde, program, addresses=None):
    addresses = addresses or code_addresses(program)
    ours = addr2line(sonde, program, addresses)
    theirs = parse_chains(sonde.command(
        require("llvm-symbolizer-19"), "--output-style=GNU", "--no-demangle", "-a", "-e", program,
        input=as_input(addresses)).stdout)
    assert ours.stderr == ""
    assert len(ours.chains) == len(theirs) == len(addresses)
    for address, mine, other in zip(addresses, ours.chains, theirs):
        assert comparable(mine) == comparable(other), hex(address)
    assert any(len(chain) > 1 for chain in ours.chains), "nothing was inlined"
    return ours.chains
