"""Views of a generated profile of 10 million samples in 200,000 stacks, and of ten times that."""

from pathlib import Path

from generated import print_totals_table

VIEWS = [
    "report",
    "summary",
    "report --by line --format json",
    "report --by thread",
    "report --graph",
    "report --graph --format json",
    "report --tree",
    "report --bottom-up",
    "report --focus step1 --time 100-900",
    "report --hide at",
    "report --fold-recursion",
    "annotate step0",
]


def run(scratch: Path) -> None:
    print_totals_table("Views", {view: view.split() for view in VIEWS},
                       larger=["report", "report --graph"])
