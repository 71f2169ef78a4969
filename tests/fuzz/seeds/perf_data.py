"""A few samples from the real perf in each of its modes, and the records that it seldom writes."""

import shutil

from foreign_files import IN_KERNEL, USER_MARK, PerfData, perf_record_of, words
from perf_tool import perf_record

MODES = {
    "copies": (["--call-graph", "dwarf,64"], False),
    "copies-piped": (["--call-graph", "dwarf,64", "--buildid-mmap", "-k", "mono"], True),
    "chains-zstd": (["-g", "-z", "--sample-cpu"], False),
    "group-piped": (["-e", "{cpu-clock,task-clock}:Su", "--no-inherit", "-d"], True),
}


def generate(sonde, out):
    built = sonde.compile("bare_loop.c", "-nostdlib", "-static", "-Wl,-ebegin,--build-id")
    # The seeds name it, so it has to outlast this folder.
    program = shutil.copy(built, out.parent)
    for name, (options, pipe) in MODES.items():
        path = perf_record(sonde, "-N", "--all-user", "--synth=no", *options, "-F", "200", "--",
                           program, output=name, pipe=pipe)
        shutil.copyfile(path, out / name)

    for name, perf in ("timed", PerfData(monotonic=True)), ("untimed", PerfData(timed=False)):
        kernel = 0xffffffff81000000
        records = b"".join([
            perf.exec("first"), perf.map(program, 0x401000, offset=0x1000),
            perf.map("//anon", 0x7000), perf.map("[vdso]", 0x7f0000000000),
            perf.map("jit-7.dump", 0x9000), perf.fork(8), perf.sample(0x401010, 0x401040, pid=8),
            perf.map("[kernel.kallsyms]_text", kernel, offset=kernel, misc=IN_KERNEL),
            perf.sample(kernel + 9, kernel + 99, USER_MARK, 0x7010, misc=IN_KERNEL),
            perf.sample(0x7f0000000900), perf_record_of(2, words(0, 5)), perf.exit(8)])
        (out / name).write_bytes(perf.pipe(perf.build_id("gone", "ab" * 20), records))
        (out / f"{name}-zstd").write_bytes(
            perf.pipe(perf.compressed(records), perf.ROUND_END, perf.sample(0x401010)))
