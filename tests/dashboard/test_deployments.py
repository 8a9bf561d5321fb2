"""The dashboard as a lab deploys it: on Postgres, and behind a proxy with TLS."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import conjugant
from tests.dashboard.site import QUICK, VIEWS, Site
from tests.dashboard.steps import button, downloaded, link, settled
from tests.support.proxies import nginx
from tests.support.server import Server

pytestmark = pytest.mark.long

MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"
TOKEN = "a long secret"
RESULT_OF = dict.fromkeys(VIEWS, "plotly-chart") | {"table": "#listing tbody tr", "files": "pre"}


def start(page, url, spec):
    page.goto(f"{url}/new")
    link(page, "YAML or JSON").click()
    page.get_by_role("textbox", name="Spec").fill(spec)
    button(page, "Start the sweep").click()
    page.wait_for_url(re.compile(r"/sweeps/\d+"))


def test_submitting_reading_cancelling_and_deleting_on_postgres(postgres, page, tmp_path):
    with Server(tmp_path, "--cpus", 1, database=postgres.new_database()) as server:
        state, methods = page.locator("#status .badge"), "optimizer: [scg, rprop]"
        start(page, server.url, f"{{dataset: parity, dimension: [2, 3], {methods}, seeds: 12}}")
        expect(state).to_have_text("finished")
        expect(page.locator("#verdict")).to_contain_text("scg")
        for view in VIEWS:
            page.goto(f"{server.url}/sweeps/1?view={view}")
            settled(page)
            expect(page.locator(RESULT_OF[view]).first).to_be_visible()
        kept = downloaded(page, link(page, "Every run as csv"))
        assert kept.count(b"finished") == 1 + 48  # once in the header, as `finished_at`
        link(page, "Its runs").click()
        page.locator("tbody th a").first.click()
        settled(page)
        expect(page.locator("plotly-chart").first).to_be_visible()

        start(page, server.url, f"{{dataset: parity, dimension: [2, 9], {methods}, seeds: 9000}}")
        expect(state).to_have_text("running")
        button(page, "Cancel").click()
        expect(state).to_have_text("cancelled")
        counts = server.client.sweep(2).counts
        assert (counts.reused, counts.queued, counts.running) == (24, 0, 0)
        assert counts.cancelled == counts.total - counts.finished > 0

        page.once("dialog", lambda dialog: dialog.accept())
        button(page, "Delete").click()
        expect(page.locator("#list li")).to_have_count(1)
        assert b"".join(server.client.stream()) == kept
        assert "Traceback" not in server.log.read_text()


def test_signing_in_behind_the_proxy_of_the_manual(browser, tmp_path, monkeypatch):
    [location] = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    with (
        Site(tmp_path, token=TOKEN) as site,
        nginx(tmp_path, location.replace("http://127.0.0.1:8000", site.url)) as url,
        browser.new_context(ignore_https_errors=True) as context,
    ):
        site.submit(**QUICK)
        (page := context.new_page()).goto(f"{url}/sweeps/1?view=files")
        page.get_by_label("Token").fill(TOKEN)
        button(page, "Sign in").click()
        expect(page).to_have_url(f"{url}/sweeps/1?view=files")
        assert [(each["secure"], each["httpOnly"]) for each in context.cookies()] == [(True, True)]
        button(page, "Pause").click()
        expect(page.locator("#status .badge")).to_have_text("paused")
        assert downloaded(page, link(page, "Every run as csv")).count(b"queued") == 10
        page.goto(f"{url}/runs/")  # a redirect must not lead out of TLS
        expect(page).to_have_url(f"{url}/runs")
        button(page, "Sign out").click()
        page.goto(f"{url}/runs")
        expect(page.locator("h1")).to_have_text("Sign in")

        with pytest.raises(conjugant.Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
            conjugant.Client(url, token=TOKEN).sweeps()
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
        rows = "".join(f"{n % 7 / 7},{n % 11 / 11},{'ab'[n % 2]}\n" for n in range(30_000))
        (file := tmp_path / "over a megabyte.csv").write_text(rows)
        with conjugant.Client(url, token=TOKEN) as client:
            assert client.add_dataset("large", file)["rows"] == 30_000
