"""What readable tables cost beside --native, and `diff --scaling` beside plain `diff`."""

from pathlib import Path

from generated import generated_profile
from harness import SONDE, Command, in_turn, print_table


def ratio(label: str, new: Command, plain: Command) -> list[str]:
    costs = in_turn({"new": [SONDE, *new], "plain": [SONDE, *plain]}, 3)
    seconds = costs["new"].seconds, costs["plain"].seconds
    return [label, *(f"{each:.2f}" for each in seconds), f"{seconds[0] / seconds[1]:.2f}"]


def run(scratch: Path) -> None:
    profile = generated_profile()
    rows = [ratio(f"`{view}` against `--native`", [*view.split(), profile],
                  [*view.split(), "--native", profile])
            for view in ("report", "report --tree", "report --bottom-up")]
    # Two recordings of the same threads are a run with twice as many.
    twice = scratch / "twice"
    twice.mkdir()
    for name in "a.sonde", "b.sonde":
        (twice / name).symlink_to(profile)
    rows.append(ratio("`diff --scaling` against `diff`", ["diff", "--scaling", profile, twice],
                      ["diff", profile, twice]))
    print_table("Tables of 10 million samples in 200,000 stacks",
                ["Command", "Seconds", "Without", "Ratio"], rows)
