"""The form for a new sweep, in Chromium."""

import re

from playwright.sync_api import expect

from tests.dashboard.site import QUICK
from tests.dashboard.steps import button, link


def test_a_changed_parameter_starts_one_sweep_even_if_the_reply_is_lost(site, page):
    spec = QUICK | {"optimizer": ["scg", "quickprop"], "optimizer.epsilon": [1, 2], "seeds": 1}
    page.goto(f"{site.url}/new?like={site.finish(**spec, tags=['old'])['id']}")
    epsilon = page.locator("[name='optimizer.quickprop.epsilon']")
    expect(epsilon).to_have_value("1, 2")
    epsilon.fill("4, 8")
    page.get_by_label("tags").fill("old, larger steps")
    page.get_by_label("note").fill("Is 2 too timid?")
    page.get_by_label("name", exact=True).fill("again")
    page.keyboard.press("Enter")
    page.get_by_label("seeds").fill("2")
    expect(page.locator("#count")).to_have_text("12 runs, 2 reused")
    assert len(site.get("/sweeps")["items"]) == 1

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.expected.append("ERR_FAILED")
    page.route("**/api/v1/sweeps", lose_the_reply)
    button(page, "Start the sweep").click()
    expect(page.get_by_role("alert")).to_contain_text("Trying “Start the sweep” again")
    page.reload()
    page.unroute("**/api/v1/sweeps")
    button(page, "Start the sweep").click()
    expect(page.locator("h1")).to_have_text("again")
    new, _ = site.get("/sweeps")["items"]
    assert (new["note"], new["tags"]) == ("Is 2 too timid?", ["old", "larger steps"])
    steps = {run["config"]["optimizer"].get("epsilon") for run in site.runs(sweep=new["id"])}
    assert steps == {None, 4, 8}


def test_typing_outlasts_reload_back_and_the_other_way_to_write(site, page):
    page.goto(f"{site.url}/new?text=true")
    text, mistaken = page.get_by_role("textbox", name="Spec"), "\n\n  # why\n  seeds: [3"
    text.fill(mistaken)
    page.reload()
    expect(text).to_have_accessible_description(re.compile("line 4"))
    link(page, "Runs").click()
    page.go_back()
    expect(text).to_have_value(mistaken)

    text.fill("  # why\n  seeds: 3  # few\n  dimension: [2, 3]\n")
    expect(page.locator("#count")).to_have_text("6 runs, 0 reused")
    link(page, "Form").click()
    page.get_by_label("seeds").fill("many")
    page.get_by_role("checkbox", name="rprop").check()
    page.reload()
    expect(page.get_by_label("seeds")).to_have_value("many")
    page.get_by_label("seeds").fill("4")
    expect(page.locator("#count")).to_have_text("16 runs, 0 reused")
    link(page, "YAML or JSON").click()
    expect(text).to_have_value(re.compile(r"# why\n *seeds: 4 +# few"))

    button(page, "Start the sweep").click()
    link(page, "Run again with changes").click()
    expect(page.locator("#yaml")).to_contain_text(re.compile(r"# why.*# few", re.S))
