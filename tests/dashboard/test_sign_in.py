import time
from http.cookies import SimpleCookie

import httpx
import pytest

from conjugant_service.storage import sessions
from tests.dashboard.site import Site

TOKEN = "a long secret ✓"


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("locked"), token=TOKEN) as site:
        yield site


@pytest.fixture
def web(locked):
    locked.web.cookies.clear()
    return locked.web


def sign_in(web, target="/", **headers):
    return web.post("/sign-in", data={"token": TOKEN, "next": target}, headers=headers)


def cookie_of(response):
    [cookie] = SimpleCookie(response.headers["set-cookie"]).values()
    return cookie


def test_without_a_session_pages_lead_to_the_door_and_the_api_refuses(web):
    for path in ("/", "/runs?optimizer=scg&seed=1", "/docs", "/sweeps/1/results", "/nowhere"):
        door = httpx.URL(web.get(path).headers["location"])
        assert (door.path, door.params["next"]) == ("/sign-in", path)
    for path in ("/api/v1/sweeps", "/api/v1/export", "/metrics"):
        assert web.get(path, headers={"Accept": "*/*"}).status_code == 401
    assert web.post("/new/preview", headers={"Accept": "*/*"}).status_code == 401
    refused = web.post("/sign-in", data={"token": "wrong"})
    assert (refused.status_code, refused.cookies) == (401, {})


def test_the_cookie_is_safe_and_is_not_the_token(web):
    cookie = cookie_of(sign_in(web))
    assert (cookie["httponly"], cookie["samesite"], cookie["secure"]) == (True, "strict", "")
    assert "secret" not in cookie.value
    assert web.get("/api/v1/sweeps").status_code == 200
    assert cookie_of(sign_in(web, Origin=f"https://{web.base_url.netloc.decode()}"))["secure"]
    web.cookies.clear()
    as_token = {"Authorization": f"Bearer {cookie.value}"}
    assert web.get("/api/v1/sweeps", headers=as_token).status_code == 401


def admits(site, cookie):
    name = f"conjugant_session_{site.web.base_url.port}"
    answer = httpx.get(f"{site.url}/api/v1/sweeps", cookies={name: cookie}, verify=False)
    return answer.status_code == 200


def test_a_session_ends_with_its_time_or_its_token(locked, web, tmp_path, monkeypatch):
    cookie = cookie_of(sign_in(web)).value
    assert admits(locked, cookie)
    assert not any(admits(locked, each) for each in ("", "..", "9" + cookie, cookie[:-2]))
    with Site(tmp_path, token="another secret") as other:
        assert not admits(other, cookie)
    later = time.time() + sessions.LIFETIME_SECONDS + 2
    monkeypatch.setattr(time, "time", lambda: later)
    assert not admits(locked, cookie)


def test_signing_out_ends_that_session_in_every_process(tmp_path, database_url):
    with Site(tmp_path, database_url, TOKEN) as one, Site(tmp_path, database_url, TOKEN) as two:
        colleague, copied = (cookie_of(sign_in(one.web)).value for _ in range(2))
        assert admits(two, copied)
        one.web.post("/sign-out")
        assert not admits(one, copied) and not admits(two, copied)
        assert admits(two, colleague)


def test_the_download_page_leads_only_to_this_api(web):
    sign_in(web)
    for target in ("//a.invalid", "javascript:1"):
        assert web.get("/download", params={"file": target}).status_code == 422


@pytest.mark.parametrize(
    "target",
    [
        "//a.invalid",
        "/\\a.invalid",
        "/\t/a.invalid",
        "https://a.invalid",
        "javascript:1",
        "/\n",
        "",
    ],
)
def test_signing_in_leads_nowhere_but_here(web, target):
    assert sign_in(web, target).headers["location"] == "/"


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://a.invalid"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_a_session_does_not_let_another_site_write(web, locked, headers):
    sign_in(web)
    assert web.post("/api/v1/sweeps", json={}, headers=headers).status_code == 403
    assert web.post("/sign-out", headers=headers).status_code == 403
    assert locked.get("/sweeps")["items"] == []
