"""Whole and true stacks, for each way in which code is built and frames are made."""

import pytest

NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


def record_stacks(sonde, *command):
    return sonde.stacks(sonde.record(*command, options=("-F", "2000")).profile)


def assert_always_under(stacks, function, *callers, root="_start"):
    """Most time is in or under the function, and each whole stack has just these callers."""
    found = stacks.through(function)
    assert found.total > 0.5 * stacks.total and found.complete_share() > 0.95
    for stack in found.where(lambda stack: not stack[0].startswith("[cut:")):
        end = stack.index(function)
        assert stack[end - len(callers):end] == callers and stack[0] == root, stack


@pytest.mark.parametrize("position", ["-pie", "-no-pie"])
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_every_linker_gives_the_same_stack(sonde, linker, position):
    program = sonde.compile("stack_shapes.c", f"-fuse-ld={linker}", position)
    assert_always_under(record_stacks(sonde, program, "chain"), "spin", "main", "middle")


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_static_program(sonde, flag):
    program = sonde.compile("stack_shapes.c", flag)
    assert_always_under(record_stacks(sonde, program, "chain"), "spin", "main", "middle")


def test_program_without_section_headers(sonde):
    program = sonde.compile("stack_shapes.c")
    image = bytearray(program.read_bytes())
    image[0x28:0x30], image[0x3c:0x40] = bytes(8), bytes(4)  # e_shoff, e_shnum, e_shstrndx
    program.write_bytes(image)
    stacks = record_stacks(sonde, program, "chain")
    assert stacks.complete_share() > 0.95
    assert len(max(stacks, key=stacks.get)) == 6


@pytest.mark.parametrize("separate", [False, True], ids=["inside", "separate"])
def test_debug_frame_stands_in_for_eh_frame(sonde, separate):
    program = sonde.compile("stack_shapes.c", *NO_TABLES)
    if separate:
        sonde.command("objcopy", "--only-keep-debug", program, "shapes.debug")
        sonde.command("objcopy", "--strip-all", "--add-gnu-debuglink=shapes.debug", program)
    assert_always_under(record_stacks(sonde, program, "chain"), "spin", "main", "middle")
    assert sonde.report()["quality"]["inferred_stacks"] < 0.05


def test_musl_program(sonde):
    program = sonde.compile("stack_shapes.c", "-static", compiler="musl-gcc")
    stacks = record_stacks(sonde, program, "signal")
    assert_always_under(stacks, "spin", "on_signal")
    assert stacks.share("main", "take_signal", "raise") > 0.9


@pytest.fixture(scope="module")
def shapes(module_sonde):
    return module_sonde.compile("stack_shapes.c", "-fno-builtin", "-fuse-ld=lld")


def test_stack_goes_on_through_a_signal_handler(module_sonde, shapes):
    stacks = record_stacks(module_sonde, shapes, "signal")
    assert_always_under(stacks, "spin", "__restore_rt", "on_signal")
    assert stacks.share("main", "take_signal", "raise") > 0.9


def test_vdso(module_sonde, shapes):
    stacks = record_stacks(module_sonde, shapes, "clock")
    assert_always_under(stacks, "read_clock", "main")
    assert stacks.complete_share() > 0.95
    assert module_sonde.rows("--by", "module")["[vdso]"]["total_share"] > 0.3


def test_plt_without_tables(module_sonde, shapes):
    stacks = module_sonde.stacks(
        module_sonde.record(shapes, "library", options=("-e", "page-faults", "-c", "1")).profile)
    in_plt = stacks.through("labs@plt")
    assert in_plt.total == 10 and in_plt == in_plt.through("main", "call_library", "labs@plt")
    assert in_plt.complete_share() == 1


def test_coroutine_is_complete_at_its_start(module_sonde, shapes):
    assert_always_under(record_stacks(module_sonde, shapes, "context"), "spin",
                        "__start_context", "coroutine", "middle", root="__start_context")


def test_vfork_keeps_its_caller(root_sonde):
    stacks = record_stacks(root_sonde, root_sonde.compile("stack_shapes.c"), "vfork")
    in_vfork = stacks.where(lambda stack: "vfork" in stack or "__libc_vfork" in stack)
    if not any("kernel_clone" in stack for stack in stacks):
        pytest.skip("the kernel's frames are not sampled here")
    assert in_vfork.share("main", "fork_often") > 0.9 and in_vfork.complete_share() > 0.9


def test_32_bit_process_has_named_leaves(sonde):
    program = sonde.compile("stack_shapes.c", "-m32")
    assert record_stacks(sonde, program, "chain").share("[cut: 32-bit]", "spin") > 0.8


def record_leaf(sonde, leaf):
    sonde.source("odd_frames.S")
    program = sonde.compile("odd_frames_main.c", "odd_frames.S", f"-DLEAF={leaf}")
    return record_stacks(sonde, program)


def test_return_address_in_a_register(sonde):
    stacks = record_leaf(sonde, "return_in_register")
    assert_always_under(stacks, "return_in_register", "main", "outer", "middle")
    assert sonde.report()["quality"]["inferred_stacks"] < 0.05


@pytest.mark.parametrize("leaf", ["late_frame", "junk_frame_pointer", "never_returns"])
def test_caller_of_assembly_without_tables_is_inferred_and_marked(sonde, leaf):
    assert_always_under(record_leaf(sonde, leaf), leaf, "main", "outer", "middle")
    assert sonde.report()["quality"]["inferred_stacks"] > 0.9


def test_caller_that_cannot_be_known_is_not_invented(sonde):
    assert record_leaf(sonde, "hides_its_stack").share(
        "[cut: no unwind tables]", "hides_its_stack") > 0.9
