"""Views of a generated profile of 10 million samples in 200,000 stacks, and of ten times that."""

from pathlib import Path

from harness import BUILD, SONDE, in_turn, output_of, print_table

VIEWS = [
    "report",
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
    "export -f folded",
]


def run(scratch: Path) -> None:
    rows = [[f"`{view}`"] for view in VIEWS]
    profile = scratch / "generated.sonde"
    for scale, runs in (1, 3), (10, 1):
        output_of([BUILD / "bench" / "generate_profile", profile, str(10_000_000 * scale),
                   str(200_000 * scale)])
        costs = in_turn({view: [SONDE, *view.split(), profile] for view in VIEWS}, runs)
        for row, cost in zip(rows, costs.values()):
            row += [f"{cost.seconds:.2f}", f"{cost.peak_mb:.0f}"]
    print_table("Views of 10 million samples in 200,000 stacks (targets: 1 s, 300 MB)",
                ["Command", "Seconds", "MB", "Ten times: seconds", "MB"], rows)
