"""The tables of go_tables.py, linked."""

from go_tables import LAYOUTS, source


def generate(sonde, out):
    for version in LAYOUTS:
        for section in ".gopclntab", ".rodata":
            (sonde.dir / "table.s").write_text(source(version, section))
            link = ["-no-pie"] if version == "1.16" else ["-pie", "-fuse-ld=lld"]
            sonde.command("gcc", "-nostdlib", "-s", *link, "-Wl,-z,max-page-size=16,-z,notext",
                          "table.s", "-o", "table")
            (out / f"{version}{section}").write_bytes((sonde.dir / "table").read_bytes())
