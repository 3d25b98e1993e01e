"""What the MPI wrappers record, against counts made by hand from programs/mpi_calls.c."""

import os
import sys
from collections import Counter

from mpi_support import ENVIRONMENT, MPIS, around, calls_program, mpirun
from stored import Stored
from stored_events import Rank
from support import (
    HEADROOM,
    MACHINE,
    PROCESSOR,
    PROGRAMS,
    TestCase,
    build,
    execute,
    for_each,
    new_folder,
    profile,
)

SHARED = ("-shared", "-fPIC")
ENDS = {"Init": (1, 0, 0), "Finalize": (1, 0, 0)}


def mpi_plugin(mpi):
    return build("mpi_plugin.c", "-DREAL", *SHARED, compiler=f"mpicc.{mpi}")


class Calls(TestCase):
    def ranks(self, mpi, case, size=3, count=False):
        self.run_ = around([*mpirun(mpi, size), calls_program(mpi), case], count)
        self.assertEqual(self.run_.status, 0, self.run_.stderr)
        return [Rank(self.run_.recording, rank) for rank in range(size)]

    def assert_requests_end(self, rank):
        started = Counter(
            e.request for e in rank.events("Isend", "Issend", "Irecv", "send", "post")
        )
        self.assertEqual(started, Counter(e.request for e in rank.events("complete", "cancelled")))

    @for_each(MPIS)
    def check_point_to_point(self, mpi):
        for number, rank in enumerate(self.ranks(mpi, "point_to_point", count=True)):
            left, right = (number - 1) % 3, (number + 1) % 3
            expected = {
                **ENDS,
                "Irecv": (42, 0, 80 + 40 * 12),
                "Ssend": (1, 80, 0),
                "Wait": (2, 0, 0),
                "Barrier": (1, 0, 0),
                "Isend": (40, 480, 0),
                "Waitall": (1, 0, 0),
                "Sendrecv": (1, 160, 160),
                "Send": (1, 0, 0),
                "Recv": (1, 0, 0),
                "Recv_init": (1, 0, 240),
                "Send_init": (1, 240, 0),
                "Startall": (5, 0, 0),
                "Waitany": (10, 0, 0),
                "Request_free": (2, 0, 0),
                "Cancel": (1, 0, 0),
                "Issend": (1, 11, 0),
                "Probe": (1, 0, 0),
                "Mprobe": (1, 0, 11),
                "Mrecv": (1, 0, 0),
                "Waitsome": (1, 0, 0),
                "Bsend": (1, 0, 0),
            }
            self.assertEqual(rank.totals, expected)
            self.assertEqual(rank.sent_to, {right: 80 + 480 + 240 + 11, left: 160})
            wildcard = rank.events("complete")[0]
            self.assertEqual((wildcard.peer - 1, wildcard.tag, wildcard.bytes), (left, 7, 80))
            self.assertEqual(len(rank.events("cancelled")), 1)
            self.assertEqual([e.peer for e in rank.events("Send", "Recv", "Bsend")], [0, 0, 0])
            self.assert_requests_end(rank)
        self.assert_site(rank, rank.events("Ssend")[0], "mpi_calls.c", "the line of the first send")

    def assert_site(self, rank, event, source, text):
        stored = Stored(self.run_.recording)
        site = next(s for s in stored.sites if s.address == rank.sites[event.site - 1])
        _, _, line = stored.source_at(site.module, site.address)[0]
        self.assertIn(text, (PROGRAMS / source).read_text().splitlines()[line - 1])

    @for_each(MPIS)
    def check_collectives(self, mpi):
        for n, rank in enumerate(self.ranks(mpi, "collectives")):
            expected = {
                **ENDS,
                "Bcast": (1, 40, 0) if n == 1 else (1, 0, 40),
                "Reduce": (1, 32, 32 if n == 2 else 0),
                "Allreduce": (1, 24, 24),
                "Gatherv": (1, 4 * (n + 1), 24 if n == 0 else 0),
                "Scatter": (1, 24 if n == 0 else 0, 8),
                "Allgather": (1, 16, 48),
                "Alltoallv": (1, 24, 12 * (n + 1)),
                "Reduce_scatter": (1, 48, 8 * (n + 1)),
                "Scan": (1, 8, 8),
                "Ialltoall": (1, 21, 21),
                "Wait": (1, 0, 0),
                "Cart_create": (1, 0, 0),
                "Neighbor_alltoall": (1, 32, 32),
                "Comm_free": (1, 0, 0),
            }
            self.assertEqual(rank.totals, expected)
            self.assertEqual([e.peer - 1 for e in rank.events("Bcast", "Reduce")], [1, 2])

    @for_each(MPIS)
    def check_communicators(self, mpi):
        ranks = self.ranks(mpi, "communicators")
        self.assertEqual([rank.sent_to for rank in ranks], [{2: 13}, {2: 17}, {}])
        receives = ranks[2].events("Recv")
        self.assertEqual([(e.peer - 1, e.bytes) for e in receives], [(0, 13), (1, 17)])
        reversed_, bridge = (ranks[2].communicators[e.communicator - 1] for e in receives)
        self.assertEqual((reversed_.local, bridge.local, bridge.remote), ([2, 0], [0, 2], [1]))
        holders = {}
        for rank in ranks:
            for communicator in rank.communicators:
                holders.setdefault(communicator.identity, []).append(rank.rank)
        # The world, its two copies and the bridge; `reversed` and one side; the other side.
        self.assertEqual(sorted(holders.values()), [[0, 1, 2]] * 4 + [[0, 2]] * 2 + [[1]])

    @for_each(MPIS)
    def check_windows_and_files(self, mpi):
        for n, rank in enumerate(self.ranks(mpi, "windows_and_files")):
            once = "Win_allocate Win_free File_open File_sync File_close Barrier".split()
            expected = {
                **ENDS,
                **dict.fromkeys(once, (1, 0, 0)),
                "Win_fence": (2, 0, 0),
                "Put": (1, 72, 0),
                "Get": (1, 0, 16),
                "Get_accumulate": (1, 24, 24),
                "File_write_at_all": (1, 100, 0),
                "File_read_at": (1, 0, 40),
            }
            self.assertEqual(rank.totals, expected)
            self.assertEqual(rank.sent_to, {(n + 1) % 3: 72, (n - 1) % 3: 24})

    @for_each(MPIS)
    def check_calls_from_many_threads(self, mpi):
        (rank,) = self.ranks(mpi, "threads", 1, count=True)
        self.assertEqual(rank.thread_level, 3)
        self.assertEqual(rank.totals["Isend"], (200, 1600, 0))
        self.assertEqual(rank.totals["Irecv"], (200, 0, 1600))
        self.assert_requests_end(rank)

    @for_each(MPIS)
    def check_polling_is_one_event(self, mpi):
        (rank,) = self.ranks(mpi, "polls", 1)
        self.assertEqual((rank.totals["Iprobe"][0], rank.totals["Testall"][0]), (100000, 100000))
        self.assertEqual(rank.totals["Irecv"], (1, 0, 4))
        names = "Init Irecv polls Send polls Testall complete Finalize".split()
        events = rank.events()
        self.assertEqual([event.name for event in events], names)
        self.assertEqual([e[4] for e in rank.events("polls")], [100000, 99999])
        times = [time for e in events if e.name != "complete" for time in (e.enter, e.leave)]
        self.assertEqual(times, sorted(times))

    def test_totals_outlast_the_budget_with_no_launcher(self):
        folder = new_folder() / "r"
        options = ["-o", folder, "--machine", MACHINE, "--trace-mb", "1"]
        result = execute(
            [HEADROOM, "run", *options, calls_program("mpich"), "flood"], env=ENVIRONMENT
        )
        self.assertEqual(result.status, 0, result.stderr)
        rank = Rank(folder, 0)
        self.assertEqual(rank.totals["Sendrecv"], (100000, 800000, 800000))
        self.assertEqual(rank.sent_to, {0: 800000})
        sends = rank.events("Sendrecv")
        whole = [event for event in sends if event.leave <= rank.cut + 1]
        self.assertTrue(0.95 * 2**19 < len(rank.streams[0]) <= 2**20)
        self.assertLessEqual(2**19, 16 * len(whole))
        self.assertEqual(rank.cut, rank.gaps[0][0])
        serials = [event.serial for event in sends[len(whole) :]]
        self.assertEqual(serials, sorted(set(serials)))
        self.assertTrue(len(whole) < serials[0] and serials[-1] <= 100000)
        longest = max(min(end, rank.finalize) - start for start, end in rank.gaps)
        self.assertLess(longest, (rank.finalize - rank.init) / 2)

    @for_each(MPIS)
    def check_three_fortran_bindings(self, mpi):
        program = build("mpi_bindings.f90", compiler=f"mpif90.{mpi}")
        folder = new_folder()
        self.run_ = around([*mpirun(mpi, 2), program], cwd=folder)
        self.assertEqual(self.run_.stdout.split(), ["1.", "1.", "2.", "2."], self.run_.stderr)
        self.assertTrue((folder / "named").exists())
        rank = Rank(self.run_.recording, 0)
        expected = {
            **ENDS,
            "Irecv": (3, 0, 56),
            "Send": (3, 56, 0),
            "Wait": (2, 0, 0),
            "Waitall": (1, 0, 0),
            "Allgather": (2, 24, 48),
            "File_open": (1, 0, 0),
            "File_close": (1, 0, 0),
        }
        self.assertEqual(rank.totals, expected)
        for event, text in zip(rank.events("Send"), ("(out, 1,", "(MPI_BOTTOM", "(out, 4,")):
            self.assert_site(rank, event, "mpi_bindings.f90", "MPI_Send" + text)

    @for_each(MPIS)
    def check_mpi_loaded_by_python(self, mpi):
        if PROCESSOR != os.uname().machine:
            self.skipTest("only for a native build")  # Python is not cross-compiled
        flags = (*SHARED, "-Wno-stringop-overflow")
        module = build("mpi_calls.c", *flags, compiler=f"mpicc.{mpi}", name="module.so")
        words = "(ctypes.c_char_p * 3)(b'', b'ring')"
        script = f"import ctypes; ctypes.CDLL({str(module)!r}).main(2, {words})"
        run = around([*mpirun(mpi, 2), sys.executable, "-S", "-c", script], count=False)
        self.assertEqual(run.status, 0, run.stderr)
        self.assertEqual(Rank(run.recording, 1).totals["Sendrecv"], (5, 40, 40))

    def test_large_counts_and_persistent_collectives(self):
        rank = self.ranks("mpich", "version_4", 2)[1]
        self.assertEqual(rank.totals["Allgatherv"], (1, 12, 20))
        self.assertEqual(rank.totals["Isendrecv"], (1, 16, 16))
        self.assertEqual(rank.totals["Allreduce_init"], (1, 48, 48))
        self.assertEqual([e.peer for e in rank.events("complete")], [0, 1, 0, 0, 0])

    def test_a_full_disk_ends_only_the_events(self):
        (rank,) = self.ranks("mpich", "flood_with_no_room", 1)
        self.assertTrue(0 < rank.cut < rank.finalize)
        self.assertEqual(rank.totals["Sendrecv"], (100000, 800000, 800000))

    @for_each({"linked": ("-DLINKED",), "by_dlsym": ("-DBY_DLSYM", "-Wl,--no-as-needed")})
    def check_the_users_profiling_layer_still_runs_and_nothing_counts_twice(self, flags):
        layer = build("mpi_layer.c", *flags, *SHARED, compiler="mpicc.mpich", name="layer.so")
        run = profile(
            [calls_program("mpich"), "ring"], env={**ENVIRONMENT, "LD_PRELOAD": str(layer)}
        )
        self.assertEqual(run.stdout.count("layer"), 5)
        self.assertEqual(Rank(run.recording, 0).totals["Barrier"], (5, 0, 0))

    @for_each({f"{how}_{mpi}": (how, mpi) for how in ("throw", "longjmp") for mpi in MPIS})
    def check_recording_goes_on_after_a_callback_leaves_by(self, case):
        how, mpi = case
        program = build("mpi_escapes.cpp", "-DOMPI_SKIP_MPICXX", compiler=f"mpicxx.{mpi}")
        run = self.assert_unharmed([program, how], env=ENVIRONMENT)
        rank = Rank(run.recording, 0)
        self.assertEqual(rank.totals["Barrier"], (9, 0, 0))
        self.assertEqual(rank.totals["Iprobe"], (100000, 0, 0))
        self.assertTrue(rank.finalize)

    @for_each({f"{how}_{mpi}": (how, mpi) for how in ("NOW", "LAZY") for mpi in MPIS})
    def check_a_plug_in_keeps_its_mpi_to_itself(self, case):
        how, mpi = case
        own, stubs = mpi_plugin(mpi), build("mpi_stubs.c", '-DNAME="stub"', *SHARED)
        plugins = [stubs, own, build("mpi_plugin.c", *SHARED), stubs, own]
        run = self.assert_unharmed([build("mpi_stubs.c"), *plugins], env={**ENVIRONMENT, how: "1"})
        self.assertEqual(run.stdout.count("sum 1, dlerror 1"), 2)
        totals = Rank(run.recording, 0).totals
        self.assertEqual(totals["Allreduce"], (2, 8, 8))
        self.assertNotIn("Barrier", totals)

    def test_a_handle_that_changes_hands_unseen_does_no_harm(self):
        self.assertEqual(self.ranks("mpich", "unseen")[0].totals["Gatherv"], (1, 0, 0))

    def test_a_second_mpi_runs_unrecorded(self):
        plugins = [mpi_plugin(mpi) for mpi in ("mpich", "openmpi", "openmpi", "mpich")]
        run = self.assert_unharmed([build("mpi_stubs.c"), *plugins], env=ENVIRONMENT)
        self.assertEqual(Rank(run.recording, 0).totals["Allreduce"], (2, 8, 8))

    @for_each(
        {
            "sealed": ("-fno-plt", "-Wl,-z,relro,-z,now"),
            "fixed": ("-fno-pie", "-no-pie"),
            "old": ("-Wl,-z,noseparate-code,--hash-style=sysv",),
            "gprof": ("-pg",),
        }
    )
    def check_way_of_linking(self, flags):
        program = build("mpi_calls.c", "-Wno-stringop-overflow", *flags, compiler="mpicc.mpich")
        run = profile([program, "ring"], env=ENVIRONMENT)
        self.assertEqual(Rank(run.recording, 0).totals["Barrier"], (5, 0, 0))

    def test_a_program_without_mpi_loads_none(self):
        run = profile(["cat", "/proc/self/maps"])
        self.assertNotRegex(run.stdout, r"libmpi|libheadroom-mpi-")
        self.assertEqual(list(run.recording.glob("events*")), [])
