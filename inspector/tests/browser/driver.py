"""Opens jfrkit's pages in Chromium, and says what is on the screen."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Dialog, Page, sync_playwright

TIMEOUT_MILLISECONDS = 240_000
ROW = 18
# Elements that only text from a recording could have made. The page's own links stay within it.
FOREIGN = "img, a:not(.jump[href^='#']), script:not(body > script)"

# A point of the window in the widest box of a name, clear of its text and its outline.
POINT_IN = """(name) => {
  const { left, top } = viewport.getBoundingClientRect();
  const { profile, shape } = view.tree;
  let [point, widest] = [null, 0];
  eachVisible((box, x, width) => {
    if (profile.names[shape.frames[box]] !== name || width <= widest) return;
    [point, widest] = [[left + x + width - 4, top + topOf(shape.depths[box]) + 9], width];
  });
  return point;
}"""
# Why the selected box cannot be seen, or nothing.
HIDDEN = """() => {
  const { selected, zoomed, tree: { shape, sizes, lefts } } = view;
  const isCaller = holds(shape, selected, zoomed);
  const [left, width] = isCaller ? [0, view.width] : [lefts[selected] - lefts[zoomed], sizes[selected]].map((it) => it * pixelScale());
  const bounds = viewport.getBoundingClientRect();
  const top = document.elementFromPoint(bounds.left + left + width / 2, bounds.top + topOf(shape.depths[selected]) + 9);
  if (!isCaller && !holds(shape, zoomed, selected)) return "outside the zoom";
  return width < 2 ? "too thin" : top === canvas ? "" : top ? `under ${top.id || top.tagName}` : "outside the window";
}"""
# Whether what has the focus is in the window, with nothing over it.
FOCUS_IS_SEEN = """() => {
  const { left, top, width, height } = document.activeElement.getBoundingClientRect();
  return [1, height - 1].every((down) => document.activeElement.contains(document.elementFromPoint(left + width / 2, top + down)));
}"""
WIDTHS = [400, 1280]
COLOUR_AT = """([x, y]) => {
  const { left, top } = canvas.getBoundingClientRect();
  return [...pen.getImageData(x - left, y - top, 1, 1).data];
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), timeout=TIMEOUT_MILLISECONDS)


class Tab:
    """One page, with whatever it did that it should not: errors, dialogs and requests."""

    def __init__(self, browser: Browser, folder: Path) -> None:
        self.folder = folder.resolve()
        self.incidents: list[str] = []
        self.url = ""
        self.page: Page = browser.new_page(viewport={"width": 1280, "height": 720}, has_touch=True)
        self.page.set_default_timeout(TIMEOUT_MILLISECONDS)
        note = self.incidents.append
        self.page.on("pageerror", lambda error: note(f"error: {error}"))
        self.page.on("console", lambda message: note(message.text) if message.type == "error" else None)
        self.page.on("request", lambda request: note(request.url) if request.url != self.url else None)
        self.page.on("dialog", self.dismiss)

    def dismiss(self, dialog: Dialog) -> None:
        self.incidents.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    def open(self, name: str, fragment: str = "") -> Page:
        self.url = (self.folder / name).as_uri()
        self.page.goto("about:blank")
        self.page.goto(self.url + fragment)
        self.settle()
        return self.page

    def settle(self) -> None:
        """Waits until what was done has been drawn."""
        self.page.wait_for_selector("body[data-ready]")
        for _ in range(3):
            self.page.evaluate("new Promise(requestAnimationFrame)")

    def read(self, expression: str, argument: object = None) -> Any:
        self.settle()
        return self.page.evaluate(expression, argument)

    def resize(self, width: int, height: int) -> None:
        self.page.set_viewport_size({"width": width, "height": height})

    def text(self, selector: str) -> str:
        self.settle()
        return self.page.text_content(selector) or ""

    def fragment(self) -> str:
        return str(self.read("location.hash"))

    def zoomed(self) -> str:
        return str(self.read("view.tree.profile.names[view.tree.shape.frames[view.zoomed]]"))

    def selection(self) -> str:
        """The status line of the selected box, which must be in sight."""
        same([self.read(HIDDEN), self.fragment()], ["", self.fragment()])
        return self.text("#status")

    def survives_a_reload(self) -> None:
        before = [self.selection(), self.text("#position"), self.fragment()]
        self.page.reload()
        same([self.selection(), self.text("#position"), self.fragment()], before)

    def rows(self) -> list[list[str]]:
        rows = self.read("[...element('rows').rows].map((row) => [...row.cells].map((cell) => cell.textContent))")
        return list(rows)

    def point_in(self, name: str) -> tuple[float, float]:
        x, y = self.read(POINT_IN, name)
        return x, y

    def redness(self, name: str) -> int:
        """Red less blue in the box as it is drawn, and 0 for a grey."""
        red, _, blue, opacity = self.read(COLOUR_AT, self.point_in(name))
        assert opacity == 255, f"{name} is not drawn"
        return int(red - blue) if abs(red - blue) > 20 else 0

    def is_in_window(self, selector: str) -> bool:
        self.settle()
        box, window = self.page.locator(selector).first.bounding_box(), self.page.viewport_size
        assert box and window, selector
        across, down = window["width"] - box["width"], window["height"] - box["height"]
        return 0 <= box["x"] <= across + 1 and -1 <= box["y"] <= down + 1

    def overflows(self) -> bool:
        return bool(self.read("document.documentElement.scrollWidth > innerWidth"))


def run(*checks: Callable[[Tab], None]) -> None:
    """Gives each check a tab of its own, for the pages in the folder that the command line names."""
    with chromium() as browser:
        for check in checks:
            tab = Tab(browser, Path(sys.argv[1]))
            try:
                check(tab)
            finally:
                assert not tab.incidents, (check.__name__, tab.incidents)
            assert tab.page.locator(FOREIGN).count() == 0, check.__name__
            tab.page.close()


def same(seen: object, expected: object) -> None:
    assert seen == expected, f"saw {seen!r}, and expected {expected!r}"
