"""Checks the page of a report. `src/output/page/tests.rs` writes the pages, of 100 seconds."""

from driver import WIDTHS, Tab, run, same

HOSTILE = "a.B.</script><img src=x onerror=alert(1)>&to=1#@@data@@"
WHOLE = "all · 18.5 s (100.00%) · own 0 ns"
FAULT = "all · 10.5 s (100.00%) · own 0 ns"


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
    page.mouse.click(*point_at(tab, 50))
    same(tab.text("#status"), FAULT)
    page.mouse.click(*point_at(tab, 10))
    same(tab.text("#status"), WHOLE)


def a_range_keeps_the_zoom_and_the_reverse_view(tab: Tab) -> None:
    page = tab.open("report.html", "#reverse=1")
    page.mouse.click(*tab.point_in("lib.Hash.mix"))
    drag(tab, 50, 90)
    same([tab.zoomed(), tab.text("#status")], ["lib.Hash.mix", "lib.Hash.mix · 4 s (50.00%) · own 4 s"])
    drag(tab, 5, 20)
    same([page.is_visible("#empty"), tab.text("#empty")], [True, "Hash.mix has no samples in this time."])
    page.click("#whole")
    same([tab.zoomed(), page.is_visible("#empty")], ["lib.Hash.mix", False])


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
    same([tab.text("#range"), tab.text("#status")], ["40 s to 1:00", "a.App.audit · 8 s (76.19%) · own 0 ns"])
    band, selection = (page.locator(selector).first.bounding_box() for selector in [".band", "#selection"])
    same(band, selection)
    page.focus(".card:nth-child(2) a")
    page.keyboard.press("Enter")
    same([tab.text("#tabs [aria-pressed=true]"), tab.text("#range")], ["Allocation", "1:10 to 1:20"])
    same(tab.text("#status"), f"{HOSTILE} · 10 kB (100.00%) · own 10 kB")
    same([tab.text("h1"), tab.text(".card:nth-child(2) .title"), tab.text("#note")], [HOSTILE] * 3)


def the_charts_give_their_readings(tab: Tab) -> None:
    page = tab.open("report.html")
    same(page.locator(".chart .label").all_inner_texts(), ["CPU\npeak 50%", "Heap\npeak 2 kB"])
    page.mouse.move(*point_at(tab, 45.5))
    time, *readings = tab.text("#tooltip").splitlines()
    same(time, "45 s · 00:00:45 UTC")
    same(readings, ["CPU: used 50%", "Heap: 2 kB"])


def on_lane(tab: Tab, row: int, seconds: float) -> tuple[float, float]:
    tab.page.locator("#lanes").scroll_into_view_if_needed()
    return point_at(tab, seconds)[0], tab.read("element('lanes').getBoundingClientRect().top") + 16 * row + 8


def colour_of_lane(tab: Tab, row: int, seconds: float) -> list[int]:
    pixel = (
        "([x, y]) => [...element('strips').getContext('2d').getImageData(x * element('strips').width, y, 1, 1).data]"
    )
    return list(tab.read(pixel, [seconds / 100, 16 * row + 8]))


def lanes_show_states_stacks_and_owners(tab: Tab) -> None:
    page = tab.open("report.html")
    running, lock, stopped = [0x2D, 0xA1, 0x60, 255], [0xE5, 0x48, 0x4D, 255], [0x9A, 0x62, 0xDD, 255]
    colours = [colour_of_lane(tab, *place) for place in [(0, 50), (1, 50), (0, 90.5), (1, 90.5), (0, 70)]]
    same(colours, [running, lock, stopped, stopped, [0] * 4])
    page.mouse.move(*on_lane(tab, 1, 50))
    told = ["worker-*", "Threads: 5,000 lock", f"lock, held by {HOSTILE}", "on Ledger", "  App.book", "  Pool.run"]
    same(tab.text("#tooltip").splitlines()[1:], told)
    page.click(".opener")
    page.reload()
    page.mouse.move(*on_lane(tab, 2, 10))
    page.mouse.wheel(0, 16 * 4000)
    page.wait_for_function("element('names').scrollTop === 16 * 4000")
    page.mouse.move(*on_lane(tab, 2, 20))
    same(tab.text("#tooltip").splitlines()[1:], ["worker-4001", "idle", "  Pool.take"])
    same(colour_of_lane(tab, 2, 50), lock)


def dragging_over_lanes_narrows_the_graph_and_the_table(tab: Tab) -> None:
    for width in WIDTHS:
        tab.resize(width, 720)
        page = tab.open("report.html", "#open=1")
        page.mouse.move(*on_lane(tab, 3, 30))
        page.mouse.down()
        page.mouse.move(*on_lane(tab, 5, 50), steps=4)
        page.mouse.up()
        page.reload()
        same([tab.text("#chosen"), tab.text("#status")], ["3 threads ✕", "all · 60 s (100.00%) · own 0 ns"])
        row = page.locator("#shares td").all_text_contents()
        same(row, ["worker-*", "3", "lock 50%, idle 50%", "lock in App.book"])
        page.click("#chosen")
        same(page.locator("#shares td").all_text_contents()[1], "5000")
        page.click("#whole")
        assert not page.is_visible("#shares")


def a_finger_that_scrolls_leaves_the_range(tab: Tab) -> None:
    tab.resize(400, 500)
    page = tab.open("report.html", "#from=10&to=20")
    page.locator("#charts").scroll_into_view_if_needed()
    screen = page.context.new_cdp_session(page)

    def swipe(across: int, down: int) -> str:
        x, y = point_at(tab, 50)
        for step in range(11):
            point = {"x": x + across * step / 10, "y": y + down * step / 10}
            screen.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": [point]}
            )
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return tab.text("#range")

    assert swipe(60, 0).startswith("50 s to ")
    page.go_back()
    same(swipe(40, -100), "10 s to 20 s")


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
    lanes_show_states_stacks_and_owners,
    dragging_over_lanes_narrows_the_graph_and_the_table,
    a_finger_that_scrolls_leaves_the_range,
    it_works_without_profiles,
    it_fits_a_dark_phone,
)
