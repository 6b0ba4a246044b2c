"""Runs compare.py on a local repository, with a stand-in for GitHub's comments. `jfrkit` must be on the path."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

HERE = Path(__file__).resolve().parent
BASE, WORSE = (HERE.parent / f"fixtures/recordings/catalog-{case}.jfr.gz" for case in ("base", "regex"))


class GitHub(BaseHTTPRequestHandler):
    def answer(self):
        server, path = self.server, self.path.removeprefix("/repos/acme/shop/issues/")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}").get("body")
        status, answer = 200, None
        if self.command == "GET":
            page = int(path.removeprefix("7/comments?per_page=100&page="))
            answer = [{"id": id, "body": body} for id, body in server.comments.items()][100 * page - 100 : 100 * page]
        elif self.headers["Authorization"] != "Bearer may-write":
            status = 403
        elif self.command == "DELETE":
            del server.comments[int(path.removeprefix("comments/"))]
        else:
            server.comments[len(server.comments) if path == "7/comments" else int(path.removeprefix("comments/"))] = (
                body
            )
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


class Gate(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.github = self.enterContext(HTTPServer(("127.0.0.1", 0), GitHub))
        self.github.comments = {id: "Looks good." for id in range(120)}
        threading.Thread(target=self.github.serve_forever).start()
        self.addCleanup(self.github.shutdown)
        self.git("init", "-q", "-b", "main")
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.commit(BASE)

    def git(self, *arguments):
        (origin := self.folder / "origin").mkdir(exist_ok=True)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=origin, text=True).strip()

    def commit(self, recording):
        (self.folder / "origin/program").write_bytes(gzip.decompress(recording.read_bytes()))
        self.git("add", ".")
        self.git("commit", "-q", "--allow-empty", "-m", recording.name)
        return self.git("rev-parse", "HEAD")

    def gate(self, recording, token="may-write", build="cp program built"):
        """Checks a pull request out as GitHub does: merged, and without its history."""
        self.git("checkout", "-q", "-B", "change", "main")
        event = {"pull_request": {"number": 7, "head": {"sha": self.commit(recording)}, "base": {"sha": "outdated"}}}
        self.git("checkout", "-q", "-B", "merged", "main")
        self.git("merge", "-q", "--no-ff", "--no-edit", "change")
        job = Path(tempfile.mkdtemp(dir=self.folder))
        self.git("clone", "-q", "--depth=1", (self.folder / "origin").as_uri(), job / "shop")
        (job / "event").write_text(json.dumps(event))
        variables = {
            "GATE_COMMAND": 'test -z "$GATE_TOKEN" && cp built "${JFRKIT_RECORD%%,*}"',
            "GATE_BUILD": build,
            "GATE_AGAINST": "",
            "GATE_OPTIONS": "--max-runs 1 --since '0 s'",
            "GATE_NAME": "Catalog",
            "GATE_TOKEN": token,
            "GITHUB_API_URL": f"http://127.0.0.1:{self.github.server_port}",
            "GITHUB_REPOSITORY": "acme/shop",
            "GITHUB_EVENT_PATH": str(job / "event"),
            "GITHUB_STEP_SUMMARY": str(job / "summary"),
            "GITHUB_OUTPUT": str(job / "output"),
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, HERE / "compare.py"]
        done = subprocess.run(
            command, check=False, cwd=job / "shop", env=os.environ | variables, capture_output=True, text=True
        )
        self.assertTrue((job / "output").exists(), done.stderr)
        self.summary, self.log = (job / "summary").read_text(encoding="utf-8"), done.stdout
        return done.returncode, (job / "output").read_text()

    def own_comments(self):
        return [body for body in self.github.comments.values() if body != "Looks good."]

    def test_there_is_one_comment_while_there_is_something_to_say(self):
        self.assertEqual((self.gate(BASE), self.own_comments()), ((0, "verdict=pass\n"), []))
        self.assertTrue(self.summary.startswith("### Catalog: pass\n"), self.summary)
        self.assertEqual(self.gate(BASE, build="exit 1"), (2, "verdict=error\n"))
        self.assertIn("could not be compared", *self.own_comments())
        self.assertEqual(self.gate(WORSE), (1, "verdict=regression\n"))
        self.assertIn("`Catalog.validate`", self.summary)
        self.assertEqual(self.own_comments(), ["<!-- jfrkit: Catalog -->\n" + self.summary])
        self.assertEqual((self.gate(BASE), self.own_comments()), ((0, "verdict=pass\n"), []))
        self.assertEqual(len(self.github.comments), 120)

    def test_a_token_that_may_not_write_changes_no_verdict(self):
        self.assertEqual((self.gate(WORSE, token="may-read"), self.own_comments()), ((1, "verdict=regression\n"), []))
        self.assertIn("::warning::The comment could not be written (HTTP Error 403", self.log)
