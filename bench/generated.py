"""The generated profile that views and exports are timed on: 10 million samples, 200,000 stacks."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from harness import BUILD, SONDE, in_turn, output_of, print_table

GENERATOR = BUILD / "bench" / "generate_profile"


def generated_profile(scale: int = 1) -> Path:
    """Making it takes longer than any view of it, so it is kept until the generator changes."""
    profile = GENERATOR.with_name(f"generated-{scale}.sonde")
    if not profile.exists() or profile.stat().st_mtime < GENERATOR.stat().st_mtime:
        unfinished = profile.with_suffix(".part")
        output_of([GENERATOR, unfinished, str(10_000_000 * scale), str(200_000 * scale)])
        unfinished.rename(profile)
    return profile


def print_totals_table(title: str, commands: Mapping[str, Sequence[str]],
                       larger: Sequence[str]) -> None:
    """Times Sonde with each label's words, and those in `larger` at ten times the size too."""
    def costs(labels: Sequence[str], scale: int, runs: int) -> dict[str, list[str]]:
        profile = generated_profile(scale)
        found = in_turn({label: [SONDE, *commands[label], profile] for label in labels}, runs)
        return {label: [f"{cost.seconds:.2f}", f"{cost.peak_mb:.0f}"]
                for label, cost in found.items()}

    usual, large = costs(list(commands), 1, 3), costs(larger, 10, 3)
    print_table(f"{title} of 10 million samples in 200,000 stacks "
                "(targets: 0.3 s, and 10.5 times that at ten times the size)",
                ["Command", "Seconds", "MB", "Ten times: seconds", "MB"],
                [[f"`{label}`", *usual[label], *large.get(label, ["", ""])] for label in commands])
