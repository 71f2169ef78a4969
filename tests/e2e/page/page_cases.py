"""What the tests of the page share."""

SOURCE = "".join(f"step({number});\n" for number in range(1, 41))


def table(page):
    """The cells of each row in sight, by the function's name."""
    names = page.script("return [...document.querySelectorAll('#function-rows .name')]"
                        ".map((name) => name.title)")
    return dict(zip(names, page.cells("#function-rows .row")))


def selves(page):
    return {name: cells[0] for name, cells in table(page).items() if cells[0] != "–"}


def is_red(colour):
    return colour[0] > colour[2] + 25


def is_blue(colour):
    return colour[2] > colour[0] + 25


def job(sonde, *profiles):
    (sonde.dir / "job").mkdir()
    for profile in profiles:
        profile.write(sonde.dir / "job" / f"{profile.rank}.sonde")
    return "job"
