import contextlib
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "python_cases", "terminal")
from harness import BUILD, Sonde  # noqa: E402
from terminal import open_terminal  # noqa: E402


def pytest_configure():
    """Programs inherit these from us, and a background job or nohup ignores some signals."""
    os.umask(0o022)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in "HUP", "QUIT", "TERM", "USR1", "USR2", "TSTP", "TTIN", "TTOU":
        signal.signal(signal.Signals["SIG" + name], signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


@contextlib.contextmanager
def open_folder():
    """Unlike pytest's own, a folder that an ordinary user can reach when root runs the tests."""
    with tempfile.TemporaryDirectory(prefix="sonde-test-", dir="/tmp") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture(scope="session")
def programs():
    """A copy of the built programs, since the checkout may be private."""
    with open_folder() as folder:
        yield shutil.copytree(BUILD / "bin", folder / "bin")


@pytest.fixture
def sonde(programs):
    """An ordinary user in an empty folder."""
    with open_folder() as folder:
        yield Sonde(folder, programs)


@pytest.fixture
def terminal(sonde):
    """That user's shell, at 80 by 24."""
    with open_terminal(sonde) as opened:
        yield opened


@pytest.fixture(scope="module")
def module_sonde(programs):
    """The same, for what a whole test file builds or records once."""
    with open_folder() as folder:
        yield Sonde(folder, programs)


@pytest.fixture
def root_sonde(programs):
    if os.geteuid() != 0:
        pytest.skip("needs root")
    with open_folder() as folder:
        yield Sonde(folder, programs, as_root=True)


@pytest.fixture(params=["sonde", "root_sonde"], ids=["user", "root"])
def anyone(request):
    """Runs the test once as an ordinary user and once as root."""
    return request.getfixturevalue(request.param)
