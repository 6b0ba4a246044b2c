#!/usr/bin/env python3
"""What action.yml does: runs `jfrkit bench`, writes the job summary, and keeps one comment on the pull request for as
long as the verdict is no pass. It exits as `bench` did."""

import itertools
import json
import os
import shlex
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
COMMENTS_A_PAGE = 100
TIMEOUT_SECONDS = 60
FAILED = "### jfrkit diff: error\n\nThe benchmark could not be compared. The job's log has the cause.\n"


class PullRequest:
    def __init__(self, number: int, token: str) -> None:
        self.issues = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
        self.number, self.token = number, token

    def call(self, method: str, path: str, body: str | None = None) -> Any:
        data = None if body is None else json.dumps({"body": body}).encode()
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.issues}/{path}", data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            return json.loads(response.read() or "null")

    def comments(self) -> Iterator[Json]:
        for page in itertools.count(1):
            comments = self.call("GET", f"{self.number}/comments?per_page={COMMENTS_A_PAGE}&page={page}")
            yield from comments
            if len(comments) < COMMENTS_A_PAGE:
                return

    def keep_comment(self, mark: str, text: str | None) -> None:
        """Afterwards the comment that begins with `mark` has this text, or is gone."""
        own = next((it["id"] for it in self.comments() if (it["body"] or "").startswith(mark)), None)
        if own is not None:
            self.call("PATCH" if text else "DELETE", f"comments/{own}", text and mark + text)
        elif text:
            self.call("POST", f"{self.number}/comments", mark + text)


def git(*arguments: str) -> str | None:
    done = subprocess.run(["git", *arguments], stdout=subprocess.PIPE, text=True, check=False)
    return done.stdout.strip() if done.returncode == 0 else None


def base_of(event: Json) -> str:
    if "pull_request" not in event:
        # The first push of a branch has only zeros before it.
        return str(event["before"] if event.get("before", "").strip("0") else event["repository"]["default_branch"])
    # The usual checkout merges the branch into its base as that is now, which may be later than the event says. A
    # shallow clone hides a commit's parents from all but `cat-file`.
    header = (git("cat-file", "commit", "HEAD") or "").split("\n\n")[0]
    parents = [line.split()[1] for line in header.splitlines() if line.startswith("parent ")]
    is_merged = parents[1:] == [event["pull_request"]["head"]["sha"]]
    return str(parents[0] if is_merged else event["pull_request"]["base"]["sha"])


def fetched(revision: str) -> str:
    if git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"):
        return revision
    depth = ["--depth=1"] if git("rev-parse", "--is-shallow-repository") == "true" else []
    has_come = git("fetch", "--quiet", "--no-tags", *depth, "--end-of-options", "origin", revision) is not None
    return "FETCH_HEAD" if has_come else revision


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def main() -> int:
    # The code under test must not see the token.
    token, name = os.environ.pop("GATE_TOKEN", ""), os.environ["GATE_NAME"]
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    against = fetched(os.environ["GATE_AGAINST"] or base_of(event))
    build = [f"--build={script}" for script in [os.environ["GATE_BUILD"]] if script]
    options = [f"--against={against}", *build, *shlex.split(os.environ["GATE_OPTIONS"])]
    command = ["jfrkit", "bench", "--format=markdown", *options, "--", os.environ["GATE_COMMAND"]]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)

    title, rest = (done.stdout or FAILED).split("\n", 1)
    verdict = title.split()[-1]
    report = f"### {name}: {verdict}\n{rest}"
    append("GITHUB_STEP_SUMMARY", report)
    append("GITHUB_OUTPUT", f"verdict={verdict}\n")
    print(f"{name}: {verdict}")
    if token and "pull_request" in event:
        try:
            pull_request = PullRequest(event["pull_request"]["number"], token)
            pull_request.keep_comment(f"<!-- jfrkit: {name} -->\n", None if verdict == "pass" else report)
        except OSError as error:
            # A pull request from a fork gets a token that may only read.
            print(f"::warning::The comment could not be written ({error}). The job summary has the report.")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
