"""Reads and writes PerfSuite's files, independently of Sonde."""

import collections
import re
from xml.etree import ElementTree


def profile_config(user, event, threshold, kind="PAPI"):
    (user.dir / "config.in").write_text(
        f'<ps_hwpc_profile class="{kind}">\n'
        f'  <ps_hwpc_event name="{event}" threshold="{threshold}"/>\n</ps_hwpc_profile>\n')
    return "config.in"


def counting_config(user, *events):
    lines = "".join(f'  <ps_hwpc_event name="{event}"/>\n' for event in events)
    (user.dir / "config.in").write_text(
        f'<ps_hwpc_eventlist class="PAPI">\n{lines}</ps_hwpc_eventlist>\n')
    return "config.in"


def reports(user, pattern="*.xml"):
    return sorted(user.dir.glob(pattern))


def counts(path):
    return {event.get("name"): int(event.text)
            for event in ElementTree.parse(path).iter("hwpcevent")}


def samples_by(level, mapped):
    """Samples by the name of each module, file or function under an element."""
    found = collections.Counter()
    for element in mapped.iter(level):
        found[element.get("name")] += sum(int(line.text) for line in element.iter("line"))
    return found


def mapped(user, *arguments, **options):
    return ElementTree.fromstring(user.command("psprocess", "-x", *arguments, **options).stdout)


def functions(user, *arguments, **options):
    return samples_by("function", mapped(user, *arguments, **options))


def summary(text, title):
    """The samples by name in one of psprocess's tables."""
    table = text.split(f"\n{title} Summary\n")[1].split("\n\n")[0]
    return {name: int(samples)
            for samples, name in re.findall(r"^ *(\d+) +[\d.]+% +[\d.]+%  (.*)$", table, re.M)}


def dotted(text):
    """The values by label in psprocess's counting report."""
    return dict(re.findall(r"^(?: *\d+ )?(\S.*?)\.{3,} +(\S+)$", text, re.M))


def build_plugin(user):
    """libplugin.so, which needs libhelper.so."""
    user.compile("ps_work.c", "-shared", "-fPIC", "-DHELPER", output="libhelper.so")
    user.compile("ps_work.c", "-shared", "-fPIC", "-DPLUGIN", "-L.", "-lhelper",
                 "-Wl,-rpath,$ORIGIN", output="libplugin.so")
