import base64
import bz2
import gzip
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lablda_core.addresses import public_name
from lablda_core.corpus import download, read_corpus
from lablda_core.errors import InputError, LabldaError, is_transient


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        answer = self.server.answers.pop(0) if self.server.answers else 200
        answer, body, headers = answer if isinstance(answer, tuple) else (answer, self.server.body, {})
        self.send_response(200 if answer == "cut" else answer)
        self.send_header("Content-Length", len(body) + (answer == "cut"))
        for name, value in {"Location": "/elsewhere", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.setattr(download, "RETRY_SECONDS", (0, 0, 0))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.asked, server.body = [], [], b"text,labels\none,a\n"
        server.url = f"http://ann:sesame@127.0.0.1:{server.server_port}/files/posts.csv?token=sesame"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_that_fails_twice_and_then_succeeds(server):
    server.answers = [503, "cut"]
    assert read_corpus(server.url).rows() == [("posts.csv:1", "one", ["a"], None)]
    password = "Basic " + base64.b64encode(b"ann:sesame").decode()
    assert server.asked == [("/files/posts.csv?token=sesame", password)] * 3


def test_a_url_is_fetched_each_time_and_may_redirect(server):
    read_corpus(server.url)
    server.answers, server.body = [302], b"text\ntwo\n"
    assert read_corpus(server.url).row(0)[:2] == ("posts.csv:1", "two")


@pytest.mark.parametrize(
    "answer, error, tries",
    [(404, InputError, 1), (403, InputError, 1), (202, LabldaError, 4), ("cut", LabldaError, 4)],
)
def test_faults_are_told_apart_and_keep_secrets(answer, error, tries, server):
    server.answers = [answer] * 9
    with pytest.raises(error, match=r"/files/posts\.csv") as raised:
        read_corpus(server.url)
    assert len(server.asked) == tries and not is_transient(raised.value)
    assert "sesame" not in "".join(traceback.format_exception(raised.value))


LINES = b"text\n" + b"".join(b"line %d\n" % number for number in range(5000))
GZIP = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize(
    "answers",
    [
        [(200, gzip.compress(LINES)[:5000], GZIP), (200, gzip.compress(LINES), GZIP)],
        [(200, gzip.compress(LINES[:9000]) + gzip.compress(LINES[9000:]), GZIP)],
        [(202, b"text\nstill working\n", {}), (200, LINES, {})],
        [(200, bz2.compress(LINES, 1), {})],
    ],
    ids=["cut gzip", "two members", "202", "bzip2 at level 1"],
)
def test_a_download_is_whole(server, answers):
    server.answers = list(answers)
    assert len(read_corpus(server.url)) == 5000


def test_pages_are_followed_and_the_password_stays_on_its_site(server):
    elsewhere = f"http://localhost:{server.server_port}/3"
    links = [{"Link": f'<{address}>; rel="next"'} for address in ("?page=2", elsewhere)]
    server.answers = [(200, b"text\npage %d\n" % n, link) for n, link in enumerate([*links, {}])]

    documents = read_corpus(server.url)

    assert documents["text"].to_list() == ["page 0", "page 1", "page 2"] and documents["id"].is_unique().all()
    assert [bool(password) for _, password in server.asked] == [True, True, False]


def test_pages_in_a_circle_are_refused(server):
    server.answers = [(200, LINES, {"Link": '<?page=1>; rel="next"'})] * 3
    with pytest.raises(InputError, match="circle"):
        read_corpus(server.url)


def test_the_servers_charset_is_used(server):
    server.answers = [
        (200, "text\nżółć\n".encode("iso-8859-2"), {"Content-Type": "text/csv; charset=iso-8859-2"})
    ]
    assert read_corpus(server.url)["text"].item() == "żółć"


def test_retry_after_is_waited_for_or_passed_on(server, monkeypatch):
    monkeypatch.setattr(download.time, "sleep", (waits := []).append)
    server.answers = [(429, b"", {"Retry-After": seconds}) for seconds in ("42", "3600")]
    with pytest.raises(LabldaError, match="in 3,600 s"):
        read_corpus(server.url)
    assert waits == [42]


@pytest.mark.parametrize(
    "source, shown",
    [
        ("https://ann:p@ss@host.test:8080/a.csv?key=1#top", "https://host.test:8080/a.csv"),
        ("https://ann:pa/ss#1@host.test/a.csv", "https://host.test/a.csv"),
        ("https://host.test:8080/@ann/a.csv;session=1", "https://host.test:8080/@ann/a.csv"),
        ("posts/what?.csv", "posts/what?.csv"),
    ],
)
def test_public_names(source, shown):
    assert public_name(source) == shown


def test_other_schemes_are_refused():
    with pytest.raises(InputError, match="only http and https"):
        read_corpus("s3://bucket/a.csv")
