import base64
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lablda_core.addresses import public_name
from lablda_core.corpus import download, read_corpus
from lablda_core.errors import InputError, TransientError


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers["Authorization"]))
        answer = self.server.answers.pop(0) if self.server.answers else 200
        self.send_response(200 if answer == "cut" else answer)
        self.send_header("Content-Length", len(self.server.body) + (answer == "cut"))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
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
    [(404, InputError, 1), (403, InputError, 1), (429, TransientError, 4), ("cut", TransientError, 4)],
)
def test_faults_are_told_apart_and_keep_secrets(answer, error, tries, server):
    server.answers = [answer] * 9
    with pytest.raises(error, match=r"/files/posts\.csv") as raised:
        read_corpus(server.url)
    assert len(server.asked) == tries
    assert "sesame" not in "".join(traceback.format_exception(raised.value))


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
