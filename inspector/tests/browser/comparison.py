"""Checks the page of a diff. `tests/cli/diff/reports.rs` writes the pages."""

from driver import WIDTHS, Tab, run, same

NOISE = ["a.App.parse", "a.App.audit", "a.App.group", "a.Html.escape"]


def only_the_culprit_is_deep_red(tab: Tab) -> None:
    page = tab.open("regression.html")
    caller, callee, culprit = (tab.redness(name) for name in ["a.App.serve", "java.util.List.sort", "a.App.rank"])
    assert 0 < caller < callee < culprit, (caller, callee, culprit)
    same([tab.redness(name) for name in NOISE], [0] * len(NOISE))
    page.click("#reverse")
    assert tab.redness("a.App.rank") == culprit


def a_pass_says_so_and_has_no_colour(tab: Tab) -> None:
    tab.open("pass.html")
    same(tab.text("header p"), "pass No regression was found in 3 base and 3 head runs.")
    same([tab.redness(name) for name in ["a.App.serve", "a.App.rank", *NOISE]], [0] * (2 + len(NOISE)))


def a_finding_leads_to_its_frame(tab: Tab) -> None:
    page = tab.open("regression.html")
    link = page.get_attribute("header a", "href") or ""
    page.click("header a")
    status = "a.App.rank · 600 ms → 1.2 s (+100.00%)"
    same(tab.text("#status"), status)
    assert tab.is_in_window("#status") and tab.is_in_window("#search")
    page.reload()
    same(tab.text("#status"), status)
    page.go_back()
    same(page.input_value("#search"), "")
    tab.open("regression.html", link)
    same(tab.text("#status"), status)


def widths_keep_the_place_and_tabs_are_in_the_url(tab: Tab) -> None:
    page = tab.open("regression.html")
    page.locator("#graph").scroll_into_view_if_needed()
    page.mouse.click(*tab.point_in("a.App.rank"))
    page.keyboard.press("ArrowDown")
    status = tab.text("#status")
    page.select_option("#widths", "before")
    same([tab.zoomed(), tab.text("#status")], ["a.App.rank", status])
    page.click("#tabs button:nth-child(2)")
    page.reload()
    same([tab.text("#tabs [aria-pressed=true]"), page.input_value("#widths")], ["CPU, adjusted", "before"])


def cut_stacks_have_one_root(tab: Tab) -> None:
    page = tab.open("regression.html", "#find=a.App.cut")
    page.keyboard.press("n")
    page.keyboard.press("ArrowUp")
    assert tab.text("#status").startswith("[truncated] · 100 ms → 100 ms")


def the_status_line_and_all_figures_stay_in_the_window(tab: Tab) -> None:
    page = tab.open("regression.html")
    assert tab.read("viewport.getBoundingClientRect().bottom > innerHeight") and tab.is_in_window("#status")
    tab.resize(400, 700)
    page.click("header summary")
    assert not tab.overflows()
    assert tab.read("[...document.querySelectorAll('td')].every((cell) => cell.getBoundingClientRect().right <= 400)")
    page.click("header a")
    assert tab.is_in_window("#status > :last-child")


def each_match_is_in_the_window(tab: Tab) -> None:
    for width in [*WIDTHS, 1024]:
        tab.resize(width, 500)
        page = tab.open("regression.html")
        page.fill("#search", "/parse|audit|group|escape|sort/")
        for _ in range(5):
            page.click("#next")
            tab.survives_a_reload()
        assert tab.read("element('found').scrollWidth <= element('found').clientWidth"), width
        lines = "[...document.querySelector('header a code').childNodes].map((part) => {"
        lines += "const range = new Range(); range.selectNode(part); return range.getClientRects().length; })"
        assert max(tab.read(lines)) == 1, "a word of the culprit's name is broken"


run(
    each_match_is_in_the_window,
    only_the_culprit_is_deep_red,
    a_pass_says_so_and_has_no_colour,
    a_finding_leads_to_its_frame,
    widths_keep_the_place_and_tabs_are_in_the_url,
    cut_stacks_have_one_root,
    the_status_line_and_all_figures_stay_in_the_window,
)
