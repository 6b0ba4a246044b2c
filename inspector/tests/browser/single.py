"""Checks the page of one profile. `tests/cli/profiles/pages.rs` writes the pages."""

from driver import COLOUR_AT, FOCUS_IS_SEEN, ROW, WIDTHS, Tab, run, same


def the_table_adds_up_a_method_and_sorts(tab: Tab) -> None:
    page = tab.open("cpu.html")
    same(tab.rows()[:2], [["Map.get", "400 ms 40%", "400 ms 40%"], ["App.wide", "300 ms 30%", "300 ms 30%"]])
    # A recursion counts once.
    assert ["App.deep", "–", "100 ms 10%"] in tab.rows()
    page.click("#total")
    same(tab.rows()[0], ["App.main", "–", "1 s 100%"])
    page.click("#total")
    same(tab.rows()[0][2], "10 ms 1.0%")
    page.click("#own")
    page.click("#rows button")
    same([tab.text("#position"), tab.text("#matches")], ["1 of 40", "400 ms (40.00%) matched"])
    page.select_option("#by", "application")
    same([row[0] for row in tab.rows() if "Map" in row[0]], [])
    assert ["App.caller7", "10 ms 1.0%", "10 ms 1.0%"] in tab.rows()


def the_table_has_classes_and_who_made_them(tab: Tab) -> None:
    page = tab.open("alloc.html")
    same(tab.rows()[0], ["App.wide", "3 kB 43%", "3 kB 43%"])
    page.select_option("#by", "classes")
    same([row[:2] for row in tab.rows()], [["byte[]", "4 kB 57%"], ["Order", "3 kB 43%"]])


def the_reverse_view_starts_at_the_running_method(tab: Tab) -> None:
    hottest = "java.util.Map.get · 400 ms (40.00%) · own 400 ms"
    page = tab.open("cpu.html")
    page.click("#reverse")
    page.focus("#viewport")
    page.keyboard.press("ArrowDown")
    same(tab.text("#status"), hottest)
    page.keyboard.press("ArrowDown")
    assert tab.text("#status").startswith("a.App.caller") and tab.text("#status").endswith("10 ms (1.00%)")

    tab.open("reverse.html")
    page.keyboard.press("ArrowDown")
    same(tab.text("#status"), "[thread=main] · 1 s (100.00%)")
    page.keyboard.press("ArrowDown")
    same(tab.text("#status"), hottest)
    same(tab.rows()[0], ["Map.get", "400 ms 40%", "400 ms 40%"])


def the_url_holds_the_state(tab: Tab) -> None:
    page = tab.open("cpu.html")
    page.mouse.click(*tab.point_in("a.App.wide"))
    page.type("#search", "wide")
    page.click("#total")
    page.reload()
    same([tab.zoomed(), page.input_value("#search"), tab.rows()[0][0]], ["a.App.wide", "wide", "App.wide"])
    page.go_back()
    page.go_back()
    same([tab.zoomed(), page.input_value("#search")], ["a.App.wide", ""])
    page.go_back()
    same(tab.zoomed(), "all")
    page.go_forward()
    same(tab.zoomed(), "a.App.wide")

    tab.open("cpu.html", "#zoom=1e9&tab=x&by=x&sort=x&from=x&find=%3Cimg+src%3Dx%3E&frame=")
    same([tab.zoomed(), page.input_value("#search"), tab.text("#matches")], ["all", "<img src=x>", "no match"])


def resizing_keeps_the_place(tab: Tab) -> None:
    page = tab.open("cpu.html", "#find=middle")
    page.keyboard.press("n")
    tab.read(f"viewport.scrollTop -= {6 * ROW}")

    def place() -> list[object]:
        from_the_edge = tab.read("viewport.getBoundingClientRect().bottom") - tab.point_in("a.App.middle")[1]
        scrolled = tab.read("view.extent - view.height - viewport.scrollTop")
        assert scrolled > 0
        return [round(from_the_edge), scrolled, tab.text("#status")]

    before = place()
    for size in [(1000, 900), (1200, 500)]:
        tab.resize(*size)
        same(place(), before)

    # A frame at the far edge stays in sight when the window shrinks.
    tab.resize(1280, 900)
    page.fill("#search", "bottom")
    page.keyboard.press("Enter")
    tab.resize(1280, 500)
    tab.settle()
    assert not page.is_visible("#unseen")


def a_double_click_zooms_once(tab: Tab) -> None:
    page = tab.open("cpu.html")
    # Zooming brings one of its callees under the pointer.
    page.mouse.dblclick(*tab.point_in("a.App.middle"), delay=60)
    same(tab.zoomed(), "a.App.middle")


def the_tooltip_follows_scrolling(tab: Tab) -> None:
    page = tab.open("cpu.html")
    page.mouse.move(*tab.point_in("a.App.middle"))
    assert tab.text("#tooltip").startswith("a.App.middle\n")
    tab.read(f"viewport.scrollTop -= {ROW}")
    assert tab.text("#tooltip").startswith("a.App.deep\n")


def matches_are_counted_and_pointed_to(tab: Tab) -> None:
    page = tab.open("cpu.html", "#find=Map.get")
    same(tab.text("#position"), "40 frames")
    assert not page.is_visible("#unseen")
    for key in "nnnnN":
        page.keyboard.press(key)
    same(tab.text("#position"), "3 of 40")

    tab.open("cpu.html", "#find=bottom")
    same(page.inner_text("#unseen"), "1 match out of sight")
    x, _ = tab.point_in("a.App.bottom")
    mark = tab.read("(x) => [...pen.getImageData(x - canvas.getBoundingClientRect().left, 1, 1, 1).data]", x)
    same(mark, [0xB0, 0x2F, 0xD6, 255])
    page.click("#unseen")
    same(tab.text("#position"), "1 of 1")
    assert not page.is_visible("#unseen") and 0 <= tab.read("topOf(view.tree.shape.depths[view.selected])")


def searches_take_flags_and_pasted_names(tab: Tab) -> None:
    page = tab.open("cpu.html")
    row = next(line for line in (tab.folder / "hot-methods.txt").read_text().splitlines() if "Map.get" in line)
    for query in ["/MAP\\.GET$/i", "/get$/g", "java.util.Map.get(Object, int[])", "java.util.Map.g...", row]:
        page.fill("#search", query)
        same([query, tab.text("#matches")], [query, "400 ms (40.00%) matched"])
    for query, expected in [
        ("a.App.caller1(...)", "10 ms (1.00%) matched"),
        ('"a.App.caller1"', "10 ms (1.00%) matched"),
        ("wide|other", "500 ms (50.00%) matched"),
        ("caller 39", "10 ms (1.00%) matched"),
        ("Map 5", "no match"),
        ("/MAP/", "no match"),
        ("/(/", "not a regular expression"),
    ]:
        page.fill("#search", query)
        same([query, tab.text("#matches")], [query, expected])


def a_match_stays_in_sight_after_each_step_and_reload(tab: Tab) -> None:
    for width in WIDTHS:
        tab.resize(width, 700)
        page = tab.open("cpu.html")
        page.fill("#search", "get|bottom")
        page.keyboard.press("Enter")
        for position in range(1, 5):
            same(tab.text("#position"), f"{position} of 41")
            tab.survives_a_reload()
            page.click("#next")
        page.click("#reverse")
        page.go_back()
        same([tab.selection().split()[1], tab.text("#position")], ["·", "5 of 41"])


def steps_and_typing_are_one_step_back_each(tab: Tab) -> None:
    page = tab.open("cpu.html", "#find=wide")
    page.fill("#search", "")
    page.type("#search", "get")
    for _ in range(30):
        page.click("#next")
    page.go_back()
    same([page.input_value("#search"), tab.text("#position")], ["get", "40 frames"])
    page.go_back()
    same(page.input_value("#search"), "wide")


def matches_out_of_sight_come_in_turn(tab: Tab) -> None:
    page = tab.open("cpu.html", "#find=get|bottom|wide")
    page.mouse.click(*tab.point_in("a.App.other"))
    seen = []
    for _ in range(3):
        page.click("#unseen")
        seen.append(tab.selection().split()[0])
    same(seen, ["a.App.wide", "a.App.bottom", "java.util.Map.get"])


def a_tap_gives_the_figures_of_its_frame(tab: Tab) -> None:
    page = tab.open("cpu.html")
    page.touchscreen.tap(*tab.point_in("a.App.middle"))
    assert tab.selection().startswith("a.App.middle · 100 ms") and not page.is_visible("#tooltip")


def callers_can_be_read_in_the_dark(tab: Tab) -> None:
    tab.page.emulate_media(color_scheme="dark")
    tab.open("cpu.html").mouse.click(*tab.point_in("a.App.wide"))
    _, y = tab.point_in("a.App.wide")
    *fill, opacity = tab.read(COLOUR_AT, [400, y + ROW])

    def luminance(colour: list[int]) -> float:
        weights = [0.2126, 0.7152, 0.0722]
        return float(sum(k * ((c / 255 + 0.055) / 1.055) ** 2.4 for k, c in zip(weights, colour, strict=True)))

    assert opacity == 255 and (luminance(fill) + 0.05) / (luminance([0x16, 0x18, 0x1D]) + 0.05) >= 4.5


def the_focus_is_seen_in_the_table(tab: Tab) -> None:
    for width in WIDTHS:
        tab.resize(width, 500)
        page = tab.open("cpu.html")
        page.focus("#rows button")
        for key in ["ArrowDown"] * 30 + ["ArrowUp"] * 30:
            page.keyboard.press(key)
            assert page.evaluate(FOCUS_IS_SEEN), (width, key)


def a_method_has_one_own_cost(tab: Tab) -> None:
    page = tab.open("cpu.html", "#by=application&find=caller7")
    page.click("#rows button")
    same(tab.selection(), "a.App.caller7 · 10 ms (1.00%) · own 10 ms")
    page.select_option("#by", "methods")
    same(tab.selection(), "a.App.caller7 · 10 ms (1.00%) · own 0 ns")


def a_search_for_a_class_lists_it(tab: Tab) -> None:
    page = tab.open("alloc.html", "#find=order")
    same([page.input_value("#by"), tab.rows()[0][0]], ["classes", "Order"])


def it_fits_a_phone(tab: Tab) -> None:
    tab.resize(400, 700)
    tab.open("cpu.html", "#find=get")
    assert not tab.overflows() and tab.is_in_window("#status > :last-child")


run(
    the_table_adds_up_a_method_and_sorts,
    the_table_has_classes_and_who_made_them,
    the_reverse_view_starts_at_the_running_method,
    the_url_holds_the_state,
    resizing_keeps_the_place,
    a_double_click_zooms_once,
    the_tooltip_follows_scrolling,
    matches_are_counted_and_pointed_to,
    searches_take_flags_and_pasted_names,
    a_match_stays_in_sight_after_each_step_and_reload,
    steps_and_typing_are_one_step_back_each,
    matches_out_of_sight_come_in_turn,
    a_tap_gives_the_figures_of_its_frame,
    callers_can_be_read_in_the_dark,
    the_focus_is_seen_in_the_table,
    a_method_has_one_own_cost,
    a_search_for_a_class_lists_it,
    it_fits_a_phone,
)
