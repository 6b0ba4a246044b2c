"""Uses a flame graph page in Chromium as a person would, and prints what it saw as JSON."""

import argparse
import json
import shutil
from pathlib import Path

from playwright.sync_api import Dialog, Page, sync_playwright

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
        "names": page.evaluate("graph.names.slice(0, 50)"),
        "boxes": page.evaluate("sizes.length"),
        "redraw": page.evaluate(REDRAW),
        "painted": page.evaluate(PAINTED),
        "foreign": page.locator("img, a, script:not(body > script)").count(),
    }

    def note(step: str) -> None:
        seen[step] = [page.text_content("#status"), page.evaluate("graph.names[graph.frames[zoomed]]")]

    page.keyboard.press("/")
    page.keyboard.type(query)
    seen["matches"] = page.text_content("#matches")
    page.keyboard.press("Enter")
    note("found")
    page.keyboard.press("Enter")
    note("zoomed")
    page.keyboard.press("ArrowUp" if page.evaluate("hanging") else "ArrowDown")
    note("caller")
    page.keyboard.press("Escape")
    note("reset")

    # The leftmost box of the row after the root's.
    page.locator("#canvas").scroll_into_view_if_needed()
    x, y = page.evaluate(
        "(({ left, top }) => [left + 1, top + topOf(1) - viewport.scrollTop + 9])(canvas.getBoundingClientRect())"
    )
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
    url = args.page.resolve().as_uri()
    incidents: list[str] = []

    def dismiss(dialog: Dialog) -> None:
        incidents.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), timeout=240_000).new_page()
        page.set_default_timeout(240_000)
        page.on("pageerror", lambda error: incidents.append(f"error: {error}"))
        page.on("console", lambda message: incidents.append(message.text) if message.type == "error" else None)
        page.on("dialog", dismiss)
        page.on("request", lambda request: incidents.append(request.url) if request.url != url else None)
        page.goto(url)
        print(json.dumps({**explore(page, args.query), "incidents": incidents}))


if __name__ == "__main__":
    main()
