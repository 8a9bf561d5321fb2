"""Keeping a history in Chromium: labels, bundles and sources."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.site import MARKUP, QUICK
from tests.support.history import PLUGIN, files_of, fruit


def test_a_sweep_is_labelled_and_found_again(site, page):
    for name in ("first", "second"):
        site.submit(**QUICK, name=name, optimizer="muon" if name == "second" else "scg")
    page.goto(f"{site.url}/sweeps/1")
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Note").fill(f"Ärger with\n{MARKUP}")
    page.get_by_label("Tags").fill("x" * 60)
    page.expected.append("422")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("a tag may have 50")).to_be_visible()
    site.client.sweep(1).edit(name="renamed meanwhile")
    page.get_by_label("Tags").fill("paper, figure 2")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#note")).to_have_text(f"Ärger with {MARKUP}")
    expect(page.get_by_role("heading", level=1)).to_have_text("renamed meanwhile")

    page.get_by_role("link", name="figure 2").click()
    listed = page.locator("#list li > div > a")
    expect(listed).to_have_text(["renamed meanwhile"])
    page.goto(site.url)
    for words, name in ((" ärg ", "renamed meanwhile"), ("Sweep 2", "second")):
        page.get_by_role("searchbox").fill(words)
        expect(listed).to_have_text([name])
    page.goto(f"{site.url}/?optimizer=muon")
    expect(listed).to_have_text(["second"])


@pytest.mark.long
def test_a_bundle_is_imported_verified_traced_and_handed_on(lab, site, page, tmp_path):
    lab.client.bundle(file := tmp_path / "figure2.zip", [1, 5])
    (cut := tmp_path / "cut.zip").write_bytes(file.read_bytes()[:-100])
    page.goto(site.url)
    page.get_by_role("link", name="Import a bundle").click()
    page.expected.append("422")
    page.get_by_label("File").set_input_files(cut)
    page.get_by_role("button", name="Import").click()
    told = page.locator("#imported")
    expect(told).to_contain_text("Nothing was stored. bundle: is cut short")
    page.get_by_label("File").set_input_files(file)
    page.get_by_label("Train 20").check()
    page.get_by_role("button", name="Import").click()
    expect(told).to_contain_text("2 new sweeps; 39 results added")
    expect(told).to_contain_text("3 runs cannot be verified")
    expect(page.get_by_text("It holds the rows of fruit")).to_be_visible()
    site.drain()
    expect(told).to_contain_text("Trained 20 runs again, and 20 matched")

    page.get_by_role("link", name="sweep 1").click()
    expect(page.locator("#status")).to_contain_text("imported from figure2.zip")
    page.get_by_role("link", name="Bundle").click()
    expect(page.get_by_text("It holds the rows of fruit")).to_be_visible()
    page.get_by_label("Leave the tables out").check()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Download the bundle").click()
    assert files_of(saved.value.path())["tables.jsonl"] == b""

    page.goto(f"{site.url}/runs/{site.runs(optimizer='plain')[0]['id']}")
    page.get_by_role("link", name="source of version").click()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download").click()
    assert (saved.value.suggested_filename, saved.value.path().read_text()) == ("plain.py", PLUGIN)
    run_id = site.runs(dataset="fruit")[0]["id"]
    assert f'href="/api/v1/runs/{run_id}/table"' in site.read(f"/runs/{run_id}")
    assert site.get(f"/runs/{run_id}/table").text.count("\n") == fruit().count(b"\n") + 1
