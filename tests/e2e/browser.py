"""Drives a page of `sonde view` in Chromium or Firefox. The benchmarks use it too."""

import os
import shutil
from urllib.parse import parse_qsl, urlencode, urlsplit

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys  # noqa: F401
from selenium.webdriver.support.wait import WebDriverWait

from marionette import Marionette

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND",
         "--window-size=1440,1000"]
PATIENCE = 60
FLAME_ROW = 19


def start_chromium(*flags):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + list(flags) + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def start_firefox():
    return webdriver.Remote(Marionette(5 * PATIENCE), options=webdriver.FirefoxOptions())


def resize(driver, width, height):
    """Gives the page itself this size."""
    def size():
        return driver.execute_script("return [innerWidth, innerHeight]")

    if size() != [width, height]:
        frame = driver.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
        driver.set_window_size(width + frame[0], height + frame[1])
        WebDriverWait(driver, PATIENCE, 0.02).until(lambda _: size() == [width, height])


class Page:
    """A page that has been opened, with `state` after the # of its address."""

    def __init__(self, driver, path, **state):
        self.driver = driver
        driver.get("about:blank")
        driver.get(f"{path.as_uri()}#{urlencode(state)}")
        self.wait(lambda: not self.find("#notice").text.startswith("Opening"))
        self.script('''window.errors = [];
                    addEventListener("error", (event) => window.errors.push(event.message));''')

    def wait(self, condition):
        return WebDriverWait(self.driver, PATIENCE, 0.02).until(lambda _: condition())

    def script(self, code, *arguments):
        return self.driver.execute_script(code, *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def cells(self, selector):
        """For each element that matches, the texts inside it."""
        return self.script("""
            const texts = (node) => node.matches?.("code") || node.nodeType === Node.TEXT_NODE
                ? [node.textContent] : [...node.childNodes].flatMap(texts);
            return [...document.querySelectorAll(arguments[0])].map(texts);""", selector)

    def box(self, selector):
        return self.script("return document.querySelector(arguments[0]).getBoundingClientRect()"
                           ".toJSON()", selector)

    def seen(self, selector):
        """The texts of the elements that match and are not cut, covered or scrolled off."""
        return self.script("""
            const isSeen = (node) => [...node.getClientRects()].every((box) =>
                [box.left + 2, box.right - 2].every((x) =>
                    node.contains(document.elementFromPoint(x, box.top + box.height / 2))));
            return [...document.querySelectorAll(arguments[0])]
                .filter((node) => node.getClientRects().length && isSeen(node))
                .filter((node) => !node.clientWidth || node.scrollWidth <= node.clientWidth)
                .map((node) => node.textContent);""", selector)

    @property
    def state(self):
        return dict(parse_qsl(urlsplit(self.driver.current_url).fragment))

    def click(self, selector, text):
        """Clicks the first element that matches and holds this text."""
        next(found for found in self.driver.find_elements(By.CSS_SELECTOR, selector)
             if text in found.get_attribute("textContent")).click()

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def point(self, selector, across, down):
        """Actions that begin at a part of an element's width, and some pixels from its top."""
        box = self.box(selector)
        actions = self.actions()
        actions.w3c_actions.pointer_action.move_to_location(
            round(box["x"] + across * box["width"]), round(box["y"] + down))
        actions.w3c_actions.key_action.pause()
        return actions

    def drag(self, selector, start, end):
        distance = round((end - start) * self.find(selector).size["width"])
        self.point(selector, start, 8).click_and_hold().move_by_offset(
            distance, 0).release().perform()

    def move(self, selector, across, down):
        """Drags an element by its middle."""
        self.point(selector, 0.5, self.box(selector)["height"] / 2).click_and_hold().move_by_offset(
            across, down).release().perform()

    def frame(self, depth, across):
        return self.point("#flame", across, (depth + 0.5) * FLAME_ROW)

    def tooltip(self, actions):
        actions.perform()
        return self.find("#tooltip").text

    def colour(self, selector, across, down):
        """The red, green and blue of a canvas's pixel."""
        return self.script("""
            const [canvas, across, down] = arguments;
            const pixel = canvas.getContext("2d").getImageData(canvas.width * across, down, 1, 1);
            return [...pixel.data];
            """, self.find(selector), across, down)[:3]

    def complaints(self):
        """What the browser has logged: errors, and anything that the page tried to load."""
        if self.driver.name == "firefox":  # which keeps its log from us
            return self.script("return window.errors")
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE"]
