"""`jfrkit mcp` with the protocol's own client, and the skill's way to a cause."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from support import BASE, COMMAND, HEAD, ROOT, SHOP, STUCK, command

FIELD = ROOT.parent / "shared/corpus/field"
CALLS = {
    "report": ({"paths": ["stuck-jdk25.jfr"]}, "Problem (deadlock)"),
    "summary": ({"paths": ["shop-jdk25.jfr"], "events": "shop.Request"}, "String route"),
    "query": ({"paths": ["shop-jdk25.jfr"], "events": "Request", "by": "status", "where": "status = 200"}, "| 18 |"),
    "hot_methods": ({"paths": [HEAD.name]}, "java.util.regex"),
    "call_tree": ({"paths": [HEAD.name], "profile": "alloc", "fold_libraries": True}, "Catalog.validate"),
    "locks": ({"paths": ["stuck-jdk25.jfr"]}, "DEADLOCK of 2 threads"),
    "diff": ({"base": [BASE.name], "head": [HEAD.name]}, "Catalog.validate"),
}


class Server(unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        self.outside = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = self.outside / "given"
        self.folder.mkdir()
        for recording in (SHOP, STUCK, BASE, HEAD):
            shutil.copy(recording, self.folder)

    @asynccontextmanager
    async def session(self):
        server = StdioServerParameters(command=COMMAND, args=["mcp", str(self.folder)])
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            yield session

    async def call(self, tool, fails=False, **arguments):
        async with self.session() as session:
            result = await session.call_tool(tool, arguments)
        self.assertEqual(bool(result.is_error), fails, result)
        return result.content[0].text

    async def test_every_tool_is_listed_and_answers_with_marked_data(self):
        async with self.session() as session:
            tools = (await session.list_tools()).tools
        self.assertEqual({tool.name for tool in tools}, CALLS.keys())
        for tool in tools:
            arguments, expected = CALLS[tool.name]
            self.assertTrue(tool.annotations.read_only_hint and tool.description)
            self.assertLessEqual(arguments.keys(), tool.input_schema["properties"].keys())
            data = re.search(
                r"\n<(recording-data-\w{16})>\n(.*)</\1>$", await self.call(tool.name, **arguments), re.DOTALL
            )
            self.assertIn(expected, data[2])

    async def test_a_long_result_says_what_was_cut_and_how_to_narrow_it(self):
        text = await self.call("query", paths=[BASE.name], events="ExecutionSample")
        self.assertLess(len(text), 25_000)
        self.assertRegex(text, r"The result was cut after \d+ of \d+ lines. Group with `by`")

    async def test_a_misspelled_argument_is_no_filter_that_passes_all(self):
        self.assertIn("`snice`", await self.call("summary", fails=True, paths=[SHOP.name], snice="1s"))

    async def test_secrets_are_redacted_in_every_string(self):
        text = command("dump", SHOP).replace("/items/0", "/items?password=hunter2")
        (self.outside / "secret.jsonl").write_text(text)
        command("encode", self.outside / "secret.jsonl", "-o", self.folder / "secret.jfr")
        self.assertIn("hunter2", command("query", "Request", "--by", "route", self.folder / "secret.jfr"))
        answer = await self.call("query", paths=["secret.jfr"], events="Request", by="route")
        self.assertTrue("redacted" in answer and "hunter2" not in answer, answer)
        guess = await self.call("query", paths=["secret.jfr"], events="Request", show="count", where="route = *hunter*")
        self.assertNotRegex(guess, r"\| +[1-9]")

    async def test_nothing_outside_the_folders_is_read(self):
        private = Path(shutil.copy(SHOP, self.outside / "private.jfr"))
        for name in ("linked", "piped"):
            (self.folder / name).mkdir()
        for link in ("link.jfr", "linked/chunk.jfr"):
            (self.folder / link).symlink_to(private)
        os.mkfifo(self.folder / "piped/pipe.jfr")
        for path in (str(private), "../private.jfr", "../missing.jfr", "link.jfr", "piped/pipe.jfr", "-", ".."):
            self.assertIn("no such file or folder is in", await self.call("summary", fails=True, paths=[path]))
        for path in ("linked", "piped"):
            self.assertIn("no file within", await self.call("diff", fails=True, base=[path], head=[SHOP.name]))


@unittest.skipIf(os.environ.get("JFRKIT_NO_SHARED"), "needs the corpus")
class Skill(unittest.TestCase):
    def test_its_first_command_and_the_one_under_more_lead_to_the_cause(self):
        first = re.search(r"```sh\njfrkit (.*)\n", command("skill"))[1].split()
        cases = json.loads((FIELD / "cases.json").read_text())
        for name in ("orders-no-index", "gateway-blocked-loop", "routes-twice"):
            report = command(*(FIELD / f"{name}.jfr.gz" if word == "recording.jfr" else word for word in first))
            code, more = (re.search(rf"^  {label}: (.*)", report, re.MULTILINE)[1] for label in ("Code", "More"))
            self.assertTrue(set(code.split(", ")[:3]) & set(cases[name]["faults"][0]["culprits"]), report)
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run([COMMAND, *shlex.split(more)[1:]], cwd=folder, check=True, capture_output=True)
