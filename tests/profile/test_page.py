"""The pages, as Chromium shows them."""

import functools
import json
import math
import os
import shutil
import unittest
from xml.etree import ElementTree

import support
from browser import Browser

SOURCE = (support.PROGRAMS / "profile/hot_line.c").read_text()
HOT = next(n for n, text in enumerate(SOURCE.splitlines(), 1) if "/* hot:" in text)
HOSTILE = "<img src=x onerror=alert(1)>&lt;'"
SVG = "{http://www.w3.org/2000/svg}"
browser = None


def setUpModule():
    global browser
    browser = Browser()
    unittest.addModuleCleanup(browser.close)


def copy_built(name="hot_line.c"):
    """A copy of the source, and its binary."""
    source = support.new_folder() / name
    source.write_text(SOURCE)
    return source, support.build(source, "-O1", f"-I{support.ROOT}/include")


@functools.lru_cache(maxsize=None)
def plain_run():
    source, program = copy_built()
    run = support.profile([program])
    source.unlink()
    return run


def page_open(run, **options):
    assert run.status == 0, run.stderr
    browser.open(run.recording / "report.html", **options)


def column(section, title):
    """The texts of a column of a section's first table."""
    table = f"#{section} .sortable:not(.sortable ~ *)"
    index = browser.each(f"{table} th button").index(title) + 1
    return browser.each(f"{table} td:nth-child({index})")


def source_row(line):
    return browser.each(f"#s0-{line} td", "e.firstChild?.textContent")


class RunPage(support.TestCase):
    def test_it_has_the_verdict_and_the_counts_of_the_run(self):
        run = plain_run()
        self.assertIn(f"Full report: {run.recording}/report.html", run.stderr)
        page_open(run)
        self.assertEqual(browser.each(".verdict"), [run.report["verdict"]])
        self.assertEqual(column("loops", "Where")[0], f"relax hot_line.c:{HOT - 1}")
        self.assertEqual(column("loops", "FLOPs")[0], "80.0 M")  # 2 x 1000 x 40000
        self.assertRegex(column("loops", "Time")[0], r"s±\d+%$")
        self.assertEqual(column("calls", "Calls")[0], "40.0 k")
        self.assertNotIn(0, browser.each("figure", "e.querySelectorAll('.basis').length"))

    def test_the_source_outlives_its_file(self):
        page = support.new_folder() / "again.html"
        result = support.headroom("report", "--html", page, plain_run().recording)
        self.assertIn(f"Full report: {page}", result.stdout)
        self.assertEqual(page.read_bytes(), (plain_run().recording / "report.html").read_bytes())
        browser.open(page)
        self.assertEqual(source_row(HOT)[1], "80.0 M")
        self.assertEqual(source_row(HOT)[3:], [str(HOT), SOURCE.splitlines()[HOT - 1]])
        self.assertIn(f"#s0-{HOT - 1}", browser.each("#loops a", "e.hash"))
        self.assertEqual(browser.each(".source .note"), [])

    def test_a_source_newer_than_the_binary_is_noted(self):
        source, program = copy_built()
        os.utime(source, (program.stat().st_mtime + 60,) * 2)
        page_open(support.profile([program]))
        self.assertIn("newer than the binary", browser.each(".source .note")[0])

    def test_only_text_files_are_kept_and_only_if_allowed(self):
        source, program = copy_built()
        cases = {
            "declined": (lambda: None, {"HEADROOM_NO_SOURCE": "1"}),
            "binary": (lambda: source.write_text(SOURCE + "\0"), {}),
            "pipe": (lambda: (source.unlink(), os.mkfifo(source)), {}),
        }
        for name, (change, env) in cases.items():
            with self.subTest(name):
                change()
                recording = support.profile([program], env=env).recording
                self.assertNotIn(b"x * 0.5", (recording / "part-0.bin").read_bytes())
                browser.open(recording / "report.html")
                self.assertIn("has no text of", browser.each("#source .note")[0])

    def test_hostile_names_stay_text(self):
        symbol = "</script><b id=x>" + HOSTILE
        _, program = copy_built(name=f"{HOSTILE}.c")
        renamed = support.execute(["objcopy", "--redefine-sym", f"relax={symbol}", program])
        self.assertEqual(renamed.status, 0, renamed.stderr)
        page_open(support.profile([program, '"></title><script>alert(1)</script>\x1b\udcff\uffff']))
        self.assertEqual(browser.each("img, #x"), [])
        self.assertIn("</title><script>alert(1)</script>???", browser.each("h1")[0])
        self.assertEqual(browser.each(".source summary b"), [f"{HOSTILE}.c"])
        browser.press("#calls th button", "Enter")
        browser.press("#calls th:nth-child(3) button", "Enter")
        self.assertEqual(column("calls", "Function")[0], symbol)
        self.assertEqual(browser.each("img, #x"), [])
        ElementTree.fromstring(browser.download("#calls .save"))

    def test_files_regions_and_counters(self):
        folder = support.new_folder()
        command = support.run_command([copy_built()[1], HOSTILE], folder / "run")
        result = support.execute([*command[:2], "--events=page-faults", *command[2:]], cwd=folder)
        self.assertEqual(result.status, 0, result.stderr)
        browser.open(folder / "run" / "report.html")
        written = dict(zip(column("files", "File"), column("files", "Written")))
        self.assertEqual(written[str(folder / HOSTILE)], "6 B")
        self.assertEqual(column("regions", "Region"), ["<b id=x>"])
        self.assertEqual(column("regions", "FLOPs"), ["80.0 M"])
        if "Counters" in result.stderr:  # perf may be forbidden
            self.assertEqual(column("counters", "Of"), ["The whole run", "<b id=x>"])

    def test_a_point_lies_where_its_figures_put_it(self):
        run = support.profile([support.build("profile/loop_nest.c", "-fno-tree-vectorize"), 5000])
        loop = run.function("relax")["loops"][1]
        page_open(run)
        svg = ElementTree.fromstring(browser.download("#roofline .save"))
        self.assertNotIn("var(", ElementTree.tostring(svg).decode())
        mark = browser.each(
            "#roofline .tip > *", "(b => [b.x + b.width / 2, b.y + b.height / 2])(e.getBBox())"
        )[0]
        numbers = [t for t in svg.iter(SVG + "text") if t.text.replace(".", "").isdigit()]
        axes = (("x", "middle", "flops_per_byte", 1, 0), ("y", "end", "flops_per_s", 1e9, 4.2))
        for pixel, (axis, anchor, key, unit, baseline) in zip(mark, axes):
            ticks = [
                (float(t.get(axis)) - baseline, float(t.text))
                for t in numbers
                if t.get("text-anchor") == anchor
            ]
            (first_px, first), (last_px, last) = ticks[0], ticks[-1]
            expected = first_px + (last_px - first_px) * math.log(
                loop[key] / unit / first, last / first
            )
            self.assertAlmostEqual(
                pixel, expected, delta=5, msg=key
            )  # a triangle's box is off its centre

    def test_the_flame_graph_nests_and_zooms_by_keyboard(self):
        page_open(plain_run())
        top, width = (
            lambda name, key=key: browser.each(
                f".frame[data-name={name}] rect", f"+e.getAttribute('{key}')"
            )[0]
            for key in ("y", "width")
        )
        self.assertEqual([top("sweep") - top("main"), top("relax") - top("sweep")], [20, 20])
        names = browser.each(".frame", "e.dataset.name")
        before = width("relax")
        browser.press(".frame", *["ArrowRight"] * names.index("relax"), "Enter")
        self.assertIn("relax in hot_line", browser.each("#tip")[0])
        self.assertEqual(width("relax"), width("all"))
        browser.press(".frame[tabindex]", "Escape")
        self.assertAlmostEqual(width("relax"), before, delta=0.2)

    def test_themes_and_a_narrow_screen(self):
        paper = "getComputedStyle(document.querySelector('svg rect')).fill"
        page_open(plain_run(), width=360, theme="dark")
        self.assertLessEqual(browser.value("document.documentElement.scrollWidth"), 360)
        self.assertEqual(browser.value(paper), "rgb(23, 28, 34)")
        self.assertEqual(
            ElementTree.fromstring(browser.download(".save"))[0].get("fill"), "#ffffff"
        )
        browser.press("#theme", "Enter")
        self.assertEqual(browser.value(paper), "rgb(255, 255, 255)")

    def test_runs_with_little_to_show(self):
        for count in (True, False):
            page_open(support.profile(["true"], count=count))
            self.assertEqual(browser.each("#roofline"), [])
            self.assertNotRegex(browser.value("document.body.innerText"), r"\b(nan|inf|null)\b")

    def test_a_page_that_cannot_be_written_is_an_error(self):
        for command in (
            ["report", plain_run().recording],
            ["machine", "--machine", support.MACHINE],
        ):
            for path in ("missing/page.html", "/dev/full"):
                result = support.headroom(*command, "--html", path)
                self.assertEqual(result.status, 1)
                self.assertIn(f"cannot write {path}", result.stderr)

    def test_a_lost_page_is_written_again(self):
        copy = shutil.copytree(plain_run().recording, support.new_folder() / "copy")
        (copy / "report.html").unlink()
        support.headroom("report", copy)
        self.assertIn("</html>", (copy / "report.html").read_text())


class MachinePage(support.TestCase):
    def machine_open(self, machine):
        page = support.new_folder() / "machine.html"
        self.assertEqual(
            support.headroom("machine", "--machine", machine, "--html", page).status, 0
        )
        browser.open(page)

    def test_long_tables_sort_filter_and_grow(self):
        rates = [(7 * i) % 20 + 1 for i in range(20)]
        row = {"precision": "f64", "isa": "avx2", "kernel": "add"}
        peaks = [{**row, "threads": i + 1, "flops_per_s": 1e9 * r} for i, r in enumerate(rates)]
        machine = support.new_folder() / "many.json"
        machine.write_text(json.dumps({"format": 1, "peaks": peaks}))
        self.machine_open(machine)

        def shown():
            return [float(text) for text in column("kernels", "add")]

        self.assertEqual(shown(), rates[:12])
        browser.press("#kernels th:nth-child(4) button", "Enter")
        self.assertEqual(shown(), list(range(20, 8, -1)))
        browser.press("#kernels th:nth-child(4) button", "Enter")
        browser.press("#kernels .count button", "Enter")
        self.assertEqual(shown(), list(range(1, 21)))
        browser.press("#kernels input", *"17.0")
        self.assertEqual(shown(), [17])

    def test_a_machine_of_which_nothing_is_known(self):
        machine = support.new_folder() / "empty.json"
        machine.write_text('{"format": 1, "name": "<b id=x>"}')
        self.machine_open(machine)
        self.assertEqual(browser.each("h1"), ["<b id=x>"])
        self.assertEqual(set(browser.each(".tiles b")), {"–"})
