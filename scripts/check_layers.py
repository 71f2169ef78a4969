"""Checks that each layer under src/ includes only itself and the layers below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS_DOWNWARD = [
    "perfsuite/commands", "cli", "perfsuite/lib", "lib", "report", "sampling", "counting", "export",
    "load", "import", "perfsuite", "analysis", "recorder", "runtimes", "events", "os", "process",
    "profile", "symbols", "unwind", "dwarf", "binary", "arch", "base",
]
PROGRAMS = LAYERS_DOWNWARD[:2]
INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')
PRINTS_OR_EXITS = re.compile(r"\b(stdout|stderr)\b|(?<![\w.>])(printf|puts|perror|exit)\(")


def layer_of(path: str) -> str | None:
    return next((layer for layer in LAYERS_DOWNWARD if path.startswith(layer + "/")), None)


def faults(source: Path, layer: str | None) -> Iterator[str]:
    if layer is None:
        yield f"{source}: its folder is not a layer"
        return
    above = LAYERS_DOWNWARD[:LAYERS_DOWNWARD.index(layer)]
    for number, line in enumerate(source.read_text().splitlines(), 1):
        included = INCLUDE.match(line)
        if included and (layer_of(included[1]) in above or included[1].startswith("..")):
            yield f"{source}:{number}: {layer} may not depend on {included[1]}"
        if layer not in PROGRAMS and PRINTS_OR_EXITS.search(line):
            yield f"{source}:{number}: only commands print or exit"


def main() -> int:
    root = Path(__file__).resolve().parent.parent / "src"
    found = [
        fault
        for source in sorted(root.rglob("*.[ch]"))
        for fault in faults(source, layer_of(str(source.relative_to(root))))
    ]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
