"""Follows the links of real findings. `tests/cli/report/pages.rs` writes the pages, and what each must show."""

import json

from driver import WIDTHS, Tab, run, same


def follow(tab: Tab, kind: str, graph: str, chart: str, name: str) -> None:
    page = tab.open(f"{kind}.html")
    assert tab.is_in_window("header .kinds") and not tab.overflows()
    card = page.locator(".card").filter(has=page.locator(".kind", has_text=f"· {kind}")).first
    card.evaluate("(card) => (card.open = true)")
    if not (graph or chart):
        assert "No stack or chart of this recording shows more." in card.inner_text()
        return
    card.locator("summary a").click()
    page.reload()
    same(page.locator(".pointed b").all_text_contents(), [chart] if chart else [])
    if not graph:
        assert tab.is_in_window(".pointed .label")
        return
    same(tab.text("#tabs [aria-pressed=true]"), graph)
    assert tab.selection().split(" · ")[0].endswith(name), tab.selection()
    card.evaluate("(card) => (card.open = true)")
    for link in card.locator("li", has_text="Code:").locator("code").all():
        link.click()
        same(tab.selection().split(" · ")[0], link.text_content())


def each_kind_leads_to_its_evidence(tab: Tab) -> None:
    for width in WIDTHS:
        tab.resize(width, 720)
        for expected in json.loads((tab.folder / "expected.json").read_text()):
            try:
                follow(tab, *expected)
            except AssertionError as error:
                raise AssertionError(width, expected) from error


run(each_kind_leads_to_its_evidence)
