"""The Data sets page in Chromium."""

import os

import pytest
from playwright.sync_api import expect

from tests.dashboard.site import MARKUP
from tests.tables.samples import text

PLANTS = [
    ["size", "kind", "bed", "age", "shelf"],
    *([n % 7 + 9 * (n % 2), "ab"[n % 2], n % 5, n % 11, "xyü"[n % 3]] for n in range(60)),
]


@pytest.fixture
def choose(page, tmp_path):
    def choose(content, name="plants.csv", encoding="utf-8"):
        (file := tmp_path / name).write_text(content, encoding)
        page.get_by_label("File", exact=True).set_input_files(file)
        return file

    return choose


def store(page):
    expect(page.locator("#understood h2")).to_contain_text("Preview")
    page.locator("#store").click()
    expect(page.locator("#understood h2")).to_have_text("What was understood")


def roles(site, name="plants"):
    return [column["role"] for column in site.get(f"/datasets/{name}")["columns"]]


def test_choices_are_made_before_storing_and_outlast_a_newer_file(site, page, choose):
    page.goto(f"{site.url}/datasets")
    choose(text(PLANTS))
    expect(page.get_by_role("row", name="shelf")).to_contain_text("x · y · ü")
    page.get_by_label("Column to predict").select_option("kind")
    page.get_by_label("Use kind as").select_option("categorical")
    page.get_by_label("Use bed as").select_option("categorical")
    expect(page.get_by_role("row", name="bed")).to_contain_text("5 categories")
    assert site.client.datasets() == []
    store(page)

    page.goto(f"{site.url}/datasets/plants")
    page.get_by_label("Use age as").select_option("ignore")
    choose(text(PLANTS[:41]), "newer.csv")
    store(page)
    assert roles(site) == ["numeric", "target", "categorical", "ignored", "categorical"]
    assert site.get("/datasets/plants")["rows"] == 40

    page.get_by_label("Use age as").select_option("")
    page.get_by_role("link", name="Start a sweep").click()
    page.wait_for_url("**/new?dataset=plants")
    assert roles(site)[3] == "numeric"
    page.goto(f"{site.url}/sweeps/{site.submit(dataset='plants')['id']}")
    expect(page.locator("#targets")).to_have_text("Predicts kind in plants.")


def test_a_sweep_waits_for_choices_that_lack_their_file(site, page):
    site.call("POST", "/datasets?name=plants", 201, content=text(PLANTS))
    page.goto(f"{site.url}/datasets/plants")
    page.get_by_label("Use age as").select_option("ignore")
    page.get_by_role("link", name="Start a sweep").click()
    expect(page.locator("#trouble")).to_contain_text("not applied yet")


def test_a_refused_file_is_settled_on_the_page(site, page, choose):
    rows = [
        [n % 26, f"{n % 9},5" if n % 20 else "-99,9", n % 7 if n != 5 else "n.d."]
        for n in range(104)
    ]
    page.goto(f"{site.url}/datasets")
    page.get_by_label("Name").fill("डेटा")
    choose(text([["digit", "dose", "age"], *rows], ";"))
    page.get_by_label("Column to predict").select_option("digit")
    expect(page.locator("[data-error=task]")).to_contain_text("classes or amounts")
    page.get_by_label("Task").select_option("classification")
    expect(page.locator("#upload")).to_contain_text("list the column as numeric")
    page.get_by_label("Use age as").select_option("numeric")
    page.locator("[name=missing]").fill("-99,9")
    page.locator("[name=missing]").blur()
    store(page)
    stored = site.client.dataset("डेटा")
    assert (len(stored["classes"]), stored["options"]["missing"]) == (26, ["-99,9"])
    assert [column["missing"] for column in stored["columns"]] == [0, 6, 1]


def test_a_wide_table_keeps_every_choice_note_and_class_name(site, page, choose):
    long = MARKUP + " and so on" * 20 + " to the end"
    header = [*(f"x{at}" for at in range(150)), "y"]
    rows = [[*(n * at % 7 / 2 for at in range(150)), (long, "b")[n % 2]] for n in range(30)]
    page.goto(f"{site.url}/datasets")
    choose(text([header, *rows], "\t"))
    page.get_by_label("Use x1 as").select_option("ignore")
    page.get_by_label("Use x149 as").select_option("ignore")
    store(page)
    assert site.get("/datasets/plants")["options"] == {"ignore": ["x1", "x149"]}
    expect(page.locator(".classes")).to_contain_text(long)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_text("more notes").click()
    expect(page.get_by_text("Left out column 'x147'")).to_be_visible()


def test_a_name_far_down_the_list_is_not_overwritten_unasked(site, page, choose):
    for name in [*(f"a{at}" for at in range(101)), "plants"]:
        site.call("POST", f"/datasets?name={name}&target=kind", 201, content=text(PLANTS[:21]))
    page.goto(f"{site.url}/datasets")
    choose(text(PLANTS))
    expect(page.get_by_label("Column to predict")).to_have_value("kind")
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    store(page)
    assert asked == ["Replace the data set “plants”?"]


def test_one_file_s_encoding_is_not_the_next_one_s(site, page, choose):
    page.goto(f"{site.url}/datasets")
    choose(text(PLANTS), encoding="cp1252")
    expect(page.locator("#error-encoding")).to_contain_text("not utf-8")
    page.locator("[name=encoding]").fill("cp1252")
    page.locator("[name=encoding]").blur()
    store(page)
    choose(text(PLANTS), "resaved.csv")
    store(page)
    with page.expect_event("load"):
        page.evaluate("history.go(-2)")
    choose(text(PLANTS), "next.csv")
    store(page)
    assert [each["classes"] for each in site.client.datasets()] == [["x", "y", "ü"]] * 2


def test_a_file_mended_on_disk_is_asked_for_again(site, page, choose):
    page.expected = ["ERR_UPLOAD_FILE_CHANGED"]
    page.goto(f"{site.url}/datasets")
    file = choose(text([*PLANTS, ["big", "a", 1, 1, "x"]]))
    page.get_by_label("Column to predict").select_option("kind")
    expect(page.locator("#reading")).not_to_have_attribute("aria-busy", "true")
    file.write_text(text(PLANTS), "utf-8")
    os.utime(file, (1e9, 1e9))
    page.locator("#store").click()
    expect(page.locator("#error-file")).to_contain_text("choose it again")
    choose(text(PLANTS))
    store(page)
    assert site.get("/datasets/plants")["target"] == "kind"
