"""Programs that have no MPI, or only stubs for it, see none of Headroom's."""

from support import TestCase, build, for_each

SHARED = ("-shared", "-fPIC")


def stubs(name):
    return build("mpi_stubs.c", f'-DNAME="{name}"', *SHARED, name=f"lib{name}.so")


def linked_with(*libraries, compiler=None):
    return build("mpi_stubs.c", "-Wl,--no-as-needed", *libraries, compiler=compiler)


class WithoutMpi(TestCase):
    @for_each({"lazy": "-Wl,-z,lazy", "sealed": "-Wl,-z,relro,-z,now"})
    def check_weak_references_and_dlsym_find_nothing(self, binding):
        run = self.assert_unharmed([build("mpi_stubs.c", binding)])
        self.assertEqual(run.stdout, "weak 0 0 0\ndlsym 0 0\n")

    def test_nor_does_a_plug_in_or_its_constructor(self):
        run = self.assert_unharmed([build("mpi_stubs.c"), build("mpi_plugin.c", *SHARED)])
        self.assertEqual(run.stdout.count("plug-in finds 0 0 0"), 2)

    def test_a_plug_in_that_needs_mpi_is_not_loaded(self):
        plugin = build("mpi_plugin.c", "-DNEEDY", *SHARED)
        run = self.assert_unharmed([build("mpi_stubs.c"), plugin])
        self.assertIn("not loaded", run.stdout)

    def test_linked_stubs_are_found_and_nothing_more(self):
        run = self.assert_unharmed([linked_with(stubs("a"))])
        self.assertIn("weak 1 0 0\ndlsym 1 0\na starts", run.stdout)

    def test_each_plug_in_reaches_its_own_stubs(self):
        run = self.assert_unharmed([build("mpi_stubs.c"), stubs("a"), stubs("b"), stubs("a")])
        starts = [line[0] for line in run.stdout.splitlines() if "starts" in line]
        self.assertEqual(starts, ["a", "b", "a"])

    def test_stubs_may_stand_before_a_real_mpi(self):
        run = self.assert_unharmed([linked_with(stubs("a"), compiler="mpicc.mpich")])
        self.assertIn("a starts", run.stdout)
