"""The verdict, the table and the charts of a page tell one story, in Chromium."""

import re

from playwright.sync_api import expect

from tests.dashboard.site import QUICK
from tests.dashboard.steps import link, settled


def test_the_leaders_are_drawn_and_marked_among_many_rates(site, page):
    rates = [1e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.1, 0.3]
    optimizers = [{"name": "adam", "learning_rate": rates}, "rprop", "scg"]
    sweep = site.finish(**QUICK | {"dimension": 3}, optimizer=optimizers, seeds=6)
    page.goto(f"{site.url}/sweeps/{sweep['id']}")
    headline = page.locator("#verdict h2").inner_text()
    winner, rival = re.findall("adam|rprop|scg", headline)
    starred = page.locator("#leading tbody tr", has_text="★").locator("td").first
    best = starred.inner_text()
    assert best.startswith(winner)

    link(page, "Curves").click()
    settled(page)
    expect(page.locator(".legendtext")).to_have_count(10)
    drawn = set(page.locator(".legendtext").all_text_contents())
    assert {best, rival} <= drawn
    hidden = [name for rate in rates if (name := f"adam learning_rate={rate}") not in drawn]
    assert len(hidden) == 2
    for name in hidden:
        expect(page.locator("#chart .notes")).to_contain_text(name)


def test_runs_that_solve_nothing_or_take_no_step_still_have_charts(site, page):
    spec = QUICK | {"dimension": [6, 7], "max_epochs": 0, "optimizer": ["scg", "rprop"]}
    page.goto(f"{site.url}/sweeps/{site.finish(**spec, seeds=3)['id']}")
    expect(page.locator("#chart h2")).to_contain_text("correct rate")
    points = page.locator("#chart .scatterlayer .point")
    expect(points).to_have_count(4)
    link(page, "Curves").click()
    expect(page.locator("#chart h2")).to_have_text("Learning curves")
    expect(page.locator("#chart .xtitle")).to_have_text("evaluations")
    expect(points).to_have_count(4)
