"""A shell in tmux, to type into and to read as a user does."""

import contextlib
import time

from harness import require


class Terminal:
    def __init__(self, sonde):
        self.sonde = sonde

    def tmux(self, *words, status=0):
        return self.sonde.command(require("tmux"), "-u", "-f", "/dev/null", "-S", "tmux", *words,
                                  env={"SHELL": "/bin/sh"}, status=status).stdout

    def press(self, *keys):
        """Each is the name of a key, or text."""
        for key in keys:
            self.tmux("send-keys", "--", key)

    def run(self, line):
        """The line is followed by `status N`."""
        self.tmux("send-keys", "-l", f"clear; {line}; echo status $?\r")

    def click(self, x, y, to_x=None):
        self.tmux("send-keys", "-l", f"\033[<0;{x + 1};{y + 1}M")
        self.tmux("send-keys", "-l", f"\033[<0;{(to_x or x) + 1};{y + 1}m")

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def see(self, *texts, without=()):
        """Waits until all are on the screen, with blanks taken as one, and gives that."""
        deadline = time.monotonic() + 60
        while True:
            screen = self.screen()
            words = " ".join(screen.split())
            if all(text in words for text in texts) and not any(text in words for text in without):
                return screen
            assert time.monotonic() < deadline, f"no {texts} without {without} in\n{screen}"
            time.sleep(0.02)

    def assert_is_restored(self):
        assert self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{mouse_any_flag}"
                         "#{keypad_cursor_flag}") == "0100\n"
        modes = self.sonde.command("stty", "-a", "-F",
                                   self.tmux("display", "-p", "#{pane_tty}").strip()).stdout.split()
        assert {"icanon", "echo", "icrnl", "onlcr"} <= set(modes)


@contextlib.contextmanager
def open_terminal(sonde):
    terminal = Terminal(sonde)
    # Unlike bash, it does not mend the terminal's modes itself.
    terminal.tmux("new-session", "-d", "-x", "80", "-y", "24", "PS1='$ ' exec sh -i")
    try:
        terminal.see("$")
        yield terminal
    finally:
        terminal.tmux("kill-server", status=None)
