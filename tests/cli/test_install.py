"""An installed tree works after it has been moved to an awkward path."""

import functools
import json
import re
import shlex
import sysconfig
import unittest

from support import (
    HEADROOM,
    OLD_SYSROOT,
    PROGRAMS,
    TestCase,
    execute,
    for_each,
    headroom,
    new_folder,
    require,
)

MULTIARCH = sysconfig.get_config_var("MULTIARCH")


def succeed(command, **options):
    result = execute(command, **options)
    assert result.status == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result.stdout


@functools.lru_cache(maxsize=None)
def installed(name="my tools"):
    require("cmake")
    first = new_folder() / "first"
    succeed(["cmake", "--install", HEADROOM.parent, "--prefix", first])
    return first.rename(first.with_name(name))


def regions_of(prefix, *command):
    machine = next((prefix / "share/headroom/machines").glob("*.json")).stem
    result = execute([prefix / "bin/headroom", "run", "--json", "--machine", machine, "--", *command])
    assert result.status == 0, result.stderr
    return [region["name"] for region in json.loads(result.stderr)["regions"]]


def commands():
    return re.findall(r"(?m)^  ([a-z]+) ", headroom("--help").stdout)


class Source(TestCase):
    @unittest.skipUnless(OLD_SYSROOT, "this needs an older glibc")
    def test_it_compiles_with_the_headers_of_glibc_2_28(self):
        entries = json.loads((HEADROOM.parent / "compile_commands.json").read_text())
        for entry in {e["file"]: e for e in entries if re.search(r"/src/.*\.c$", e["file"])}.values():
            words = shlex.split(entry["command"])
            words += ["-fsyntax-only", "-Werror=implicit", f"--sysroot={OLD_SYSROOT}"]
            words += ["-idirafter/usr/include", f"-idirafter/usr/include/{MULTIARCH}"]
            succeed(words, cwd=entry["directory"])

    def test_cmake_names_each_missing_library(self):
        require("cmake", "ninja")
        nothing = ["-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF", "-DPKG_CONFIG_USE_CMAKE_PREFIX_PATH=OFF"]
        env = {"PKG_CONFIG_LIBDIR": "/nowhere", "PKG_CONFIG_PATH": ""}
        result = execute(["cmake", "-GNinja", PROGRAMS.parents[1], *nothing], cwd=new_folder(), env=env)
        self.assertNotEqual(result.status, 0)
        for name in ("hwloc 2", "jansson", "elfutils", "zlib", "Zydis 4", "libiberty"):
            self.assertIn(f"{name}: ", result.stderr)


class Tree(TestCase):
    def test_nothing_is_taken_from_the_build(self):
        prefix = installed("odd: place")
        link = new_folder() / "headroom"
        link.symlink_to(prefix / "bin/headroom")
        machine = next((prefix / "share/headroom/machines").glob("*.json")).stem
        maps = succeed([link, "run", "--machine", machine, "--", "cat", "/proc/self/maps"])
        loaded = set(re.findall(r"/.*libheadroom.*", maps))
        self.assertEqual({path.rpartition("/")[0] for path in loaded}, {f"{prefix}/lib/headroom"})
        self.assertEqual(len(loaded), 5)
        words = ["dot", "-n", "1000", "-t", "1", "--seconds", "0.01", "--machine", machine, "--json"]
        self.assertTrue(json.loads(succeed([link, "bench", *words]))["valid"])
        for file in [prefix / "bin/headroom", *(prefix / "lib/headroom").iterdir()]:
            self.assertNotIn(str(HEADROOM.parent), succeed(["objdump", "-p", file]), file)

    def test_a_cmake_project(self):
        require("gfortran", "ninja")
        prefix, folder = installed(), new_folder()
        succeed(["cmake", "-GNinja", PROGRAMS / "consumer", f"-DCMAKE_PREFIX_PATH={prefix}"], cwd=folder)
        self.assertRegex(succeed(["ninja"], cwd=folder), r"headroom \d")
        self.assertEqual(regions_of(prefix, folder / "in_c", "marked"), ["step"])
        self.assertEqual(regions_of(prefix, folder / "in_fortran"), ["steps", "update"])

    def test_pkg_config(self):
        env = {"PKG_CONFIG_PATH": str(installed() / "share/pkgconfig")}
        flags = shlex.split(succeed(["pkg-config", "--cflags", "headroom"], env=env))
        succeed(["gcc", *flags, "-fsyntax-only", "-xc", "-"], stdin="#include <headroom.h>\n")

    def test_each_option_is_in_its_manual_page(self):
        for words in [*([name] for name in commands()), ["bench", "nbody"]]:
            page = installed() / f"share/man/man1/headroom-{'-'.join(words)}.1"
            described = re.findall(r"(?m)^\.TP\n(.*)", page.read_text())
            found = set(re.findall(r"--[\w-]+", " ".join(described).replace("\\-", "-")))
            listed = re.findall(r"(?m)^  (?:-\S, |    )(--[\w-]+)", headroom(*words, "--help").stdout)
            self.assertGreater(len(listed), 3)
            self.assertLessEqual(set(listed), found, words)


def bash_offers(line):
    words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _headroom headroom "${@: -1}" "${@: -2:1}"; printf '%s\\n' "${COMPREPLY[@]}" """
    file = installed() / "share/bash-completion/completions/headroom"
    return succeed(["bash", "-c", script, file, *words]).split()


def fish_offers(line):
    require("fish")
    file = installed() / "share/fish/vendor_completions.d/headroom.fish"
    output = succeed(["fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]", file, line])
    return [row.split("\t")[0].split("=")[-1] for row in output.splitlines()]


def zsh_offers(line):
    """Completion runs only in a terminal. There compadd is made to print what it is given."""
    require("zsh")
    script = r"""
        zmodload zsh/zpty
        print -r -- 'fpath=("$FOLDER" $fpath); autoload compinit; compinit -Du
            compadd() {
                [[ $argv[1,(i)(-|--)] == *-[OAD]\ * ]] && { builtin compadd "$@"; return }
                local found; builtin compadd -O found "$@"; print -l -- $found >>offers
                builtin compadd "$@"
            }
            finish() { kill -9 $$ }; comppostfuncs=(finish); : >offers; PS1=READY' >.zshrc
        zpty shell env ZDOTDIR=. zsh -d -i
        zpty -r shell seen '*READY*'
        zpty -wn shell "$1"$'\t'
        while zpty -r shell seen; do :; done
        cat offers"""
    env = {"FOLDER": str(installed() / "share/zsh/site-functions"), "TERM": "vt100"}
    return succeed(["zsh", "-fc", script, "zsh", line], env=env).split()


class Completion(TestCase):
    @for_each({"bash": bash_offers, "fish": fish_offers, "zsh": zsh_offers})
    def check_offers(self, offers):
        self.assertEqual(set(offers("headroom ")), set(commands()))
        self.assertEqual(set(offers("headroom run --no-")), {"--no-count", "--no-traffic"})
        self.assertEqual(set(offers("headroom bench nbo")), {"nbody"})
        self.assertEqual(set(offers("headroom bench nbody --method=t")), {"tree"})
        self.assertIn("objdump", offers("headroom run --json -- objdu"))
