"""Checks that each layer under src/ includes only itself and the layers below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS_DOWNWARD = [
    "cli", "lib", "report", "sampling", "counting", "export", "load", "import", "perfsuite",
    "analysis", "recorder", "events", "os", "process", "profile", "symbols", "unwind", "dwarf",
    "binary", "arch", "base",
]
INCLUDE = re.compile(r'\s*#\s*include\s+"([^"/]+)/')
PRINTS_OR_EXITS = re.compile(r"\b(stdout|stderr)\b|(?<![\w.>])(printf|puts|perror|exit)\(")


def faults(source: Path, layer: str) -> Iterator[str]:
    if layer not in LAYERS_DOWNWARD:
        yield f"{source}: {layer} is not a layer"
        return
    forbidden = [*LAYERS_DOWNWARD[:LAYERS_DOWNWARD.index(layer)], ".."]
    for number, line in enumerate(source.read_text().splitlines(), 1):
        included = INCLUDE.match(line)
        if included and included[1] in forbidden:
            yield f"{source}:{number}: {layer} may not depend on {included[1]}"
        if layer != "cli" and PRINTS_OR_EXITS.search(line):
            yield f"{source}:{number}: only cli prints or exits"


def main() -> int:
    root = Path(__file__).resolve().parent.parent / "src"
    found = [
        fault
        for source in sorted(root.rglob("*.[ch]"))
        for fault in faults(source, source.relative_to(root).parts[0])
    ]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
