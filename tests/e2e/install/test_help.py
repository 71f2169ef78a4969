"""--help, and the manual pages and completions that the build makes of the same tables."""

import contextlib
import os
import pty
import re
import select
import shutil

import pytest
from harness import BUILD, ROOT, require

PROGRAMS = ["sonde", "sonde-addr2line", "psrun", "psprocess", "psinv"]
COMMANDS = sorted(f"sonde {path.stem}" for path in (ROOT / "src/cli/commands").glob("*.c"))
PACKAGE = "/usr/share/bash-completion/bash_completion"
# In each, Tab completes and Alt-* inserts all that could stand there.
SETUPS = {
    "bash": 'for script in share/bash-completion/completions/*; do . "$script"; done',
    "bash-completion": f"XDG_DATA_DIRS=$PWD/share; . {PACKAGE}",
    "zsh": "fpath+=$PWD/share/zsh/site-functions; autoload compinit; compinit -u -D; bindkey -e; "
           "zle -C all complete-word _generic; bindkey '^[*' all; "
           "zstyle ':completion:all:*' completer _all_matches _complete; "
           "zstyle ':completion:all:*' insert yes",
}


@pytest.fixture(scope="module")
def user(module_sonde):
    shutil.copytree(BUILD / "share", module_sonde.dir / "share")
    (module_sonde.dir / "debug files").mkdir()
    for name in "debug.txt", "run one.sonde", "solver":
        (module_sonde.dir / name).touch(0o755)
    return module_sonde


@pytest.fixture(scope="module")
def helps(user):
    return {name: user.command(*name.split(), "--help").stdout for name in PROGRAMS + COMMANDS}


def options_in(text):
    return re.findall(r"^ {2,7}(?:-\w, )?(--[\w-]+)", text, re.M)


class Shell:
    """An interactive shell on a terminal, in which our programs only show their arguments."""

    def __init__(self, terminal):
        self.terminal = terminal

    def type(self, keys):
        os.write(self.terminal, f"{keys}\n".encode())
        shown = b""
        while not (found := re.search(rb"ran<(.*)>ran.*ready:", shown, re.S)):
            assert select.select([self.terminal], [], [], 120)[0], shown
            shown += os.read(self.terminal, 65536)
        return found[1].decode().split("|")[:-1]


@pytest.fixture(scope="module", params=SETUPS)
def shell(request, user):
    if request.param == "bash-completion" and not os.path.exists(PACKAGE):
        pytest.skip("bash-completion is not installed")
    words = [require("zsh"), "-f"] if request.param == "zsh" else ["bash", "--norc"]
    (user.dir / "setup").write_text(
        f"{SETUPS[request.param]}\nPS1=ready:\n"
        "show() { printf 'ran<'; printf '%s|' \"$@\"; echo '>ran'; }\n"
        + "".join(f'function {name} {{ show "$@"; }}\n' for name in PROGRAMS))
    ours, theirs = pty.openpty()
    with contextlib.ExitStack() as stack:
        process = stack.enter_context(user.start(
            *words, "-i", env={"TERM": "vt100", "INPUTRC": "/dev/null"},
            stdin=theirs, stdout=theirs, stderr=theirs))
        stack.callback(process.kill)
        stack.callback(os.close, ours)
        os.close(theirs)
        session = Shell(ours)
        session.type(". ./setup; show")
        yield session


def test_help_is_alike_for_every_command(user, helps):
    for name, text in helps.items():
        assert text.startswith(f"Usage: {name} ") and "  -h, --help  " in text
        assert max(map(len, text.splitlines())) <= 80, name
    assert sorted(re.findall(r"^  (\w+)  ", helps["sonde"], re.M)) == [
        name.split()[1] for name in COMMANDS]
    assert user.run("help", "report").stdout == helps["sonde report"]
    assert user.run("help").stdout == user.run(status=2).stderr == helps["sonde"]


@pytest.mark.parametrize("words, message", [
    ("reprot", "unknown command 'reprot'; the nearest: 'report'"),
    ("report --treshold=1", "unknown option '--treshold'; the nearest: 'threshold'"),
    ("report --thre 1", "ambiguous option '--thre'"),
    ("report --by lines", "|line|"),
    ("report --tree=yes", "--tree takes no value"),
    ("report --by", "--by needs a value"),
    ("diff a --vs b --vs c", "--vs stands only once"),
    ("--generate bash report", "all commands"),
])
def test_wrong_usage_gets_one_line_that_helps(user, words, message):
    [line] = user.run(*words.split(), status=2).stderr.splitlines()
    assert message in line and line.endswith(" --help'")


@pytest.mark.parametrize("words", ["sonde --help", "sonde report --help", "sonde-addr2line -v",
                                   "psrun --generate man"])
def test_help_that_cannot_be_written_is_a_failure(user, words):
    with open("/dev/full", "w") as full:
        done = user.command(*words.split(), stdout=full, status=None)
    assert done.returncode and done.stderr.count("No space left") == 1


def test_manual_pages_say_all_that_the_help_says(user, helps):
    for name, text in helps.items():
        page = user.command(require("man"), "--warnings=w", "-M", "share/man",
                            name.replace(" ", "-"), env={"MANWIDTH": "80"})
        assert page.stderr == ""
        section = re.search(r"^OPTIONS(.*?)^\w", page.stdout, re.M | re.S)[1]
        assert options_in(section) == options_in(text)
        # Headings and the list of commands are laid out in the page's own way.
        shown = "".join(page.stdout.split())
        for line in re.sub(r"^Usage:|^[A-Z]\w+:$", "", text, flags=re.M).splitlines():
            for cell in re.split("  +", line):
                assert "".join(cell.split()) in shown, (name, cell)


def test_shells_offer_exactly_the_options_of_the_help(shell, helps):
    for name, text in helps.items():
        offered = [word.rstrip("=") for word in shell.type(f"{name} --\x1b*")]
        assert sorted(offered[len(name.split()) - 1:]) == sorted(options_in(text)), name
    assert [f"sonde {word}" for word in sorted(shell.type("sonde \x1b*"))] == COMMANDS


@pytest.mark.parametrize("keys, words", [
    ("sonde rep\t--bott\t", ["report", "--bottom-up"]),
    ("sonde help ann\t", ["help", "annotate"]),
    ("sonde report --by li\t--sort=to\t", ["report", "--by", "line", "--sort=total"]),
    ("sonde export -f spe\tru\t", ["export", "-f", "speedscope", "run one.sonde"]),
    ("sonde report --focus sol\t", ["report", "--focus", "sol"]),
    ("sonde report --debug-dir deb\tx", ["report", "--debug-dir", "debug files/x"]),
    ("sonde symbols rem\tru\t", ["symbols", "remove", "run one.sonde"]),
    ("sonde record -o ru\t--wall -- ./sol\t",
     ["record", "-o", "run one.sonde", "--wall", "--", "./solver"]),
    ("sonde stat -e cycles:u psproc\tru\t",
     ["stat", "-e", "cycles:u", "psprocess", "run one.sonde"]),
    ("psrun -d ker\t", ["-d", "kernel"]),
])
def test_shells_complete_values_and_operands(shell, keys, words):
    assert shell.type(keys) == words
