"""What psrun and psprocess write, the stock configurations, and files in PerfSuite's own manner."""

import shutil

from harness import ROOT
from perfsuite_files import COUNTS, MAPPED, METRICS, raw_profile


def generate(sonde, out):
    for config in (ROOT / "share/perfsuite/xml/pshwpc").glob("*.xml"):
        shutil.copyfile(config, out / config.name)
    sonde.command("psrun", "-o", "counted", "-a", "a remark", "true")
    sonde.command("psrun", "-o", "raw", "-c", "itimer.xml", "sh", "-c",
                  "i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done")
    [counted], [raw] = sonde.dir.glob("counted.*.xml"), sonde.dir.glob("raw.*.xml")
    seeds = {"counts": COUNTS, "mapped": MAPPED, "metrics": METRICS,
             "foreign": raw_profile("/bin/true", 0x1000, {0x3400: 3, 0x2500: 1}),
             "counted": counted.read_text(), "raw": raw.read_text()}
    for name, options in {"combined": ["-c", counted], "several": ["-x", "-c"]}.items():
        seeds[name] = sonde.command("psprocess", *options, raw,
                                    env={"PSPROCESS_XML_INDENT": "0"}).stdout
    for name, text in seeds.items():
        (out / name).write_text(text, encoding="utf-8")
