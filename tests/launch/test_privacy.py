"""What Headroom stores is its owner's alone, and holds no secret of the command."""

import os
import shlex
import stat

import support
from mpi_support import ENVIRONMENT, mpirun
from slurm import on_login_node
from support import MACHINE, build, execute, headroom, new_folder, profile, require_built

SECRET = "quince-0815"


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


class Case(support.TestCase):
    def assert_private(self, folder):
        for path in (folder, *folder.rglob("*")):
            self.assertEqual(oct(mode_of(path)), oct(0o700 if path.is_dir() else 0o600), path)
        for path in files_in(folder):
            self.assertNotIn(SECRET.encode(), path.read_bytes(), path)

    def succeed(self, *words, **options):
        result = headroom(*words, umask=0, **options)
        self.assertEqual(result.status, 0, result.stderr)
        self.assertNotIn(SECRET, result.stdout + result.stderr)
        return result


class Recordings(Case):
    @support.for_each({"open": 0, "usual": 0o022, "closed": 0o277})
    def check_any_umask(self, umask):
        recording = new_folder()
        recording.chmod(0o777)
        script = 'umask; find "$0" -printf "%y%m\\n" | sort -u'
        command = support.run_command(["sh", "-c", script, recording], recording)
        self.assertEqual(execute(command, umask=umask).stdout, f"{umask:04o}\nd700\nf600\n")
        self.assert_private(recording)

    def test_a_folder_that_is_not_used_keeps_its_mode(self):
        folder = new_folder()
        folder.chmod(0o755)
        self.assertEqual(headroom("run", "-o", folder, "--machine", "none", "true").status, 1)
        self.assertEqual(mode_of(folder), 0o755)

    def test_every_form_of_the_answer(self):
        command = ["sh", "-c", "test ${#1} = 19", "-", f"--token={SECRET}"]
        run = profile(command)
        self.assertEqual(run.status, 0)
        self.assertNotIn(SECRET, run.stderr)
        self.assertEqual(run.report["command"][-1], "--token=***")
        (run.recording / "report.html").unlink()
        exported = run.recording / "exported.html"
        exported.touch(0o644)
        for form in ([], ["--json"], ["--calls"], ["--dot"], ["--html", exported]):
            self.succeed("report", *form, run.recording)
        self.assertTrue((run.recording / "report.html").exists())
        self.assert_private(run.recording)

    def test_a_command_that_was_stored_whole_is_shown_masked_and_compares_equal(self):
        old, new = (profile(["true", "--password", SECRET]).recording for _ in range(2))
        before = self.succeed("compare", "--json", old, new).stdout
        manifest = old / "manifest.json"
        manifest.write_text(manifest.read_text().replace("***", SECRET))
        self.succeed("report", old)
        self.assertEqual(self.succeed("compare", "--json", old, new).stdout, before)

    def test_ranks_and_their_trace(self):
        solver, folder = build("solver.c", "-fopenmp", compiler="mpicc.openmpi"), new_folder()
        script = f'find r ! -perm 600 ! -perm 700 2>/dev/null | sed s/^/open:/; API_KEY={SECRET} "$0"'
        words = ["run", "-o", "r", "--machine", MACHINE, "--", *mpirun("openmpi", 2)]
        result = self.succeed(*words, "sh", "-c", script, solver, cwd=folder, env=ENVIRONMENT)
        self.assertNotIn("open:", result.stdout)
        self.assert_private(folder / "r")
        require_built("libheadroom-otf2.so")
        self.succeed("report", "--otf2", "trace", "r", cwd=folder)
        self.assert_private(folder / "trace")

    def test_a_program_that_changes_to_another_user(self):
        support.require_root()
        script = "import os, threading; os.setuid(65534); "
        script += "t = threading.Thread(target=lambda: print(sum(range(3000000)))); t.start(); t.join(); "
        script += "child = os.fork(); child or os._exit(4); print(os.wait()[1], os.listdir('.') != 0)"
        folder = new_folder()
        folder.chmod(0o755)
        run = self.assert_unharmed(["python3", "-c", script], cwd=folder)
        result = execute(support.run_command(["python3", "-c", script], "."), cwd=folder)
        self.assertEqual((result.status, result.stdout), (0, run.stdout))
        self.assert_private(folder)


class Studies(Case):
    def setUp(self):
        """The program notes its arguments, its umask and the variables that may hold a secret."""
        self.folder = new_folder()
        program = self.folder / "app"
        program.write_text('#!/bin/sh\necho "$*" $API_KEY $(umask) $HEADROOM_SECRET_1 >>seen\n')
        program.chmod(0o755)
        self.words = ["--env", f"API_KEY={SECRET}1", "--", "./app", "--token", f"{SECRET}2"]
        self.secrets = {f"HEADROOM_SECRET_{n}": f"{SECRET}{n}" for n in (1, 2)}

    def scale(self, *words, **options):
        return self.succeed("scale", *words, cwd=self.folder, **options)

    def assert_ran(self, times):
        lines = (self.folder / "seen").read_text().splitlines()
        self.assertEqual(lines, [f"--token {SECRET}2 {SECRET}1 0000"] * times)

    def test_a_study_resumes_only_with_its_secrets(self):
        self.scale("-o", "s", "--machine", MACHINE, "--threads", "1", "--repeats", "1", *self.words)
        self.scale("--report", "s", "--json")
        refused = headroom("scale", "--resume", "s", "--repeats", "2", cwd=self.folder)
        self.assertEqual(refused.status, 1)
        self.assertIn("set HEADROOM_SECRET_1 to the one in: API_KEY=***", refused.stderr)
        self.assert_ran(2)
        self.scale("--resume", "s", "--repeats", "2", env=self.secrets)
        self.assert_ran(3)
        self.assert_private(self.folder / "s")

    def test_batch_jobs_inherit_the_secrets(self):
        words = ["--slurm", "--launcher", "env", "--no-record", "--threads", "1", "--repeats", "1"]
        script = f"umask 0; headroom scale -o s {shlex.join(words + self.words)}; await_jobs"
        self.assertEqual(on_login_node(script, self.folder).status, 0)
        self.assert_ran(1)
        self.assert_private(self.folder / "s")
        refused = headroom("scale", f"--sbatch=--export=TOKEN={SECRET}", *words, "true")
        self.assertEqual(refused.status, 2)

    def test_a_parameter_may_have_any_name(self):
        self.scale("-o", "s", "--no-record", "--param", "key=a,b", "true", "--key", "{key}")
        self.assertIn("key=b", self.scale("--resume", "s", "--repeats", "4").stderr)

    def test_a_printed_command_runs_only_with_its_secrets(self):
        line = self.scale("--dry-run", "--threads", "1", *self.words).stdout
        self.assertNotEqual(execute(["sh", "-c", line], cwd=self.folder).status, 0)
        given = "".join(f"{name}={value}; " for name, value in self.secrets.items())
        execute(["sh", "-c", given + line], cwd=self.folder, umask=0)
        self.assert_ran(1)

    def test_tune(self):
        (self.folder / "in.txt").write_text("{n}\n")
        (self.folder / "t").mkdir()
        words = ["-o", "t", "--param", "n=1,2", "--template", "in.txt", "--stdin", "{input}"]
        self.succeed("tune", "--json", "--threads", "1", *words, *self.words, cwd=self.folder)
        self.succeed("tune", "--live", "-o", "t/live", *self.words[2:], cwd=self.folder)
        self.assert_private(self.folder / "t")


class Surroundings(support.TestCase):
    def test_nothing_stored_holds_the_environment(self):
        secret, folder = "kumquat-4711", new_folder()
        names = ["API_TOKEN", "OMP_TOKEN", "SLURM_TOKEN", "OMPI_TOKEN", "HEADROOM_TOKEN"]
        env = ENVIRONMENT | dict.fromkeys(names, secret) | {"XDG_CACHE_HOME": folder / "cache"}
        solver = build("solver.c", "-fopenmp", compiler="mpicc.openmpi")
        for words in (
            ["run", "--machine", MACHINE, "--", *mpirun("openmpi", 2), solver],
            ["scale", "--machine", MACHINE, "--threads", "1,2", "--repeats", "1", "--", solver],
            ["scale", "--slurm", "--launcher", "mpirun", "--dry-run", "--ranks", "1,2", "--", solver],
        ):
            result = headroom(*words, cwd=folder, env=env)
            self.assertEqual(result.status, 0, result.stderr)
        self.assertGreater(len(files_in(folder)), 10)
        for path in files_in(folder):
            self.assertNotIn(secret.encode(), path.read_bytes(), path)

    def test_temporary_files_are_private_and_removed(self):
        """The measured program and the compiler list the temporary folder while they run."""
        temporary, tools = new_folder(), new_folder()
        (tools / "a.c").write_text("int main(void) { return 0; }\n")
        lister = tools / "gcc"
        lister.write_text(f'#!/bin/sh\nfind "$SEEN" -mindepth 1 -maxdepth 1 -printf "%m\\n" >>{tools}/modes\n')
        lister.chmod(stat.S_IRWXU)
        env = {"TMPDIR": temporary, "SEEN": temporary, "PATH": f"{tools}:{os.environ['PATH']}"}
        for words in (["tune", "--live", "--", lister], ["estimate", tools / "a.c"]):
            with self.subTest(words=words):
                headroom(*words, env=env, umask=0)
                self.assertEqual(set((tools / "modes").read_text().split()), {"700"})
                self.assertEqual(list(temporary.iterdir()), [])
                (tools / "modes").unlink()
