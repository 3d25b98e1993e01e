"""headroom scale --from: the figures of a table of timings, and the ways that people save one."""

import json

import support
from support import DATA, for_each, headroom


def scale(text, *options):
    table = support.new_folder() / "times.csv"
    table.write_bytes(text if isinstance(text, bytes) else text.encode())
    return headroom("scale", "--from", table, *options)


def answer(text, *options):
    result = scale(text, "--json", *options)
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)


def column(found, key):
    return [point[key] for point in found["points"]]


def table(times_s):
    return "cores,seconds\n" + "".join(f"{cores},{time_s}\n" for cores, time_s in times_s)


# Each says that 1 core takes 3725.5 s and 2 take 90 s.
SAVED = {
    "windows": "\ufeffCores,Seconds\r\n1,3725.5\r\n2,90\r\n\r\n",
    "german": "Laufzeiten; Stand Mai\n\nCores;Time [s];\n1;3.725,5;\n;;\n2;90,0;\n",
    "quoted": '"Time against cores"\n"No. of cores","Wall time (s)"\n"1","3,725.5"\n"2","90"\n',
    "clock": "CPUs\tElapsed (h:mm:ss)\n1\t1:02:05.5\n2\t1:30\n",
    "units": "p,time\n1,1h 2m 5.5s\n2,1.5 min\n",
    "days": "p,time\n1,0d1h2m5.5s\n2,9d1\n",
    "milliseconds": "threads,time_ms\n1,3725500\n2,9e4\n",
    "bare": "1 3725.5\n2   90\n",
    "gnuplot": "# cores time (s)\n 1  3725.5\n# a remark\n 2  90\n",
    "markdown": "| cores | seconds |\n| --- | --: |\n| 1 | 3725.5 |\n| 2 | 90 |\n",
    "sacct": "NCPUS|Elapsed|State\n2|00:01:30|COMPLETED\n1|01:02:05.5|COMPLETED\n2|00:00:03|FAILED",
    "repeats": "ranks,run 1,run 2,run 3,mean\n1,3725.5,9000,3700,0\n2,89,91,,0\nTotal,1,1,1,1\n",
}

REFUSED = {
    "word": ("cores,seconds\n1,10\n2,fast\n", 'times.csv:3: "fast" is not a time'),
    "negative": ("cores,seconds\n1,-3\n", "times.csv:2:"),
    "cores": ("cores,seconds\n1.5,3\n", "whole number"),
    "header": ("cores,speed\n1,3\n", "head those columns"),
    "twice": ("cores,time,seconds\n1,3,4\n", "means the same"),
    "comma": ("cores,seconds\n1,12,5\n", "put it in quotes"),
    "doubtful": ('cores,seconds\n1,"1,234"\n2,700\n', "decimal mark or with thousands"),
    "product": ("cores,ranks,threads,seconds\n8,2,2,1\n", "ranks x threads"),
    "utf16": ("cores,seconds\n1,3\n".encode("utf-16"), "UTF-8"),
    "empty": ("", "no line names"),
}


class Tables(support.TestCase):
    @for_each(SAVED)
    def check_reads(self, text):
        found = answer(text)
        self.assertEqual((column(found, "cores"), column(found, "time_s")), ([1, 2], [3725.5, 90]))

    @for_each(REFUSED)
    def check_refuses(self, case):
        result = scale(case[0])
        self.assertEqual(result.status, 1)
        self.assertIn(case[1], result.stderr)

    def test_roms_wc13(self):
        found = answer((DATA / "roms_wc13.csv").read_text())
        for speedup, time_s in zip(
            column(found, "speedup"), (6839.5, 4341.8, 3137.4, 2941.7, 2246.5)
        ):
            self.assert_close(speedup, 6839.5 / time_s, 1e-11)
        self.assert_close(found["points"][1]["serial_fraction"], 2 * 4341.8 / 6839.5 - 1, 1e-9)
        self.assert_close(found["points"][2]["overhead_s"], 4 * 3137.4 - 6839.5, 1e-9)
        self.assertIsNone(found["points"][0]["serial_fraction"])

    def test_roms_wc12_turns_up_again(self):
        found = answer((DATA / "roms_wc12.csv").read_text())
        self.assertEqual((found["fastest"]["cores"], found["economical"]["cores"]), (16, 2))
        self.assertTrue(8 < found["series"][0]["model"]["best_cores"] < 64)

    def test_amdahl_without_one_core(self):
        found = answer(table((p, 10 + 90 / p) for p in (4, 8, 16, 32)))
        for fraction in column(found, "serial_fraction")[1:]:
            self.assert_close(fraction, 0.1, 1e-9)
        self.assert_close(found["points"][1]["efficiency"], 32.5 / 21.25 / 2, 1e-9)
        series = found["series"][0]
        self.assert_close(series["amdahl_limit"], 10, 1e-5)
        self.assert_close(series["gustafson_speedup"], (10 + 90 * 32) / 100, 1e-5)
        self.assert_close(series["model"]["predictions"][1]["time_s"], 10 + 90 / 128, 1e-5)
        self.assertIn("against 4 cores", found["notes"][0])

    def test_weak(self):
        found = answer("cores,size,seconds\n1,100,10\n4,400,12.5\n", "--weak")
        last = found["points"][1]
        self.assertEqual((last["efficiency"], last["speedup"]), (0.8, 3.2))
        self.assert_close(last["serial_fraction"], 0.8 / 3, 1e-9)

    def test_repeats_failures_and_superlinear(self):
        rows = [(1, 99), (1, 100), (1, 101), (2, 40), (2, "failed"), (4, "TIMEOUT"), (8, "")]
        found = answer(table(rows))
        self.assertEqual(column(found, "status"), ["ok", "ok", "timed_out", "pending"])
        self.assertEqual(column(found, "superlinear"), [False, True, False, False])
        self.assertEqual(column(found, "speedup"), [1, 2.5, None, None])
        self.assert_close(found["points"][0]["time_error_s"], 4.303 * 1.2533 / 3**0.5, 1e-3)
        self.assertIn("1 of 2 FAILED", scale(table(rows)).stdout)

    def test_size_and_cores_together(self):
        rows = [
            f"{p},{n},{n * n / p + n * n / 20}\n" for p in (1, 2, 4, 8) for n in (10, 20, 40, 80)
        ]
        found = answer("p,n,t\n" + "".join(rows), "--predict", "cores=32", "--predict", "size=320")
        self.assert_close(found["predictions"][0]["time_s"], 320**2 / 32 + 320**2 / 20, 1e-5)

    def test_declines_three_points(self):
        result = scale(table([(1, 8), (2, 4), (4, 2)]), "--predict", "cores=8")
        self.assertIn("four points or more", result.stdout)

    def test_reads_its_own_csv(self):
        text = "case,ranks,threads,seconds\na,1,1,8\nA,2,1,5\na,1,2,failed\nb,1,1,3\n"
        first = scale(text, "--csv").stdout
        self.assertEqual(len(first.splitlines()), 5)
        self.assertEqual(scale(first, "--csv").stdout, first)

    def test_a_name_stays_text(self):
        page = support.new_folder() / "page.html"
        text = "case,cores,seconds\n=<b>\x1b[1m,1,8\n=<b>\x1b[1m,2,5\n"
        self.assertNotIn("\x1b", scale(text, "--html", page).stdout)
        self.assertNotIn("=<b>", page.read_text())
        self.assertIn("'=<b>", scale(text, "--csv").stdout)
