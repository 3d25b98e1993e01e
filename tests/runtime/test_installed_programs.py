"""Real programs give the same output with and without Headroom."""

import shlex
import sys

from support import PROGRAMS, ROOT, TestCase, for_each, new_folder, require

sys.path.insert(0, str(ROOT / "evaluation"))
from workloads import SETTINGS, WORKLOADS

NUMBERS = "seq 400000"

# The programs needed, and a shell script whose output depends on their work and not on the clock.
SCRIPTS = {
    "gcc": ("gcc", 'gcc -O2 -D_GNU_SOURCE -S -o - "$PROGRAMS/signals.c"'),
    "gxx": ("g++", 'g++ -O2 "$PROGRAMS/hand_count.cpp" -o loops && ./loops 100 && cksum <loops'),
    "clang": ("clang", 'clang -O2 -D_GNU_SOURCE -S -o - "$PROGRAMS/lifecycle.c"'),
    "gfortran": ("gfortran", 'gfortran -O3 -S -o - "$PROGRAMS/hand_count.f90"'),
    "python": ("python3", '"$PYTHON" "$INPUTS/interpreter.py" 100'),
    "python_pools": (
        "python3",
        '"$PYTHON" -c "import concurrent.futures as c, math\n'
        "for pool in c.ThreadPoolExecutor, c.ProcessPoolExecutor:\n"
        '    with pool(3) as p: print(sum(p.map(math.factorial, range(4000, 4200))) % 99991)"',
    ),
    "perl": (
        "perl",
        f"{NUMBERS} | perl -ne '$h{{$1}} += sqrt if /(\\d)\\1/; eval {{ die }} if $. % 99 == 0;"
        ' END { print "$_ $h{$_}\\n" for sort keys %h }\'',
    ),
    "git": (
        "git",
        "export HOME=$PWD GIT_AUTHOR_DATE=2020-01-01T00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00Z\n"
        'git init -q -b main repo; cd repo; cp "$PROGRAMS"/*.c .; git add .\n'
        "git -c user.name=test -c user.email=test@example.invalid commit -qm first\n"
        "git gc -q; git grep -c CHECK; git log --stat; git fsck",
    ),
    "gzip": ("gzip", f"{NUMBERS} | gzip -9n | tee packed | cksum; gzip -d <packed | cksum"),
    "xz": ("xz", f"{NUMBERS} | xz -2 -T2 --block-size=500000 | tee xz | cksum; xz -d <xz | cksum"),
    "text_tools": ("awk", f"{NUMBERS} | sed s/1/7/g | sort | awk '{{s += $1 / NR}} END {{print s}}'"),
    "bash": (
        "bash",
        "bash -c 'trap \"echo caught\" USR1; for ((i = 0; i < 30000; i++)); do ((s += i * i)); done\n"
        "for i in {1..20}; do s=$(echo $((s + i))); done; kill -USR1 $$; echo $s'",
    ),
    "make": (
        "make",
        "printf 'all: a.x b.x c.x\\n\\tcat $^\\n%%.x:\\n\\techo $@ >$@\\n' >Makefile; make -sj3",
    ),
    "node": (
        "node",
        "node -e 'let s = 0; for (let i = 1; i < 2e7; i++) s += Math.sqrt(i);"
        ' for (let i = 0; i < 2e5; i++) s += JSON.stringify({i}).replace(/\\d/g, "ab").length;'
        " setTimeout(() => console.log(s), 5)'",
    ),
    "java": (
        "java javac",
        "echo 'class A { public static void main(String[] x) { double s = 0;"
        " for (int i = 1; i < 20000000; i++) try { String t = i % 100000 == 0 ? null : x[0];"
        " s += t.length() / Math.sqrt(i); } catch (NullPointerException e) { s++; }"
        " System.out.println(s); } }' >A.java; java A.java word",
    ),
    "go": (
        "go",
        "echo 'package main; func main() { c := make(chan int); for j := 0; j < 4; j++ {"
        " go func() { s := 0; for i := 0; i < 1e8; i++ { s += i % 7 }; c <- s }() };"
        " println(<-c + <-c + <-c + <-c) }' >a.go; go run a.go 2>&1",
    ),
}

THERMO = "grep -A2 '^ *Step'"
# A workload of the benchmark, the program that it needs, and a script round its command.
SCIENCE = {
    "lammps": ("lammps-lj", "lmp", "{} | " + THERMO),
    "tersoff": ("lammps-tersoff", "lmp", "{} | " + THERMO),
    "gromacs": ("gromacs", "gmx", "{} -reprod >log 2>&1; cksum <confout.gro; rm confout.gro"),
    "hpcc": ("hpcc", "hpcc", "{}; grep -E '^(Success|HPL_.norm1|FFT_N)' hpccoutf.txt; rm hpccoutf.txt"),
    "espresso": ("espresso", "pw.x", "{} 2>log | grep 'total energy  '"),
}
AS_ANY_USER = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_btl": "self,vader",
}


class InstalledPrograms(TestCase):
    def assert_same(self, script, **options):
        run = self.assert_unharmed(["sh", "-ec", script], modes=[True], **options)
        self.assertNotEqual(run.stdout, "")
        return run

    @for_each(SCRIPTS)
    def check_tool(self, row):
        tools, script = row
        require(*tools.split())
        places = {"PROGRAMS": PROGRAMS, "INPUTS": ROOT / "evaluation/inputs", "PYTHON": sys.executable}
        self.assert_same(script, env=places)

    @for_each(SCIENCE)
    def check_science(self, row):
        workload, program, script = row
        require(program)
        folder = new_folder()
        command = shlex.join(WORKLOADS[workload].set_up(folder, 0.02))
        run = self.assert_same(script.format(command), cwd=folder, env=SETTINGS)
        self.assertGreater(run.report["flops"], 1e7)
        self.assertGreater(run.report["counted_fraction"], 0.9)

    def test_two_ranks_under_mpirun(self):
        require("mpirun", "lmp")
        folder = new_folder()
        command = shlex.join(["mpirun", "-n", "2", *WORKLOADS["lammps-lj"].set_up(folder, 0.02)])
        run = self.assert_same(f"{command} | {THERMO}", cwd=folder, env=SETTINGS | AS_ANY_USER)
        self.assertGreater(run.report["flops"], 1e8)
