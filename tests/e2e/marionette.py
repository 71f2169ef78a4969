"""Lets Selenium drive Firefox without geckodriver, which Debian lacks.

Firefox itself speaks Marionette: WebDriver's commands under other names, as JSON on a local port.
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from selenium.common.exceptions import WebDriverException
from selenium.webdriver.remote.command import Command

COMMANDS = {
    Command.NEW_SESSION: "NewSession",
    Command.GET: "Navigate",
    Command.GO_BACK: "Back",
    Command.GET_CURRENT_URL: "GetCurrentURL",
    Command.SET_WINDOW_RECT: "SetWindowRect",
    Command.SCREENSHOT: "TakeScreenshot",
    Command.W3C_EXECUTE_SCRIPT: "ExecuteScript",
    Command.W3C_ACTIONS: "PerformActions",
    Command.FIND_ELEMENT: "FindElement",
    Command.FIND_ELEMENTS: "FindElements",
    Command.CLICK_ELEMENT: "ElementClick",
    Command.GET_ELEMENT_TEXT: "GetElementText",
    Command.GET_ELEMENT_RECT: "GetElementRect",
    Command.GET_ELEMENT_VALUE_OF_CSS_PROPERTY: "GetElementCSSValue",
}
# It takes a free port, and can look up no host.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True,
               "network.captive-portal-service.enabled": False,
               "network.connectivity-service.enabled": False, "network.proxy.type": 0}


class Marionette:
    """A headless Firefox, as the command executor of a `webdriver.Remote`."""

    def __init__(self, patience):
        self.folder = Path(tempfile.mkdtemp(prefix="sonde-firefox-"))
        (self.folder / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in PREFERENCES.items()))
        self.process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", self.folder],
            env={**os.environ, "HOME": str(self.folder)}, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            with socket.create_connection(("127.0.0.1", self.port(patience)), patience) as link:
                self.stream = link.makefile("rwb")
            self.receive()  # its greeting
        except BaseException:
            self.close()
            raise

    def port(self, patience):
        path, deadline = self.folder / "MarionetteActivePort", time.monotonic() + patience
        while not (path.exists() and path.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise WebDriverException("Firefox did not start")
            time.sleep(0.05)
        return int(path.read_text())

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) not in (b":", b""):
            length += byte
        if not byte:
            raise WebDriverException("Firefox has gone")
        return json.loads(self.stream.read(int(length)))

    def execute(self, command, parameters):
        if command == Command.QUIT:
            return None
        if command == Command.NEW_SESSION:
            parameters = {}
        message = json.dumps([0, 1, f"WebDriver:{COMMANDS[command]}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise WebDriverException(f"{error['error']}: {error['message']}")
        return result if isinstance(result, dict) and "value" in result else {"value": result}

    def close(self):
        self.process.terminate()
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)
