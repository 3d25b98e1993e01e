"""headroom scale --from: the figures of a table of timings, and the ways that people save one."""

import json
import shlex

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
    "statistics": "threads,time_min,time_avg,time_max\n1,7,3725.5,9e3\n2,3,90,95\n",
    "bare_statistics": "threads,min,mean,max\n1,7,3725.5,9e3\n2,3,90,95\n",
    "part": "n_procs,mpi_time,time_taken\n1,0,3725.5\n2,3,90\n",
    "baseline": "np,serial_time,omp_time,ops_per_sec\n1,7,3725.5,1\n2,7,90,2\n",
    "twice_alike": "NCPUS|Elapsed|ElapsedRaw\n1|01:02:05.5|3725\n2|00:01:30|90\n",
    "percent": "threads,time,CPU (%)\n1,3725.5,99\n2,90,198\n",
    "time_of_day": "date,time,threads,solve_s\n1 May,12:01:05,1,3725.5\n1 May,13:09:00,2,90\n",
    "model": "MPI,Time(s)\n1,3725.5\n2,90\n",
    "per_node": "nodes,tasks_per_node,time\n1,1,3725.5\n2,1,90\n",
    "unit_by_row": "threads,real_time,time_unit\n1,3725.5,s\n2,90000,ms\n",
    "numpy": "# threads, time\n1.0e+00 3.7255e+03\n2.0e+00 9.0e+01\n",
    "aligned": "Number of threads   Wall time (s)\n1   3725.5\n2   90\n",
    "tabs": "threads\t\ttime\n1\t3725.5\n2\t90\n",
    "short_row": "cores time speedup\n1 3725.5\n2 90 41\n",
    "header_again": "threads,time\n1,3725.5\nthreads,time\n2,90\n",
    "by_heading": "size,1 thread,2 threads\n100,3725.5,90\n",
    "page": "[![b](u)](v)\n# Runs\n\nSee:\n\n|Threads|`Time (s)`|\n|-|-|\n|1|3725.5|\n|**2**|**90**|\n\nGood.\n",
    "sacct_widths": (
        "JobID       MaxRSS  AllocCPUS    Elapsed \n"
        "---------- ------- ---------- ---------- \n"
        "7                           1 01:02:05.5 \n"
        "7.batch        12K          1   01:02:09 \n"
        "8                           2   00:01:30 \n"
    ),
    "hyperfine_csv": (
        "command,mean,stddev,median,user,system,min,max,parameter_threads\n"
        "a1 -j1,3800,1,3725.5,8,0.1,7,4000,1\na1 -j2,91,1,90,8,0.1,3,99,2\n"
    ),
    "hyperfine_json": (
        '{"results": [\n'
        '{"command": "a 1", "times": [3725.5], "parameters": {"np": "1"}},\n'
        '{"command": "a 2", "times": [89, 1, 91], "exit_codes": [0, 1, 0],'
        ' "parameters": {"np": "2"}}]}'
    ),
    "extrap_text": (
        "# runs\nPARAMETER p n\nPOINTS (1 5) ((2) (5))\nREGION main\n"
        "METRIC visits\nDATA 1\nDATA 2\nMETRIC time\nDATA 3725.5\nDATA 89 91\n"
    ),
    "extrap_lines": (
        '{"params": {"p": 1}, "metric": "time", "value": 3725.5}\n'
        '{"params": {"p": 2}, "metric": "bytes", "value": 7}\n'
        '{"params": {"p": 2}, "metric": "time", "value": [89, 91]}\n'
    ),
    "objects": '[{"threads": 1, "seconds": 3725.5}, {"seconds": 90, "threads": 2}]',
    "repeats": "ranks,run 1,run 2,run 3,mean\n1,3725.5,9000,3700,0\n2,89,91,,0\nTotal,1,1,1,1\n",
}

REFUSED = {
    "word": ("cores,seconds\n1,10\n2,fast\n", 'times.csv:3: "fast" is not a time'),
    "negative": ("cores,seconds\n1,-3\n", "times.csv:2:"),
    "cores": ("cores,seconds\n1.5,3\n", "whole number"),
    "header": ("cores,speedup\n1,3\n", "head those columns"),
    "rate": ("cores,bandwidth_GB_s\n1,3\n", "head those columns"),
    "twice": ("cores,time,seconds\n1,3,4\n", '"time", "seconds"'),
    "comma": ("cores,seconds\n1,12,5\n", "put it in quotes"),
    "doubtful": ('cores,seconds\n1,"1,234"\n2,700\n', "decimal mark or with thousands"),
    "product": ("cores,ranks,threads,seconds\n8,2,2,1\n", "ranks x threads"),
    "utf16": ("cores,seconds\n1,3\n".encode("utf-16"), "UTF-8"),
    "empty": ("", "no line names"),
    "shifted": ("cores size time speedup\n1 5 2\n2 5 1 2\n", "3 cells, not 4"),
    "json": ('{"p": 1, "t": 2}\n{"p": 2,\n', "times.csv:3: not valid JSON"),
    "other_json": ('{"measurements": {}}', "not hyperfine's"),
    "extrap": ("PARAMETER p\nPOINTS 1 2\nDATA 1\n", "DATA for 1 of the 2 points"),
}

# The option that the message shows, and the cores and seconds of each point once it is given.
DOUBTFUL = {
    "times": ("p,a time,b time\n1,8,6\n2,4,3\n", "time=a time", [(1, 8), (2, 4)]),
    "names": ("hilos,coste\n1,8.5\n2,4\n", "cores=hilos,time=coste", [(1, 8.5), (2, 4)]),
    "headless": ("1 7 8.5\n2 7 4\n", "cores=1,time=3", [(1, 8.5), (2, 4)]),
    "phases": ("p,phase1_s,phase2_s\n1,6,8\n2,3,4\n", "time=phase2_s", [(1, 8), (2, 4)]),
    "letters": ("p,t,time\n1,1,8\n1,2,4\n", "ranks=p,threads=t", [(1, 8), (2, 4)]),
    "likeliest": ("seq,gpus,time\n7,1,8\n9,2,4\n", "cores=gpus", [(1, 8), (2, 4)]),
    "numbering": (
        "p,k,time\n1,1,7\n1,2,8\n1,3,9\n2,1,4\n2,2,4\n2,3,5\n",
        "ignore=k",
        [(1, 8), (2, 4)],
    ),
    "minutes": ("p,time_min\n1,2\n2,1\n", "unit=min", [(1, 120), (2, 60)]),
    "titled": ("Times in ms\np,time\n1,8000\n2,4000\n", "unit=ms", [(1, 8), (2, 4)]),
    "huge": ("p,time\n1,8e9\n2,4e9\n", "unit=ns", [(1, 8), (2, 4)]),
    "mark": ("p;time\n1;8.125\n2;4.250\n", "decimal=point", [(1, 8.125), (2, 4.25)]),
    "nodes": ("nodes,threads,time\n1,32,8\n2,32,4\n", "ranks=nodes", [(32, 8), (64, 4)]),
    "tasks": ("nodes,tasks,time\n1,4,8\n2,4,4\n", "nodes=nodes,per_node=tasks", [(4, 8), (8, 4)]),
    "machine": ("cores,threads,time\n8,1,8\n8,2,4\n", "ignore=cores", [(1, 8), (2, 4)]),
    "plural": ("p,solves_s\n1,8\n2,4\n", "time=solves_s", [(1, 8), (2, 4)]),
    "pieces": ("tasks,threads,time\n900,1,8\n900,2,4\n", "ranks=none", [(1, 8), (2, 4)]),
    "steps": ("np,nt,time\n1,900,8\n2,900,4\n", "threads=none", [(1, 8), (2, 4)]),
    "hybrid": ("tasks,threads,time\n2,1,8\n2,2,4\n", "ranks=tasks", [(2, 8), (4, 4)]),
    "iterations": (
        "p,iter,time\n1,10,2\n1,40,8\n2,10,1\n2,40,4\n",
        "case=iter",
        [(1, 2), (2, 1), (1, 8), (2, 4)],
    ),
    "setting": ("p,chunk,time\n4,1,8\n4,2,7\n", "case=chunk", [(4, 8), (4, 7)]),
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

    @for_each(DOUBTFUL)
    def check_asks(self, case):
        text, option, points = case
        result = scale(text)
        self.assertEqual(result.status, 1)
        self.assertEqual(shlex.split(result.stderr.split("as in ")[1]), ["--columns", option])
        found = answer(text, "--columns", option)
        self.assertEqual(list(zip(column(found, "cores"), column(found, "time_s"))), points)

    def test_says_which_columns_it_took(self):
        text = "Threads,host,Walltime (hh:mm)\n1,a,8:00\n2,a,0:30\n"
        found = answer(text)
        self.assertEqual(column(found, "time_s"), [28800, 1800])
        self.assertEqual(
            [(each["name"], each["role"], each["unit"]) for each in found["columns"]],
            [("Threads", "threads", None), ("host", None, None), ("Walltime (hh:mm)", "time", "h")],
        )
        self.assertIn('time from "Walltime (hh:mm)", in h.', " ".join(scale(text).stdout.split()))

    def test_the_option_outranks_the_headings(self):
        text = "cores,time,a,b\n9,9,1000,3000\n"
        found = answer(text, "--columns", "time=A,time=4,unit=ms")
        self.assertEqual((column(found, "case"), column(found, "time_s")), (["a", "b"], [1, 3]))
        for option, words in (
            ("time=c", 'has "cores", "time", "a", "b"'),
            ("speed=a", 'does not know "speed"'),
            ("cores=a,cores=b", "cores twice"),
            ("unit=weeks", "takes unit="),
        ):
            self.assertIn(words, scale(text, "--columns", option).stderr)

    def test_a_setting_parts_rows_and_a_result_does_not(self):
        rows = "1,8,1,10,.1\n1,8,2,12,.2\n2,8,1,5,.3\n1,64,1,100,.4\n2,64,1,50,.5\n"
        found = answer("threads,tile,run,time,mlups\n" + rows)
        self.assertEqual(column(found, "case"), ["tile=8", "tile=8", "tile=64", "tile=64"])
        self.assertEqual(column(found, "time_s"), [11, 5, 100, 50])

    def test_a_setting_may_have_the_name_of_a_result(self):
        for name in ("time_steps", "rate"):
            found = answer(f"p,{name},time\n1,5,8\n2,5,4\n1,50,80\n2,50,40\n")
            self.assertEqual(column(found, "time_s"), [8, 4, 80, 40])

    def test_a_series_may_be_called_sum(self):
        found = answer("case,cores,seconds\nsum,1,10\nsum,2,5\nmax,1,9\nTotal,4,24\n")
        self.assertEqual(column(found, "case"), ["max", "sum", "sum"])
        self.assertIn("Totals are left out (1 row, from line 5).", found["notes"])

    def test_steps_of_a_job_are_no_runs(self):
        rows = "1|1|10:00|TIMEOUT\n1.extern|1|10:00|COMPLETED\n2|2|05:00|COMPLETED\n2.0|1|04:00|\n"
        found = answer("JobID|NCPUS|Elapsed|State\n" + rows)
        self.assertEqual(column(found, "times_s"), [[], [300]])

    def test_each_command_of_hyperfine_is_a_case(self):
        rows = [f"{name} -t {t},{8 / t},0,0,{t}\n" for t in (1, 2) for name in "ab"]
        found = answer("command,mean,stddev,system,parameter_nt\n" + "".join(rows))
        self.assertEqual(column(found, "case"), ["a -t {nt}"] * 2 + ["b -t {nt}"] * 2)

    def test_a_serial_run_is_no_repeat(self):
        found = answer("threads,time\nserial,7\n1,8\n2,4\n")
        self.assertEqual(column(found, "times_s"), [[8], [4], [7]])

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
