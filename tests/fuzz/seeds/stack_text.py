"""Our own exports, and the other layouts that perf script can be asked for."""

from export_cases import small

TEXTS = {
    "saved": "\ufeffA title\r\n# a note\r\n\"main;f(int, char)\",3\r\nmain ; g\t1.0e3\r\n\r\n",
    "lines": "cc1 12/14 [003] 100.000001: 250000 cpu-clock:uH:\n\t 1149 dot+0x9\n"
             "  /src/a.h:7 (inlined)\n\t 1149 f(int)+0x9 (/bin/a (deleted))\n  /src/a.c:41\n\n"
             "cc1 12/14 [003] 100.5: PERF_RECORD_EXIT(12:14):(1:1)\n",
    "flat": "  run 7   12 1.5:  3 cycles/period=3/:  ffff81 [unknown] ([kernel.kallsyms])\n"
            "  :-1     -1 1.6:  sched:sched_switch: prev_pid=9\n",
    "untimed": "a 12/13\n\t 10 f\n\t 20 main\n\nb 14 100 cycles:\n\t 30 g ([vdso])\n",
}


def generate(sonde, out):
    profile = small(sonde.dir / "p.sonde")
    for kind in "folded", "perf-script":
        (out / kind).write_text(sonde.run("export", "-f", kind, profile).stdout)
    for name, text in TEXTS.items():
        (out / name).write_text(text, encoding="utf-8")
