"""`headroom map` on a recording. Of four ranks, 0 and 2 exchange much, and so do 1 and 3."""

import functools
import json

from mpi_support import ENVIRONMENT, MPIS, around, mpirun
from support import PROGRAMS, TestCase, build, execute, for_each, headroom, new_folder, profile
from support import require, require_private_network, require_two_cores


def program(mpi):
    return build("map/far_partners.c", compiler=f"mpicc.{mpi}")


@functools.cache
def recording():
    return around([*mpirun("mpich", 4), program("mpich")], count=False).recording


def where_ranks_ran(output):
    rows = sorted(line.split() for line in output.splitlines() if line[:1].isdigit())
    return [(host, int(cpu)) for _, host, cpu in rows]


class Ranks(TestCase):
    def answer(self, *options):
        result = headroom("map", "--json", recording(), *options)
        self.assertEqual((result.status, result.stderr), (0, ""))
        return json.loads(result.stdout)

    @for_each(
        {
            "list": "a:2,b:2",
            "bare_names": "a,b",
            "open_mpi_file": "\ufeff# ours\r\na slots=2 max_slots=8\r\n\r\nb\tSLOTS=4\r\n",
            "other_counts": "me@a cpu = 2 port=22 // near\n/* c slots=9\n*/ b count=2\n",
            "only_a_most": "a max_slots=2\nb slots-max=9\n",
            "unusable_hosts": "c slots=0\nd slots=4\na:2\nb:2 binding=user:0,1\n^d\n",
            "pbs_file": "a\na\nb\nb\n",
        }
    )
    def check_partners_share_a_host(self, hosts):
        if "\n" in hosts:
            (path := new_folder() / "hosts").write_bytes(hosts.encode())
            hosts = path
        answer = self.answer("--hosts", hosts)
        self.assertEqual(answer["bytes"], 404000)
        self.assertEqual(answer["before_bytes"]["nodes"], 402000)
        self.assertEqual(answer["after_bytes"]["nodes"], 4000)
        self.assertIsNone(answer["after_bytes"]["packages"])
        self.assertIn("".join(rank["host"] for rank in answer["ranks"]), ("abab", "baba"))

    @for_each(["description", "xml"])
    def check_partners_share_a_package(self, form):
        topology = "package:2 core:4"
        if form == "xml":
            require("lstopo-no-graphics")
            path = new_folder() / "node.xml"
            execute(["lstopo-no-graphics", "-i", f"{topology} pu:2", path])
            topology = path
        answer = self.answer("--topology", topology)
        self.assertEqual((answer["before"], answer["after_bytes"]["nodes"]), ("recorded", 0))
        self.assertEqual(answer["before_bytes"]["packages"], 402000)
        self.assertEqual(answer["after_bytes"]["packages"], 4000)
        seats = [(rank["first_core"], rank["cores"]) for rank in answer["ranks"]]
        self.assertEqual(sorted(seats), [(0, 2), (2, 2), (4, 2), (6, 2)])
        self.assertEqual(seats[0][0] // 4, seats[2][0] // 4)

    def answer_for(self, launcher, hosts):
        folder = new_folder()
        options = ["--hosts", hosts, "--launcher", launcher, "--rankfile", "my ranks"]
        return headroom("map", recording(), *options, cwd=folder).stdout, folder

    def test_both_releases_of_open_mpi_get_a_command(self):
        text, _ = self.answer_for("openmpi", "a,b")
        self.assertRegex(text, r"nodes +402 kB +4.00 kB +-99%")
        self.assertIn("mpirun --rankfile 'my ranks' -n 4", text)
        self.assertIn("mpirun --map-by rankfile:file='my ranks' -n 4", text)

    def test_mpich_gets_a_rank_map_where_a_host_comes_again(self):
        text, folder = self.answer_for("mpich", "idle:0,a:2,b:2")
        self.assertIn("mpiexec $(cat 'my ranks'.options) -n 4", text)
        first, second, *_ = (folder / "my ranks").read_text().split()
        options = (folder / "my ranks.options").read_text()
        self.assertEqual(options, f"-hosts {first},{second} -rankmap 0,1,0,1\n")
        text, folder = self.answer_for("mpich", "a:4")
        self.assertIn("Run with:  mpiexec -f 'my ranks' -n 4", text)
        self.assertEqual([path.name for path in folder.iterdir()], ["my ranks"])

    def test_open_mpi_binds_as_the_file_says(self):
        require_two_cores()
        cores = [execute(["hwloc-calc", "--po", "-I", "pu", f"core:{i}"]).stdout for i in (0, 1)]
        path = new_folder() / "ranks"
        answer = self.answer("--topology", "package:2 core:1", "--rankfile", path)
        command = [*mpirun("openmpi", 4), "--rankfile", path, program("openmpi")]
        result = execute(command, env=ENVIRONMENT)
        self.assertEqual(len(where_ranks_ran(result.stdout)), 4, result.stderr)
        for (_, cpu), rank in zip(where_ranks_ran(result.stdout), answer["ranks"]):
            self.assertIn(cpu, map(int, cores[rank["first_core"]].split(",")))

    @for_each(MPIS)
    def check_the_launcher_follows_the_file_to_two_hosts(self, mpi):
        require_private_network("--time --fork")
        private = [
            "unshare",
            "--map-root-user",
            "--net",
            "--uts",
            "--mount",
            PROGRAMS / "launch/two_hosts.sh",
        ]
        env = {**ENVIRONMENT, "HOSTS_FOLDER": str(new_folder()), "UCX_TLS": "self,tcp"}
        env |= {"OMPI_MCA_btl": "self,tcp", "UCX_NET_DEVICES": "cable"}
        remote, path = PROGRAMS / "launch/other_host.sh", new_folder() / "ranks"
        options = ["--hosts", "node0,node1", "--topology", "core:1", "--rankfile", path]
        answer = self.answer(*options, "--launcher", mpi)
        launch = {
            "openmpi": ["--mca", "plm_rsh_agent", remote, "--rankfile", path],
            "mpich": ["-launcher", "rsh", "-launcher-exec", remote, "-f", path],
        }
        say = ["sh", "-c", 'echo "$OMPI_COMM_WORLD_RANK$PMI_RANK $(uname -n) 0"']
        result = execute([*private, *mpirun(mpi, 4), *launch[mpi], *say], env=env)
        hosts = [host for host, _ in where_ranks_ran(result.stdout)]
        self.assertEqual(hosts, [rank["host"] for rank in answer["ranks"]], result.stderr)

    @for_each(
        {
            "few_slots": (["--hosts", "a:1,b:2"], "3 slots for 4 ranks"),
            "range": (["--hosts", "n[1-4]"], "scontrol show hostnames"),
            "count": (["--hosts", "a:two"], '"a:two" is neither a file nor a host'),
            "topology": (["--topology", "node.xml"], "lstopo"),
            "huge_topology": (["--topology", "package:9999 core:9999"], "up to 16384"),
        }
    )
    def check_refuses(self, case):
        result = headroom("map", recording(), *case[0])
        self.assertEqual(result.status, 1)
        self.assertIn(case[1], result.stderr)

    @for_each(
        {
            "unknown_key": ("a slot=4", 'hosts:1: a host has no key "slot"'),
            "over_its_most": ("a\nb slots=4 max_slots=2", "hosts:2: b has more slots than its max"),
            "two_counts": ("a slots=4 cpu=2", "hosts:1: cpu repeats a count"),
            "bare_count": ("a 4", "write slots=4"),
            "few_slots": ("a max_slots=1\nb count=2", "3 slots for 4 ranks"),
        }
    )
    def check_refuses_a_host_file(self, case):
        (path := new_folder() / "hosts").write_text(case[0])
        result = headroom("map", recording(), "--hosts", path)
        self.assertEqual(result.status, 1)
        self.assertIn(case[1], result.stderr)

    def test_a_run_without_mpi_is_refused(self):
        self.assertIn("no MPI ranks", headroom("map", profile(["true"]).recording).stderr)
