"""`headroom tune`. The programs print the time that they are to be judged by."""

import json
import signal
import time
import unittest

from support import HEADROOM, TestCase, build, execute, finish, headroom, new_folder, require, start

FIXED = ("--threads", "1", "--timer", "took")


def script(folder, body):
    """It should claim minutes, so that a loaded machine does not get it stopped as a loser."""
    path = folder / "app"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


class Search(TestCase):
    def tune(self, *arguments, **options):
        result = headroom("tune", "--json", *arguments, **options)
        self.assertEqual(result.status, 0, result.stderr)
        return json.loads(result.stdout)

    def test_finds_the_best_and_shows_failures(self):
        body = '[ $1 = 5 ] && { echo "no room"; exit 4; }\n'
        body += "echo took $((2 + ($1 - 3) * ($1 - 3)))e2"
        app = script(new_folder(), body)
        answer = self.tune(*FIXED, "--param", "x=1,2,3,4,5", "--", app, "{x}")
        self.assertEqual(answer["gain"], "confirmed")
        self.assertEqual(answer["chosen"]["parameters"], {"x": "3"})
        self.assert_close(answer["predicted_speedup"], 3, 1e-5)
        self.assert_close(answer["fresh"]["speedup"], 3, 1e-5)
        self.assertEqual(answer["command_line"], f"OMP_NUM_THREADS=1 {app} 3")
        failures = [setting["failure"] for setting in answer["tried"] if setting["failure"]]
        self.assertEqual(failures, ["exit status 4: no room"])

    def test_a_loser_is_stopped(self):
        started_s = time.monotonic()
        answer = self.tune("--threads", "1", "--param", "s=0,50", "--", "sleep", "{s}")
        self.assertLess(time.monotonic() - started_s, 40)
        self.assertEqual([setting["outcome"] for setting in answer["tried"]], ["ended", "stopped"])
        self.assertEqual((answer["gain"], answer["fresh"]), ("none", None))

    def test_the_printed_line_reproduces_the_winner(self):
        folder = new_folder()
        odd = "it's $(touch x) \"a\"; *\x1b[2J"
        body = 'printf "%s|%s|" "$1" "$MODE"; cat deck\n'
        body += '[ "$1" = plain ] && echo took 2e2 || echo took 1e2'
        script(folder, body)
        (folder / "my deck").write_text("word = {word}\n")
        options = ["--param", f"word=plain,{odd}", "--env", "MODE={word}"]
        options += ["--template", "my deck", "--input-name", "deck"]
        result = headroom("tune", *FIXED, *options, "--", "./app", "{word}", cwd=folder)
        self.assertNotIn("\x1b", result.stdout + result.stderr)
        again = execute(["bash", "-c", result.stdout.splitlines()[-1]], cwd=folder)
        self.assertEqual(again.stdout, f"{odd}|{odd}|word = {odd}\ntook 1e2\n")
        self.assertFalse((folder / "x").exists())

    def test_schedules_are_tried_only_where_a_loop_takes_them(self):
        program = build("tune/tuned.c", "-fopenmp")
        options = ["--budget", "0.001", "--threads", "2", "--bind", "none"]
        env = {"OMP_WAIT_POLICY": "passive"}
        self.assertEqual(self.tune(*options, "--", program, "tiny", "few", env=env)["settings"], 1)
        self.assertEqual(self.tune(*options, "--", program, "fine", "few", env=env)["settings"], 6)

    def test_ranks_are_searched_unless_typed(self):
        require("mpirun.mpich")
        app = script(new_folder(), "echo took $((6 / PMI_SIZE))e2")
        options = ["--timer", "took", "--max-cores", "2", "--bind", "none", "--pairs", "2"]
        answer = self.tune(*options, "--", "mpirun.mpich", app)
        self.assertEqual(sorted(setting["ranks"] for setting in answer["tried"]), [1, 2])
        self.assertIn("-n 2", answer["command_line"])
        answer = self.tune(*options, "--", "mpirun.mpich", "-n", "1", app)
        self.assertEqual((answer["settings"], answer["chosen"]["ranks"]), (1, 1))

    def test_interruption_gives_the_answer_so_far(self):
        app = script(new_folder(), '[ $1 = 2 ] && kill -TERM $PPID && sleep 50\necho took 1e2')
        command = [HEADROOM, "tune", "--json", *FIXED, "--param", "x=1,2", "--", app, "{x}"]
        result = finish(start(command))
        self.assertEqual(result.status, 128 + signal.SIGTERM)
        self.assertEqual(json.loads(result.stdout)["gain"], "untested")

    def test_mistakes(self):
        result = headroom("tune", "--", "sh", "-c", "echo no such deck; exit 9")
        self.assertEqual(result.status, 1)
        self.assertIn("exit status 9: no such deck", result.stderr)
        for words in (
            [],
            ["--live", "--threads", "2", "--", "true"],
            ["--dynamic", "--", "true"],
            ["--pairs", "1", "--", "true"],
            ["--budget", "soon", "--", "true"],
        ):
            self.assertEqual(headroom("tune", *words).status, 2, words)
        for words in (["--param", "unused=1,2", "--", "true"], ["--", "./absent"]):
            self.assertEqual(headroom("tune", *words).status, 1, words)


if __name__ == "__main__":
    unittest.main()
