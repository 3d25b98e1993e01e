"""`scale` and `tune` on a real Slurm. The programs print a time that they did not take."""

import json

from slurm import in_batch_job, on_login_node
from support import TestCase, for_each, headroom, new_folder

STUDY = """headroom scale -o "it's here" --no-record --timer took --repeats 1 --ranks 1,3 --threads 2"""
RESUME = """headroom scale --resume "it's here" """


class Studies(TestCase):
    def setUp(self):
        self.folder = new_folder()

    def succeed(self, script, **options):
        result = on_login_node(script, self.folder, **options)
        self.assertEqual(result.status, 0, result.stderr)
        return result.stdout

    def column(self, key):
        answer = headroom("scale", "--json", "--report", "it's here", cwd=self.folder).stdout
        return [point[key] for point in json.loads(answer)["points"]]

    def test_jobs_are_submitted_collected_and_submitted_again(self):
        """The second point needs node3, which is drained at first."""
        program = "sh -c 'echo $SLURM_NTASKS $(nproc) >>steps; echo took $0' '{6/ranks}'"
        shown = self.succeed(
            f"""scontrol update node=node3 state=drain reason=test
            trap 'scontrol update node=node3 state=resume' EXIT
            {STUDY} --slurm --sbatch=--account=ocean --timeout 10m -- {program} >/dev/null
            until [ "$(squeue -ho %T)" = PENDING ]; do sleep 0.1; done
            {RESUME} >/dev/null; squeue -ho '%a %C %l'
            scancel --me; await_jobs"""
        )
        self.assertEqual(shown, "ocean 6 11:00\n")
        self.assertEqual(self.column("status"), ["ok", "pending"])
        first, cancelled = self.column("job")
        self.succeed(f"{RESUME}; await_jobs")
        self.assertEqual(self.column("job"), [first, str(int(cancelled) + 1)])
        self.assertEqual(self.column("speedup"), [1, 3])
        self.assertEqual((self.folder / "steps").read_text(), "1 2\n" + "3 2\n" * 3)

    def test_jobs_inherit_nothing_of_the_job_that_submits_them(self):
        script = "headroom scale -o \"it's here\" --slurm --no-record --repeats 1 --ranks 4 -- true"
        in_batch_job(script, "--ntasks-per-node=1", self.folder)
        self.assertEqual(self.column("status"), ["ok"])

    def test_jobs_are_submitted_though_sigchld_is_ignored(self):
        self.succeed(f"env --ignore-signal=CHLD {STUDY} --slurm --sbatch=--hold true")
        self.assertTrue(all(job.isdigit() for job in self.column("job")))

    def test_a_tool_that_hangs_is_given_up(self):
        self.succeed(f"{STUDY} --slurm --sbatch=--hold true")
        script = f"""controller=$(cat /run/slurmctld.pid); kill -STOP $controller
            trap 'kill -CONT $controller' EXIT; export HEADROOM_SLURM_TIMEOUT=0.2
            {RESUME} || headroom scale --slurm --sbatch=--hold --ranks 2 true"""
        result = on_login_node(script, self.folder)
        self.assertEqual(result.status, 1)
        self.assertIn("squeue did not answer in 0.2 s", result.stderr)
        self.assertIn("sbatch did not answer in 0.2 s", result.stderr)

    def test_a_dry_run_submits_nothing_and_a_refusal_is_passed_on(self):
        self.assertEqual(self.succeed(f"await_jobs; {STUDY} --slurm --dry-run true; squeue -h"), "")
        self.assertIn("#SBATCH --ntasks=3\n", (self.folder / "it's here/02-3x2/job.sh").read_text())
        result = on_login_node(f"{RESUME} --sbatch=--partition=none", self.folder)
        self.assertEqual(result.status, 1)
        self.assertIn("invalid partition", result.stderr)

    @for_each(
        {
            "all_threads": "--exclusive",
            "no_multithreading": "--hint=nomultithread",
            "one_thread_a_core": "--threads-per-core=1",
        }
    )
    def check_three_nodes_of_one_core_are_three_cores_with(self, option):
        script = """export HWLOC_SYNTHETIC='core:1 pu:2'
            headroom scale --dry-run --launcher=srun --ranks=3,4 true
            headroom scale --no-record --repeats 1 --launcher=srun --ranks=3 true >&2"""
        result = in_batch_job(script, f"-N3 {option}", self.folder, threads=2)
        self.assertEqual(result.status, 0, result.stderr)
        crowded = ["--overcommit" in line for line in result.stdout.splitlines()]
        self.assertEqual(crowded, [False, True])
