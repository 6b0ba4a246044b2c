"""Uses a flame graph page in Chromium as a person would, and prints what it saw as JSON."""

import argparse
import json
from pathlib import Path

from driver import FOREIGN, Tab, chromium
from playwright.sync_api import Page

# The boxes that a redraw visits, and its median time.
REDRAW = """() => {
  let boxes = 0;
  eachVisible(() => boxes++);
  const times = Array.from({ length: 9 }, () => {
    const start = performance.now();
    draw();
    return performance.now() - start;
  });
  return { boxes, milliseconds: times.sort((a, b) => a - b)[4] };
}"""
PAINTED = "() => pen.getImageData(0, 0, canvas.width, canvas.height).data.some((byte) => byte > 0)"


def explore(page: Page, query: str) -> dict[str, object]:
    seen: dict[str, object] = {
        "text": page.inner_text("body"),
        "names": page.evaluate("view.tree.profile.names.slice(0, 50)"),
        "boxes": page.evaluate("view.tree.sizes.length"),
        "redraw": page.evaluate(REDRAW),
        "painted": page.evaluate(PAINTED),
        "foreign": page.locator(FOREIGN).count(),
    }

    def note(step: str) -> None:
        zoomed = page.evaluate("view.tree.profile.names[view.tree.shape.frames[view.zoomed]]")
        seen[step] = [page.text_content("#status"), zoomed]

    page.keyboard.press("/")
    page.keyboard.type(query)
    seen["matches"] = page.text_content("#matches")
    page.keyboard.press("Enter")
    note("found")
    page.keyboard.press("Enter")
    note("zoomed")
    page.keyboard.press("ArrowUp" if page.evaluate("view.hanging") else "ArrowDown")
    note("caller")
    page.keyboard.press("Escape")
    note("reset")

    # The leftmost box of the row after the root's.
    page.locator("#canvas").scroll_into_view_if_needed()
    x, y = page.evaluate("(({ left, top }) => [left + 1, top + topOf(1) + 9])(canvas.getBoundingClientRect())")
    page.mouse.move(x, y)
    seen["tooltip"] = page.inner_text("#tooltip")
    page.mouse.click(x, y)
    note("clicked")
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("query", help="what to search for")
    args = parser.parse_args()
    with chromium() as browser:
        tab = Tab(browser, args.page.parent)
        print(json.dumps({**explore(tab.open(args.page.name), args.query), "incidents": tab.incidents}))


if __name__ == "__main__":
    main()
