"""Symbolizers as whole processes: function, inline chain and line, with names demangled.

BINARIES="libc vmlinux" picks some of the four files. A peer's large batch runs only
PEER_RUNS times (1), since it takes up to a minute.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from debug_packages import NAMES, debug_file, write_addresses
from harness import (RUNS, SONDE, Command, Cost, in_turn, measure, median_cost, output_of, pinned,
                     print_table)

ADDRESSES = 200_000
PEER_RUNS = int(os.environ.get("PEER_RUNS", "1"))
LLVM = "llvm-symbolizer-19"
NO_CACHE = {"SONDE_NO_CACHE": "1"}


def our_commands(binary: Path) -> dict[str, Command]:
    return {"sonde-addr2line": [SONDE.with_name("sonde-addr2line"), "-Cfi", "-e", binary],
            "sonde symbolize": [SONDE, "symbolize", "-e", binary]}


def peer_commands(binary: Path) -> dict[str, Command]:
    return {LLVM: [LLVM, "-e", binary], "addr2line": ["addr2line", "-Cfi", "-e", binary]}


def batch_costs(binary: Path, addresses: Path) -> dict[str, Cost]:
    peers = {name: pinned(command) for name, command in peer_commands(binary).items()}
    costs = in_turn(peers, PEER_RUNS, stdin=addresses)
    for cache, env in ("no cache", NO_CACHE), ("index", None):
        ours = {f"{name}, {cache}, {cores} core{'s' * (cores > 1)}": pinned(command, cores)
                for name, command in our_commands(binary).items() for cores in (1, 2)}
        costs |= in_turn(ours, stdin=addresses, env=env)
    return costs


def one_address_row(binary: Path, address: str) -> list[str]:
    def milliseconds(command: Command, env: Mapping[str, str] | None, runs: int) -> str:
        cost = median_cost([measure([*command, address], env=env) for _ in range(runs)])
        return f"{cost.seconds * 1000:.1f}"

    ours = our_commands(binary).values()
    return [*(milliseconds(command, None, 3) for command in peer_commands(binary).values()),
            *(milliseconds(command, NO_CACHE, 3) for command in ours),
            *(milliseconds(command, None, 10 * RUNS) for command in ours)]


def run(scratch: Path) -> None:
    one_address_rows = []
    for name in os.environ.get("BINARIES", " ".join(NAMES)).split():
        binary = debug_file(name)
        addresses = write_addresses(binary, ADDRESSES, scratch / "addresses")
        output_of([SONDE, "symbols", "index", binary])
        costs = batch_costs(binary, addresses)
        llvm = costs[LLVM]
        print_table(
            f"{ADDRESSES:,} addresses of {name}",
            ["", "seconds", "CPU seconds", "peak MB", "times llvm's speed", "of its memory"],
            [[label, f"{cost.seconds:.3f}", f"{cost.cpu_seconds:.3f}", f"{cost.peak_mb:.0f}",
              f"{llvm.seconds / cost.seconds:.1f}", f"{cost.peak_mb / llvm.peak_mb:.2f}"]
             for label, cost in costs.items()])
        with open(addresses) as lines:
            one_address_rows.append([name, *one_address_row(binary, next(lines).strip())])
    print_table("One address, milliseconds",
                ["", LLVM, "addr2line", "sonde-addr2line", "sonde symbolize",
                 "sonde-addr2line, index", "sonde symbolize, index"], one_address_rows)
