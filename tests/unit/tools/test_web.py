import gzip
import json
import threading

import pytest
from yarl import URL

from agency.tools.plugins.fetch import is_listed
from agency.tools.plugins.web_search import read_hits
from tests.support.tools import Site, ask, ask_all, texts


@pytest.fixture
def site():
    with Site() as server:
        yield server


def listing(site, **more):
    return {"fetch": {"hosts": [site.host], **more}}


def test_a_page_is_read_as_a_document_after_a_redirect_on_the_list(site):
    page = "<p>The roof cost 40 €.</p><script>hidden()</script>".encode()
    site.pages["/old"] = 301, {"Location": "new.php"}, b""
    site.pages["/new.php"] = 200, {"Content-Type": "text/html; charset=utf-8"}, page

    assert texts(ask(listing(site), "fetch", url=f"{site.url}/old")) == ["The roof cost 40 €."]


def test_a_host_off_the_list_gets_no_request_even_by_a_redirect(site):
    with Site() as other:
        site.pages["/"] = 302, {"Location": other.url}, b""
        asked = [("fetch", {"url": url}) for url in (other.url, site.url, "http://[", "a.txt")]

        for found in ask_all(listing(site), asked):
            assert "not allowed" in found.error and site.host in found.error
        assert not other.requests


@pytest.mark.parametrize(
    ("url", "listed"),
    [
        ("https://A.example/x", True),
        ("http://a.example:80", True),
        ("https://deep.sub.b.example", True),
        ("https://c.example:8443", True),
        ("https://bücher.example", True),
        ("https://c.example", False),
        ("https://a.example:8443", False),
        ("https://sub.a.example", False),
        ("https://notb.example", False),
        ("https://a.example.other.example", False),
        ("https://a.example@other.example", False),
        ("https://user@a.example", False),
        ("ftp://a.example", False),
        ("file:///a.example", False),
    ],
)
def test_which_urls_a_list_allows(url, listed):
    hosts = ["a.example", "*.b.example", "c.example:8443", "bücher.example"]
    assert is_listed(URL(url), hosts) == listed


def test_a_long_page_says_where_it_goes_on(site):
    lines = [f"Line {n} tells of the roof, the walls, the doors and the floor. " * 3 for n in "ABC"]
    site.pages["/"] = 200, {}, "\n\n".join(lines).encode()

    first = ask(listing(site), "fetch", 80, url=site.url)
    start = int(first.remark.partition("start=")[2].split()[0])
    rest = ask(listing(site), "fetch", url=site.url, start=start)

    assert " ".join(texts(first) + texts(rest)).split() == first.text.split()


def test_limits_and_failures_come_back_as_errors(site):
    released = threading.Event()
    site.pages["/packed"] = 200, {"Content-Encoding": "gzip"}, gzip.compress(b"a " * 2**20)
    site.pages["/loop"] = 302, {"Location": "/loop"}, b""
    site.pages["/slow"] = lambda request: released.wait() and (200, {}, b"")
    told = {"packed": "larger than 1 MB", "loop": "more than 5 times", "missing": "404"}

    for path, cause in told.items():
        assert cause in ask(listing(site, megabytes=1), "fetch", url=f"{site.url}/{path}").error
    slow = ask(listing(site) | {"timeout": 0.1}, "fetch", url=f"{site.url}/slow")
    released.set()
    assert "no answer in 0.1 seconds" in slow.error


@pytest.mark.parametrize(
    "answer",
    [
        {"results": [{"title": "T", "url": "u", "content": "a & b"}]},
        {"web": {"results": [{"title": "T", "url": "u", "description": "<b>a</b> &amp; b"}]}},
        {"webPages": {"value": [{"name": "T", "url": "u", "snippet": "a & b"}]}},
        {"organic": [{"title": "T", "link": "u", "snippet": "a & b"}]},
        [None, {"title": "T", "href": "u", "content": None, "body": "a & b"}],
    ],
)
def test_common_shapes_of_results(answer):
    assert texts(read_hits(json.dumps(answer).encode())) == ["T\nu\na & b"]


def test_a_search_sends_its_key_and_never_shows_it(site):
    def echo(request):
        hits = [{"title": request.headers["Authorization"], "url": "u"}]
        return 200, {}, json.dumps({"results": hits}).encode()

    site.pages["/s"] = echo
    endpoint = {"url": f"{site.url}/s?format=json", "api_key": "key-12345"}

    found = ask({"web_search": endpoint}, "web_search", query="屋顶 &format=csv")
    ask({"web_search": endpoint | {"method": "POST"}}, "web_search", query="roof")

    got, posted = site.requests
    assert dict(URL(got.path).query) == {"format": "json", "q": "屋顶 &format=csv"}
    assert got.headers["Authorization"] == "Bearer key-12345"
    assert json.loads(posted.body) == {"q": "roof"}
    assert texts(found) == ["Bearer *********\nu"] and "key-12345" not in repr(found)


def test_a_search_takes_its_key_through_no_redirect_and_tells_nothing_from_a_fault(site):
    with Site() as other:
        site.pages["/moved"] = 307, {"Location": other.url}, b""
        site.pages["/page"] = 200, {}, b"<html>"
        site.pages["/none"] = 200, {}, b'{"results": []}'

        moved, page, none = (
            ask({"web_search": {"url": f"{site.url}/{path}"}}, "web_search", query="roof")
            for path in ("moved", "page", "none")
        )

        assert "307" in moved.error and not other.requests
    assert "no JSON" in page.error
    assert not none.error and "No match" in none.remark
