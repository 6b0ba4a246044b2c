"""Checks the page of a report. `src/profile/flamegraph/tests.rs` writes the pages, of 100 seconds."""

from driver import Tab, run, same

HOSTILE = "a.B.</script><img src=x onerror=alert(1)>&to=1#@@data@@"
WHOLE = "all · 18.5 s (100.00%) · self 0 ns"
FAULT = "all · 10.5 s (100.00%) · self 0 ns"


def point_at(tab: Tab, seconds: float) -> tuple[float, float]:
    box = tab.page.locator("#brush").bounding_box()
    assert box
    return box["x"] + box["width"] * seconds / 100, box["y"] + 30


def drag(tab: Tab, start: float, end: float) -> None:
    tab.page.mouse.move(*point_at(tab, start))
    tab.page.mouse.down()
    tab.page.mouse.move(*point_at(tab, end), steps=4)
    tab.page.mouse.up()


def dragging_chooses_a_range(tab: Tab) -> None:
    page = tab.open("report.html")
    same([tab.text("#status"), tab.rows()[0][0]], [WHOLE, "App.serve"])
    drag(tab, 60, 40)
    same([tab.fragment(), tab.text("#range"), tab.text("#status")], ["#from=40&to=60", "40 s to 1:00", FAULT])
    same(tab.rows()[:2], [["Hash.mix", "8 s 76%", "8 s 76%"], ["App.serve", "2 s 19%", "2 s 19%"]])
    # From an end, a drag moves that end.
    drag(tab, 60, 50)
    same(tab.fragment(), "#from=40&to=50")
    page.go_back()
    page.reload()
    same(tab.text("#status"), FAULT)
    page.click("#tabs button:nth-child(2)")
    assert page.is_visible("#empty") and tab.rows() == []
    page.click("#tabs button:nth-child(1)")
    page.mouse.click(*point_at(tab, 10))
    same(tab.text("#status"), WHOLE)


def a_range_keeps_the_zoom_and_the_reverse_view(tab: Tab) -> None:
    page = tab.open("report.html", "#reverse=1")
    page.mouse.click(*tab.point_in("lib.Hash.mix"))
    drag(tab, 50, 90)
    same([tab.zoomed(), tab.text("#status")], ["lib.Hash.mix", "lib.Hash.mix · 4 s (50.00%) · self 4 s"])
    drag(tab, 5, 20)
    same(tab.zoomed(), "all")
    page.click("#whole")
    same(tab.zoomed(), "lib.Hash.mix")


def against_the_rest_is_per_second(tab: Tab) -> None:
    page = tab.open("report.html", "#from=40&to=60")
    page.click("#against")
    page.reload()
    same(tab.text("#status"), "all · 100 ms/s → 525 ms/s (+425.00%)")
    same(tab.rows()[0], ["App.audit", "+400 ms/s", "+400 ms/s"])
    assert tab.redness("a.App.audit") > tab.redness("a.App.main") > 0
    # The one is steady, and the other a single sample.
    same([tab.redness("a.App.serve"), tab.redness("a.App.once")], [0, 0])
    tab.open("report.html", "#from=0&to=40&against=1&widths=before")
    assert tab.redness("a.App.audit") < 0


def keys_choose_a_range(tab: Tab) -> None:
    page = tab.open("report.html")
    page.focus("#brush")
    for key in ["PageDown"] * 4 + ["Shift+PageDown"] * 2 + ["Shift+ArrowRight", "Shift+ArrowLeft"]:
        page.keyboard.press(key)
    same([tab.fragment(), tab.text("#status")], ["#from=40&to=60", FAULT])
    page.keyboard.press("Escape")
    same([tab.fragment(), tab.text("#status")], ["", WHOLE])
    page.go_back()
    same(tab.text("#status"), FAULT)


def a_finding_leads_to_its_range_profile_and_frame(tab: Tab) -> None:
    page = tab.open("report.html")
    same([page.locator(".card .jump").count(), page.locator(".band").count()], [2, 2])
    page.click(".band:nth-child(1) a")
    same([tab.text("#range"), tab.text("#status")], ["40 s to 1:00", "a.App.audit · 8 s (76.19%) · self 0 ns"])
    band, selection = (page.locator(selector).first.bounding_box() for selector in [".band", "#selection"])
    same(band, selection)
    page.focus(".card:nth-child(2) a")
    page.keyboard.press("Enter")
    same([tab.text("#tabs [aria-pressed=true]"), tab.text("#range")], ["Allocation", "1:10 to 1:20"])
    same(tab.text("#status"), f"{HOSTILE} · 10 kB (100.00%) · self 10 kB")
    same([tab.text("h1"), tab.text(".card:nth-child(2) .title"), tab.text("#note")], [HOSTILE] * 3)


def the_charts_give_their_readings(tab: Tab) -> None:
    page = tab.open("report.html")
    same(page.locator(".chart .label").all_inner_texts(), ["CPU\npeak 50%", "Heap\npeak 2 kB"])
    page.mouse.move(*point_at(tab, 45.5))
    time, *readings = tab.text("#tooltip").splitlines()
    assert time.startswith("45 s · ")
    same(readings, ["CPU: used 50%", "Heap: 2 kB"])


def it_works_without_profiles(tab: Tab) -> None:
    page = tab.open("bare.html", "#from=nonsense")
    page.click(".card a")
    same(tab.text("#range"), "40 s to 1:00")
    assert not page.is_visible("#graph") and not page.is_visible("#against")


def it_fits_a_dark_phone(tab: Tab) -> None:
    tab.resize(400, 700)
    tab.page.emulate_media(color_scheme="dark")
    tab.open("report.html")
    same(tab.read("getComputedStyle(document.body).backgroundColor"), "rgb(13, 17, 23)")
    tab.page.click(".card a")
    assert not tab.overflows() and tab.is_in_window("#status > :last-child") and tab.is_in_window("#viewport")


run(
    dragging_chooses_a_range,
    a_range_keeps_the_zoom_and_the_reverse_view,
    against_the_rest_is_per_second,
    keys_choose_a_range,
    a_finding_leads_to_its_range_profile_and_frame,
    the_charts_give_their_readings,
    it_works_without_profiles,
    it_fits_a_dark_phone,
)
