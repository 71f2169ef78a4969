"""The build as users get it: installed and moved, as a Debian package, static, and bare."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, SANITIZED, require
from recording import container

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized build is not for installing")

PROJECT = """cmake_minimum_required(VERSION 3.18)
project(user C Fortran)
find_package(sonde 0.1 REQUIRED)
foreach(kind sonde static)
  add_executable(with_${kind} symbolize.c)
  target_link_libraries(with_${kind} sonde::${kind})
endforeach()
add_executable(regions regions.f90 ${sonde_FORTRAN_MODULE})
target_link_libraries(regions sonde::sonde)
add_executable(calls ps_calls.f)
target_link_libraries(calls sonde::pshwpc sonde::perfsuite)
"""


def build_step(*words, **options):
    """Runs as the owner of the build folder."""
    done = subprocess.run(words, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def parts(user, *sonde):
    """Why each optional part is unavailable, or None."""
    info = json.loads(user.command(*sonde, "info", "--format", "json").stdout)
    return {part["name"]: part["unavailable"] for part in info["parts"]}


def record_and_report(user, *sonde, flags=()):
    user.compile("two_loops.c", *flags)
    user.command(*sonde, "record", "-o", "run.sonde", "--", "./two_loops", "0.1")
    folded = user.command(*sonde, "export", "-f", "folded", "run.sonde").stdout
    assert ";main;outer;work " in folded
    assert "two_loops.c:14" in user.command(*sonde, "report", "--by", "line", "run.sonde").stdout


@pytest.fixture(scope="module")
def prefix(module_sonde):
    """An installation that has been moved."""
    build_step("cmake", "--install", BUILD, "--prefix", module_sonde.dir / "first")
    return (module_sonde.dir / "first").rename(module_sonde.dir / "moved")


@pytest.fixture
def user(sonde, prefix):
    """One who has only the installation, and sources that use it."""
    sonde.env["PATH"] = f"{prefix}/bin:/usr/bin:/bin"
    sonde.path = prefix / "bin" / "sonde"
    sonde.source("count/regions.f90", "ps_calls.f")
    shutil.copy(prefix / "share/doc/sonde/examples/symbolize.c", sonde.dir)
    return sonde


def names_main(user, program, **options):
    address = re.search(r"(\w+) T main$", user.command("nm", program).stdout, re.M)[1]
    return "main" in user.command(program, program, address, **options).stdout.split()


def test_an_installation_records_and_reports(user, prefix):
    record_and_report(user, "sonde")
    assert "sonde record" in user.command(require("man"), "sonde-record").stdout
    assert "sonde" in user.command(prefix / "libexec/sonde/addr2line", "--version").stdout


def test_nothing_installed_leads_back_to_the_checkout(user, prefix):
    for path in filter(Path.is_file, {*prefix.rglob("*")} - {*prefix.glob("share/doc/**/*")}):
        if path.read_bytes().startswith(b"\x7fELF"):
            text = user.command("readelf", "--dynamic", path).stdout
        else:
            text = "" if path.suffix == ".a" else path.read_text(errors="replace")
        assert f"{ROOT}/" not in text and f"{BUILD}/" not in text, path
        assert path.resolve().is_relative_to(prefix)


def test_pkg_config_links_c_and_fortran(user, prefix):
    [library] = prefix.glob("lib*/**/libsonde.so")
    env = {"PKG_CONFIG_PATH": f"{library.parent}/pkgconfig", "LD_LIBRARY_PATH": str(library.parent)}

    def ask(*words):
        return user.command(require("pkg-config"), *words, env=env).stdout.split()

    user.command("cc", "symbolize.c", "-o", "shared", *ask("--cflags", "--libs", "sonde"))
    assert "[libsonde.so.0]" in user.command("readelf", "--dynamic", "shared").stdout
    assert names_main(user, "./shared", env=env)
    user.command("cc", "-static", "symbolize.c", "-o", "static",
                 *ask("--static", "--cflags", "--libs", "sonde"))
    assert names_main(user, "./static")
    user.command(require("gfortran"), *ask("--variable=fortran_module", "sonde"), "regions.f90",
                 *ask("--libs", "sonde"), "-o", "regions")
    assert user.command("./regions", env=env).stdout.startswith("10 ")
    user.command("gfortran", "ps_calls.f", *ask("--cflags", "--libs", "pshwpc"))


def test_cmake_links_c_and_fortran(user, prefix):
    require("gfortran")
    (user.dir / "CMakeLists.txt").write_text(PROJECT)
    user.command("cmake", "-S", ".", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    user.command("cmake", "--build", "out")
    assert names_main(user, "out/with_sonde") and names_main(user, "out/with_static")
    assert "libsonde" not in user.command("readelf", "--dynamic", "out/with_static").stdout
    user.command("out/regions")
    assert "sweep" in user.run("report", "fortran.sonde").stdout
    assert user.command("out/calls").stderr == "done: no error\n"


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_psenv_finds_a_moved_installation(user, prefix, shell):
    (user.dir / "calls.c").write_text(
        "#include <pshwpc.h>\nint main(void) { return ps_hwpc_init(); }\n")
    script = f". {prefix}/bin/psenv.sh && cc calls.c -lpshwpc_r && ./a.out && command -v psrun"
    done = user.command(require(shell), "-c", script, env={"PATH": "/usr/bin:/bin"})
    assert done.stdout == f"{prefix}/bin/psrun\n"


def test_psenv_knows_its_prefix_in_a_shell_that_does_not_tell(sonde):
    build_step("cmake", "--install", BUILD, "--prefix", "a prefix", cwd=sonde.dir)
    done = sonde.command("dash", "-uc", ". './a prefix/bin/psenv.sh'; echo $CPATH")
    assert done.stdout == f"{sonde.dir}/a prefix/include\n"


def test_the_debian_package_is_sound_and_works(sonde):
    require("dpkg-shlibdeps")
    quickly = os.environ | {"DPKG_DEB_COMPRESSOR_TYPE": "gzip"}
    package = build_step(ROOT / "scripts/package", BUILD, sonde.dir, env=quickly).strip()
    needs = sonde.command("dpkg-deb", "--field", package, "Depends").stdout
    assert set(re.findall(r"\blib[a-z]+", needs)) == {
        "libc", "libdeflate", "liblzma", "libzstd", "libexpat"}
    assert "libcapstone" in sonde.command("dpkg-deb", "--field", package, "Recommends").stdout
    sonde.command(require("lintian"), "--fail-on", "error,warning", package, timeout=600)

    sonde.command("dpkg-deb", "--extract", package, "root")
    record_and_report(sonde, "root/usr/bin/sonde")
    # Every file has Sonde's or PerfSuite's name in its path, and so is no other package's.
    for path in filter(Path.is_file, (sonde.dir / "root").rglob("*")):
        assert re.search("sonde|perfsuite|ps(run|process|inv|env|hwpc)",
                         str(path.relative_to(sonde.dir)))


def test_the_static_program_needs_no_other_file(sonde):
    build_step("cmake", "--build", BUILD, "--target", "sonde-static")
    shutil.copy(BUILD / "static" / "sonde", sonde.dir)
    (sonde.dir / "proc").mkdir()
    alone = [*container(sonde), f"--root={sonde.dir}", "/sonde"]
    record_and_report(sonde, *alone, flags=["-static"])
    assert re.search(r"call.* <work>", sonde.command(*alone, "annotate", "-d", "outer").stdout)
    sonde.command(*alone, "export", "-f", "perfsuite", "-o", "run.xml")
    assert "work" in sonde.command(*alone, "report", "run.xml").stdout
    for missing in parts(sonde, *alone), parts(sonde, "./sonde"):
        assert "static" in missing.pop("libdebuginfod")
        assert missing == {"libpfm4": None, "capstone": None, "expat": None, "ncursesw": None}


def test_a_build_without_optional_libraries_works_and_says_so(sonde, tmp_path):
    """To save time, only the files that can tell the difference are compiled again."""
    build_step("cmake", "-S", ROOT, "-B", tmp_path, "-DSONDE_WERROR=ON",
               *(f"-DSONDE_WITH_{name}=OFF" for name in ("CAPSTONE", "PFM", "EXPAT", "NCURSES")))
    objects = list((BUILD / "src/cli/CMakeFiles/sonde_commands.dir").rglob("*.o"))
    for step in json.loads((tmp_path / "compile_commands.json").read_text()):
        source = Path(step["file"])
        if source.is_relative_to(ROOT / "src") and "HAVE_" in source.read_text():
            objects.append(tmp_path / f"{source.stem}.o")
            build_step(*shlex.split(step["command"])[:-4], "-c", source, "-o", objects[-1])
    build_step("cc", *objects, BUILD / "lib/libsonde_cli.a", BUILD / "lib/libsonde_core.a",
               "-ldeflate", "-lzstd", "-llzma", "-liberty", "-lm", "-o", sonde.dir / "bare")
    record_and_report(sonde, "./bare")
    missing = parts(sonde, "./bare")
    assert all("built without" in missing[name]
               for name in ("libpfm4", "capstone", "expat", "ncursesw"))
    sonde.command("./bare", "export", "-f", "perfsuite", "-o", "run.xml")
    assert "reads no XML" in sonde.command("./bare", "report", "run.xml", status=1).stderr
