"""The installed wheel, with the libraries that take its tables. The command's figures are the right ones."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import warnings
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

import duckdb
import jsonschema
import pandas as pd
import polars as pl
import pyarrow as pa
from playwright.sync_api import sync_playwright
from support import BASE, HEAD, OLD_SHOP, RECORDINGS, ROOT, SHOP, STUCK, command, command_json, command_rows

import jfrkit


def as_the_commands(table):
    """Rows with times and durations as in JSON Lines, in a fixed order."""
    frame = pl.DataFrame(table).with_columns(
        pl.col(pl.Datetime).dt.strftime("%Y-%m-%dT%H:%M:%S%.9fZ"), pl.col(pl.Duration).dt.total_nanoseconds()
    )
    return frame.to_dicts()


class Package(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("ignore", jfrkit.RecordingWarning)

    def test_the_manuals_examples_run(self):
        for name, recording in (("app.jfr", SHOP), ("main/1.jfr.gz", BASE), ("branch/1.jfr.gz", HEAD)):
            (self.folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(recording, self.folder / name)
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
        output = subprocess.check_output([sys.executable, "-c", "".join(blocks)], cwd=self.folder, text=True)
        self.assertIn("regression", output)

    def test_events_are_the_commands_rows(self):
        for path, name in ((SHOP, "shop.Request"), (SHOP, "GCHeapSummary"), (BASE, "ExecutionSample")):
            expected = [{k: v for k, v in row.items() if k != "type"} for row in command_rows("--events", name, path)]
            self.assertTrue(expected)
            self.assertCountEqual(as_the_commands(jfrkit.open(path).events(name)), expected)

    def test_each_library_takes_a_table_with_its_types(self):
        requests = jfrkit.open(SHOP).events("shop.Request")
        total = command_json("query", "shop.Request", SHOP, "--show", "sum(duration)")["rows"][0]["sum(duration)"]
        polars, pandas = pl.DataFrame(requests), pd.DataFrame.from_arrow(requests)
        self.assertEqual(polars["duration"].dt.total_nanoseconds().sum(), total)
        self.assertEqual(pandas["duration"].sum().value, total)
        self.assertEqual(
            [polars.schema[it] for it in ("startTime", "stackTrace")], [pl.Datetime("ns", "UTC"), pl.List(pl.String)]
        )
        self.assertEqual(str(pandas["startTime"].dtype), "datetime64[ns, UTC]")
        self.assertEqual(list(pandas["stackTrace"][0]), polars["stackTrace"][0].to_list())
        # DuckDB's intervals have microseconds.
        [found] = duckdb.sql("select count(*), sum(epoch_us(duration)), min(stackTrace[1]) from requests").fetchall()
        self.assertEqual(
            found, (20, polars["duration"].dt.total_microseconds().sum(), polars["stackTrace"].list.first().min())
        )

    def test_several_types_and_jdks_make_one_table(self):
        options = ("--events", "shop.Request,GarbageCollection", SHOP, OLD_SHOP)
        rows = as_the_commands(jfrkit.open(SHOP, OLD_SHOP).events(["shop.Request", "GarbageCollection"]))
        without_nulls = [
            [{k: v for k, v in row.items() if v is not None} for row in it] for it in (rows, command_rows(*options))
        ]
        self.assertCountEqual(*without_nulls)
        self.assertEqual(len({(row["type"], row["recording"]) for row in rows}), 4)
        for path in RECORDINGS.glob("*.jfr*"):
            table = pa.table(jfrkit.open(path).events("*"))
            table.validate(full=True)
            self.assertEqual(table.num_rows, len(command_rows(path)))

    def test_integers_with_nulls_stay_integers_in_pandas(self):
        mixed = pd.DataFrame.from_arrow(jfrkit.open(SHOP).events("shop.Request,GarbageCollection"))
        self.assertTrue(mixed["status"].isna().any() and mixed["status"].dtype == "Int64")
        text, edited, lake = command("dump", SHOP), self.folder / "edited.jfr", self.folder / "lake"
        (self.folder / "edited.jsonl").write_text(text.replace('"stackTrace":1,"route"', '"stackTrace":0,"route"', 1))
        command("encode", self.folder / "edited.jsonl", "-o", edited)
        command("convert", "--to", "parquet", "-o", lake, edited)
        ids = pd.read_parquet(lake / "shop.Request")["stackTrace"]
        self.assertEqual((ids.dtype, ids.isna().sum()), ("Int64", 1))
        self.assertLessEqual(set(ids.dropna()), set(pd.read_parquet(lake / "stacks")["id"]))

    def test_queries_and_views_are_the_commands(self):
        table = jfrkit.open(SHOP).query(
            "shop.Request", by="route", show=["count", "p99(duration)"], where="status = 200"
        )
        options = ("--by", "route", "--show", "count,p99(duration)", "--where", "status = 200")
        self.assertEqual(as_the_commands(table), command_json("query", "shop.Request", SHOP, *options)["rows"])
        self.assertEqual(pl.DataFrame(table).schema["p99(duration)"], pl.Duration("ns"))
        self.assertEqual(
            as_the_commands(jfrkit.open(BASE).view("hot-methods")), command_json("view", "hot-methods", BASE)["rows"]
        )

    def test_bytes_folders_and_times_of_each_kind(self):
        shutil.copy(SHOP, self.folder)
        summary = jfrkit.open(str(SHOP)).summary()
        self.assertEqual((summary.chunks, summary.counts["shop.Request"]), (2, 20))
        for source in (SHOP.read_bytes(), self.folder, [SHOP]):
            self.assertEqual(jfrkit.open(source).summary(), summary)
        recording, offset = jfrkit.open(BASE), timedelta(seconds=1)
        whole = recording.summary()
        times = ("1s", offset, whole.start + offset, offset - whole.duration)
        [count] = {recording.summary(since=since).counts["jdk.ExecutionSample"] for since in times}
        self.assertLess(count, whole.counts["jdk.ExecutionSample"])

    def test_reports_and_comparisons_are_the_commands_and_fit_their_schemas(self):
        report, comparison = jfrkit.open(STUCK).report(), jfrkit.diff(BASE, [HEAD])
        self.assertEqual((report.findings[0].kind, comparison.verdict), ("deadlock", "regression"))
        self.assertEqual(repr(report), command("report", STUCK))
        for result, words in ((report, ("report", STUCK)), (comparison, ("diff", BASE, HEAD))):
            self.assertEqual(result.data, command_json(*words))
            first = asdict(result.findings[0])
            self.assertLessEqual(first.keys() - {"benchmark"}, result.data["findings"][0].keys())
        jmh = sorted(it for it in (RECORDINGS / "jmh").iterdir() if it.is_dir())
        for words in (("report", STUCK, SHOP, "--baseline", BASE), ("diff", BASE, HEAD), ("diff", *jmh[:2])):
            schema = command("schema", words[0])
            self.assertEqual(schema, (ROOT / f"docs/schemas/{words[0]}.json").read_text())
            data, schema = command_json(*words), json.loads(schema)
            jsonschema.validate(data, schema)
            self.assertRaises(jsonschema.ValidationError, jsonschema.validate, data | {"findings": [{}]}, schema)

    def test_errors_have_their_kind(self):
        recording = jfrkit.open(SHOP)
        for error, kind, text, job in (
            (jfrkit.FileError, "io", "nowhere.jfr", lambda: jfrkit.open("nowhere.jfr")),
            (jfrkit.RecordingError, "recording", "", lambda: jfrkit.open(b"no recording").events("*")),
            (jfrkit.InvalidError, "invalid", "did you mean `shop.Request`", lambda: recording.events("Reqest")),
            (jfrkit.InvalidError, "invalid", "did you mean `route`", lambda: recording.query("Request", by="rout")),
            (jfrkit.InvalidError, "invalid", "rout", lambda: recording.events("Request", where="rout = x")),
            (jfrkit.NoEventsError, "no-events", "", lambda: recording.report(since="1h")),
        ):
            with self.assertRaisesRegex(error, text) as caught:
                job()
            self.assertEqual(caught.exception.kind, kind)
        self.assertRaisesRegex(TypeError, "snice", recording.summary, snice="1s")

    def test_incomplete_input_warns_at_the_callers_line(self):
        recording = jfrkit.open(SHOP.read_bytes()[:-100])
        for job in (recording.summary, lambda: pa.table(recording.events("shop.Request"))):
            with self.assertWarns(jfrkit.IncompleteWarning) as caught:
                job()
            self.assertEqual(caught.filename, __file__)

    def test_a_long_recording_streams_in_bounded_memory_and_yields_to_ctrl_c(self):
        opening = (
            f"import jfrkit, pyarrow as pa, polars as pl, resource; many = lambda n: jfrkit.open([{str(BASE)!r}] * n)\n"
        )
        streaming = """
sizes = [it.nbytes for it in pa.RecordBatchReader.from_stream(many(1000).events('*'))]
print(sum(sizes) >> 20, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)"""
        streamed, resident = map(
            int, subprocess.check_output([sys.executable, "-Wignore", "-c", opening + streaming]).split()
        )
        self.assertLess(resident, streamed / 2)
        # A shell may have started the tests with Ctrl-C ignored.
        opening += "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        for job in ("endless.report()", "[0 for _ in pa.RecordBatchReader.from_stream(table)]", "pl.DataFrame(table)"):
            script = f"endless = many(20000); table = many(1000).events('*'); print(flush=True)\nwhile True: {job}"
            with subprocess.Popen(
                [sys.executable, "-c", opening + script],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            ) as process:
                process.stdout.readline()
                time.sleep(0.3)
                os.kill(process.pid, signal.SIGINT)
                self.assertIn(b"KeyboardInterrupt", process.communicate(timeout=60)[1])

    def test_pages_work_in_a_notebooks_frame(self):
        notebook, errors = self.folder / "notebook.html", []
        pages = (jfrkit.open(STUCK).report(), jfrkit.open(BASE).flame_graph())
        notebook.write_text("<meta charset=utf-8>" + "".join(it._repr_html_() for it in pages))
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(notebook.as_uri())
            report, graph = page.frames[1:]
            report.locator("a[href^='#']:visible").first.click()
            report.get_by_text("Deadlock").first.wait_for()
            graph.locator("input[type=search]").fill("rank")
            graph.get_by_text("match").first.wait_for()
            self.assertEqual((errors, page.url), ([], notebook.as_uri()))
