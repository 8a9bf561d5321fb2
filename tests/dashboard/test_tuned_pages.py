"""A tuned sweep from the form to its report, in Chromium."""

from playwright.sync_api import expect

from tests.dashboard.site import MARKUP, QUICK
from tests.dashboard.steps import button, downloaded, link, settled
from tests.dashboard.test_pages import SHAPES


def test_from_the_form_to_tuning_ranking_and_the_report(site, page, tmp_path):
    earlier = site.submit(
        **QUICK, name=MARKUP, optimizer=["adam", "rprop"], loss="least_squares", seeds=4
    )
    site.control(earlier, "cancel")
    page.goto(f"{site.url}/new?like={earlier['id']}")
    page.get_by_text("Parameters of adam", exact=True).click()
    rate = page.locator("[name='optimizer.adam.learning_rate']")
    rate.fill("{log: [0.01, 1]}")
    expect(page.locator("[data-error='optimizer']")).to_contain_text("add `tune: 32`")
    page.get_by_label("tune", exact=True).fill("5")
    expect(page.locator("#count")).to_have_text("76 runs, 0 reused")
    button(page, "Start the sweep").click()
    expect(page.locator("#status")).to_contain_text("0 of 76 runs · 60 for tuning")
    expect(page.locator("#results")).to_contain_text("Results follow the trials")
    site.drain()
    expect(page.locator("#status .badge")).to_have_text("finished")

    answer = site.get("/rank", sweep=2)
    link(page, "Ranking").click()
    expect(page.locator("#ranks")).to_contain_text(answer["sentence"])
    expect(page.locator("#listing")).to_contain_text("★")
    page.get_by_label("Show").select_option("performance")
    expect(page.locator("#chart h2")).to_have_text("Performance profiles")
    link(page, "Tuning").click()
    winner = site.get("/tuning", sweep=2)["items"][0]["winner"]["values"]["optimizer.learning_rate"]
    expect(page.locator("#listing")).to_contain_text(f"learning_rate={winner:g}")
    settled(page)
    assert downloaded(page, link(page, "PDF")).startswith(b"%PDF")

    link(page, "Spec and downloads").click()
    (report := tmp_path / "report.html").write_bytes(downloaded(page, link(page, "Report as html")))
    page.goto("about:blank")
    page.set_content(report.read_text())
    expect(page.locator("h1")).to_have_text(MARKUP)
    for text in (answer["sentence"], f"learning_rate={winner:g}", '"tune": 5', "numerics"):
        expect(page.locator("body")).to_contain_text(text)
    expect(page.locator(".chart")).to_have_count(7)
    for chart in page.locator(".chart").all():
        expect(chart.locator(".main-svg").first).to_be_visible()


def test_any_sweep_has_a_report(site):
    for spec in SHAPES.values():
        sweep = site.submit(**spec)
        for advance in (list, site.step, site.drain):
            advance()
            report = site.get(f"/sweeps/{sweep['id']}/report").text
        assert "Learning curves" in report and "<script src" not in report
