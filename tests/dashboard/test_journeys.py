"""What a researcher does, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from conjugant.network.model import Model
from tests.dashboard.site import MARKUP, QUICK, TWO_METHODS, VIEWS, Site
from tests.dashboard.steps import PLOT, button, downloaded, drag_a_zoom, link, query, settled


def test_from_a_file_to_a_verdict_and_a_model(server, page, tmp_path):
    rows = [f"{n % 7 + 9 * (n % 2)};{n % 5};{'ab'[n % 2]};{'xyz'[n % 3]}" for n in range(60)]
    (file := tmp_path / "my plants.csv").write_text("\n".join(["size;age;kind;shelf", *rows]))
    page.goto(f"{server.url}/datasets")
    page.get_by_label("File", exact=True).set_input_files(file)
    button(page, "Upload").click()
    expect(button(page, "Read it again")).to_be_visible()
    class_column = page.locator(".figures div", has_text="Target")
    expect(class_column).to_contain_text("shelf")

    page.get_by_label("Column to predict").select_option("kind")
    page.get_by_label("Use shelf as").select_option("ignore")
    expect(page.locator("#understood h2")).to_contain_text("Preview")
    button(page, "Read it again").click()
    expect(page.locator("#understood h2")).to_have_text("What was understood")
    expect(class_column).to_contain_text("kind")
    expect(page.get_by_role("row", name="shelf")).to_contain_text("ignored")

    link(page, "Start a sweep").click()
    page.get_by_label("max_epochs").fill("20")
    page.get_by_label("seeds").fill("3")
    expect(page.locator("#count")).to_have_text("6 runs, 0 reused")
    button(page, "Start the sweep").click()
    expect(page.locator("#status .badge")).to_have_text("finished")
    expect(page.locator("#verdict")).to_contain_text("test correct rate")

    link(page, "Its runs").click()
    page.locator("tbody th a").first.click()
    model = Model.load(downloaded(page, link(page, "Download .npz")))
    assert model.classes == ("a", "b")

    page.goto(f"{server.url}/datasets/my_plants")
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Delete").click()
    expect(page.locator("#stored")).not_to_contain_text("my_plants")


def test_one_click_starts_the_published_grid_and_its_buttons_control_it(site, page):
    page.goto(site.url)
    button(page, "Run the published grid").dblclick()
    expect(page.locator("#status")).to_contain_text("0 of 360 runs")
    expect(page.locator("#results")).to_contain_text("No run has finished yet")
    assert len(site.get("/sweeps")["items"]) == 1

    state, posts = page.locator("#status .badge"), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    for name, then in (("Pause", "paused"), ("Resume", "queued"), ("Cancel", "cancelled")):
        place = button(page, name).bounding_box()
        button(page, name).click()
        expect(state).to_have_text(then)
        # The second half of a double click, on whatever has taken the button's place.
        page.mouse.move(place["x"] + place["width"] / 2, place["y"] + 9)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
    assert [url.rpartition("/")[2] for url in posts] == ["pause", "resume", "cancel"]
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Delete").click()
    expect(button(page, "Run the published grid")).to_be_visible()


def test_results_fill_in_and_leave_zoom_and_typing_alone(site, page):
    sweep = site.submit(**TWO_METHODS)
    site.step()
    page.goto(f"{site.url}/sweeps/{sweep['id']}?view=curves")
    settled(page)
    expect(page.locator("#status")).to_contain_text("left")
    drag_a_zoom(page)
    across = page.evaluate("new URLSearchParams(location.search).get('zoom')")
    zoom = list(map(float, across.split(",")[1:]))
    page.get_by_text("other filter").click()
    typed = page.get_by_label("Value")
    typed.press_sequentially("half")

    site.drain()
    expect(page.locator("#status .badge")).to_have_text("finished")
    page.wait_for_function(f"() => {PLOT}._fullData.filter(t => t.fill == 'tonexty').length == 4")
    assert page.evaluate(f"{PLOT}._fullLayout.xaxis.range") == zoom
    expect(typed).to_have_value("half")
    expect(typed).to_be_focused()


def test_a_view_is_its_url_and_works_by_keyboard(site, page):
    sweep = site.finish(**TWO_METHODS)
    page.goto(f"{site.url}/sweeps/{sweep['id']}")
    settled(page)
    link(page, "Table").press("Enter")
    rows = page.locator("#listing tbody tr")
    expect(rows).to_have_count(4)
    for key in ["Tab"] * 7 + ["Enter", "Tab", "Space"]:
        page.keyboard.press(key)
    expect(rows).to_have_count(2)
    two = page.get_by_role("checkbox", name="2", include_hidden=True)
    expect(two).to_be_focused()
    assert query(page).items() >= {"view": "table", "dimension": "2"}.items()
    page.go_back()
    expect(rows).to_have_count(4)
    expect(two).not_to_be_checked()
    page.keyboard.press("Escape")
    expect(two).to_be_hidden()

    link(page, "Compare").click()
    page.get_by_role("combobox", name="A", exact=True).select_option("dimension=2")
    expect(page.locator("#verdict")).to_contain_text("dimension=2 needs")
    page.reload()
    expect(page.locator("#verdict")).to_contain_text("dimension=2 needs")
    assert downloaded(page, link(page, "PDF")).startswith(b"%PDF")
    link(page, "Spec and downloads").click()
    assert len(downloaded(page, link(page, "Every run as csv")).splitlines()) == 1 + 48


def test_run_again_with_changes(site, page):
    sweep = site.finish(**TWO_METHODS)
    page.goto(f"{site.url}/new?like={sweep['id']}")
    count = page.locator("#count")
    expect(count).to_have_text("48 runs, 48 reused")
    page.get_by_text("Parameters of rprop").click()
    increase = page.get_by_label("increase")
    increase.fill("0.5")
    button(page, "Start the sweep").click()
    expect(increase).to_be_focused()
    expect(increase).to_have_accessible_description(re.compile("greater than or equal to 1"))

    increase.fill("1.2, 1.5")
    expect(count).to_have_text("72 runs, 48 reused")
    link(page, "YAML or JSON").click()
    text = page.get_by_role("textbox", name="Spec")
    expect(text).to_have_value(re.compile(r"increase: \[1.2, 1.5\]"))
    text.fill("optimiser: scg")
    expect(text).to_have_accessible_description(re.compile("did you mean 'optimizer'"))
    text.fill('{"name": "pasted", "seeds": [9007199254740993]}')
    button(page, "Start the sweep").click()
    expect(page.locator("h1")).to_have_text("pasted")
    assert site.runs(sweep=2)[0]["seed"] == 2**53 + 1

    link(page, "Sweeps").click()
    page.get_by_role("searchbox").fill("PAST")
    expect(page.locator("#list li")).to_have_count(1)


def test_runs_are_filtered_sorted_paged_and_replayed(site, page):
    site.finish(**TWO_METHODS | {"seeds": 30})
    page.goto(f"{site.url}/runs")
    page.get_by_text("other filter").click()
    page.get_by_label("Field").select_option("dimension")
    page.get_by_label("Value").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator(".chip")).to_contain_text("dimension = 3")
    link(page, "epochs").click()
    wanted = [str(run["id"]) for run in site.runs(dimension=3, order_by="epochs")]
    ids = page.locator("tbody th a")
    expect(ids).to_have_text(wanted[:50])
    expect(page.locator("h1")).to_have_text("60 runs")
    link(page, "Next").click()
    expect(ids).to_have_text(wanted[50:])
    expect(page.locator(".pages")).to_contain_text("51–60 of 60")
    link(page, "Previous").click()
    expect(ids).to_have_text(wanted[:50])

    ids.first.click()
    button(page, "Replay to get the weights").click()
    expect(page.locator("#weights")).to_contain_text(re.compile("queued: (.* free core|no dispat)"))
    site.drain()
    expect(page.locator("#weights")).to_contain_text("bit for bit")
    expect(page.locator("#weights .hm")).to_have_count(2)
    with page.expect_download() as download:
        link(page, "CSV").click()
    assert download.value.suggested_filename == f"run-{wanted[0]}-curves.csv"
    page.get_by_label("Against").select_option("seconds")
    expect(page.locator("#curves .xtitle")).to_have_text("seconds")
    seconds = site.get(f"/runs/{wanted[0]}")["seconds"]
    assert page.evaluate(f"{PLOT}.data[0].x.at(-1)") == pytest.approx(seconds)


def test_a_failure_is_explained_and_retried(site, page):
    sweep = site.submit(**QUICK, seeds=1)
    site.fail_all(MARKUP)
    page.goto(f"{site.url}/sweeps/{sweep['id']}")
    link(page, "2 failed").click()
    page.locator("tbody th a").first.click()
    expect(page.locator("pre")).to_have_text(MARKUP)
    link(page, "sweep 1").click()
    button(page, "Retry 2 failed").click()
    expect(page.locator("#status .badge")).to_have_text("queued")

    page.expected.append("ERR_INTERNET_DISCONNECTED")
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    button(page, "Pause").click()
    expect(page.get_by_role("alert")).to_contain_text("Trying “Pause” again")
    page.context.set_offline(False)
    expect(page.locator("#status .badge")).to_have_text("paused")
    expect(page.get_by_role("alert")).to_be_hidden()

    site.submit(**QUICK, seeds=1)
    page.reload()
    expect(page.locator("#status")).to_contain_text("Sweep 2 has some of the same runs")

    page.expected.append("404")
    button(page, "Resume").click()
    expect(page.locator("#status .badge")).to_have_text("queued")
    site.call("DELETE", f"/sweeps/{sweep['id']}", 204)
    expect(page.locator("main")).to_contain_text("there is no sweep 1")
    expect(page.locator("#status")).to_have_count(0)


def test_markup_stays_text_and_pages_fit_a_phone(site, page):
    loss = {"name": "labelled", "tag": ["plain", MARKUP]}
    sweep = site.finish(**QUICK, name=MARKUP + "w" * 100, loss=loss)
    site.call(
        "POST",
        "/datasets?name=d&header=true&keep=a",
        201,
        content=f"a,{MARKUP}\n" + f"1,u\n2,{MARKUP}\n" * 9,
    )
    page.set_viewport_size({"width": 360, "height": 740})

    def check():
        settled(page)
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    for path in ("/", "/new?like=1", "/runs", "/runs/20", "/datasets/d"):
        page.goto(site.url + path)
        check()
    page.goto(f"{site.url}/sweeps/{sweep['id']}")
    for position, view in enumerate(VIEWS):
        settled(page)
        page.locator(".tabs a").nth(position).click()
        check()
        if view == "curves":
            expect(page.locator(".legendtext").first).to_contain_text(MARKUP)
            toolbar, legend = (
                page.locator(part).bounding_box() for part in (".modebar", ".legend")
            )
            assert toolbar["y"] + toolbar["height"] <= legend["y"]
        if view == "heat_map":  # plotly styles an exponent inline, which the policy must allow
            page.evaluate(f"Plotly.relayout({PLOT}, 'xaxis.title.text', '10<sup>20</sup>')")
            expect(page.locator(".xtitle tspan[style]")).to_have_css("font-size", "9.8px")


def test_signing_in_opens_pages_actions_and_the_api_docs(page, tmp_path):
    with Site(tmp_path, token="a long secret") as site:
        site.submit(**QUICK)
        page.expected.append("401")
        page.goto(f"{site.url}/sweeps/1?view=files")
        for token in ("wrong", "a long secret"):
            page.get_by_label("Token").fill(token)
            button(page, "Sign in").click()
        expect(page).to_have_url(f"{site.url}/sweeps/1?view=files")
        button(page, "Pause").click()
        expect(page.locator("#status .badge")).to_have_text("paused")
        assert downloaded(page, link(page, "Every run as csv")).count(b"queued") == 10

        link(page, "API").click()
        page.get_by_text("List Sweeps").click()
        button(page, "Try it out").click()
        button(page, "Execute").click()
        expect(page.locator(".live-responses-table")).to_contain_text("paused")

        page.goto(site.url)
        button(page, "Sign out").click()
        page.goto(f"{site.url}/api/v1/export?what=runs&sweep=1")
        page.get_by_label("Token").fill("a long secret")
        button(page, "Sign in").click()
        with page.expect_download() as download:
            link(page, "Download it").click()
        assert download.value.suggested_filename == "sweep-1-runs.csv"
