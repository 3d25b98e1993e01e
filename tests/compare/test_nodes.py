"""`headroom compare` on results of `bench` and on machine files."""

import json

from support import MACHINE, TestCase, for_each, headroom, new_folder


def saved(value):
    path = new_folder() / "result.json"
    path.write_text(json.dumps(value))
    return path


def result(variant, size=8, **figures):
    return {"benchmark": "mpi", "variant": variant, "size": size, "ranks": 2, **figures}


def bench(*results):
    return saved({"format": 1, "benchmark": "mpi", "results": results})


def machine(change):
    value = json.loads(MACHINE.read_text())
    change(value)
    return saved(value)


def compared(*words):
    run = headroom("compare", "--json", "--fail-slower", "10%", *words)
    answer = json.loads(run.stdout)
    assert answer["passed"] == (run.status == 0), run.stderr
    return {figure["name"]: figure for figure in answer["figures"]}


def failed(figures):
    return {name for name, figure in figures.items() if figure["verdict"] == "fail"}


class Nodes(TestCase):
    def test_a_real_result_passes_against_itself(self):
        real = headroom("bench", "stream", "-n", 1000, "--machine", MACHINE, "--json").stdout
        path = saved(json.loads(real))
        figures = compared(path, path)
        self.assertEqual((len(figures), failed(figures)), (4, set()))
        self.assert_close(figures["stream triad"]["b"], json.loads(real)["bytes_per_s"], 1e-5)

    def test_the_limit_is_on_time_for_rates_and_latencies_alike(self):
        def node(rate, latency_s):
            return bench(result("bw", bytes_per_s=rate), result("latency", latency_s=latency_s))

        self.assertEqual(failed(compared(node(100, 1), node(91, 1.09))), set())
        self.assertEqual(failed(compared(node(100, 1), node(90, 0.5))), {"mpi bw"})
        self.assertEqual(failed(compared(node(100, 1), node(200, 1.11))), {"mpi latency"})

    def test_sizes_that_both_have_are_averaged_and_repeats_give_their_best(self):
        def node(rates):
            return bench(*(result("bw", size, bytes_per_s=rate) for size, rate in rates.items()))

        sides = node({3: 7, 1: 4, 2: 100}), "vs", node({1: 1, 2: 25}), node({1: 4, 2: 9, 4: 1})
        figure = compared(*sides)["mpi bw"]
        self.assertEqual([figure[key] for key in ("sizes", "a", "b", "speed")], [2, 20, 10, 0.5])

    @for_each(
        {
            "wrong": ("wrong", result("bw", bytes_per_s=None, valid=False)),
            "disturbed": ("disturbed", result("bw", bytes_per_s=None, disturbed=True)),
            "of_another_size": ("absent", result("bw", 9, bytes_per_s=100)),
        }
    )
    def check_a_node_fails_with_a_result_that_is(self, case):
        state, own = case
        figure = compared(bench(result("bw", bytes_per_s=100)), bench(own))["mpi bw"]
        self.assertEqual((figure["state_b"], figure["b"], figure["verdict"]), (state, None, "fail"))

    def test_a_disturbed_reference_passes_no_slow_node(self):
        lost = result("bw", 9, bytes_per_s=None, disturbed=True)
        slow = bench(result("bw", bytes_per_s=10), result("bw", 9, bytes_per_s=10))
        figure = compared(bench(lost, result("bw", bytes_per_s=100)), slow)["mpi bw"]
        self.assertEqual((figure["speed"], figure["verdict"]), (0.1, "fail"))
        other = result("latency", latency_s=1)
        figures = compared(bench(lost, other), bench(result("bw", 9, bytes_per_s=10), other))
        self.assertEqual(failed(figures), {"mpi bw"})

    def test_a_good_repeat_does_not_hide_a_wrong_result(self):
        good = bench(result("bw", bytes_per_s=100))
        wrong = bench(result("bw", bytes_per_s=None, valid=False))
        self.assertEqual(failed(compared(good, "vs", wrong, good)), {"mpi bw"})
        self.assertEqual(failed(compared(good, "vs", good, wrong)), {"mpi bw"})

    def test_a_machine_with_slow_memory(self):
        def halve(value):
            for row in value["bandwidths"]:
                row["bytes_per_s"] /= 2 if row["level"] == "memory" else 1

        figures = compared(MACHINE, machine(halve))
        slow = {name for name in figures if name.startswith("memory bandwidth")}
        self.assertEqual(failed(figures), slow)
        self.assertEqual({figures[name]["speed"] for name in slow}, {0.5})
        text = headroom("compare", MACHINE, machine(halve))
        self.assertEqual(text.status, 0)
        self.assertRegex(text.stdout, r"memory bandwidth, 1 thread .* 50.0%")

    def test_mistakes_are_named(self):
        one = bench(result("bw", bytes_per_s=100))
        busy = machine(lambda value: value.update(disturbed=True))
        for words, status, message in (
            ([MACHINE, one], 1, "not both from"),
            ([busy, MACHINE], 1, "idle node"),
            ([saved({"format": 1}), one], 1, "has no rates"),
            ([one, bench({"benchmark": "mpi"})], 1, "result 1 lacks"),
            (["--fail-flops", "1%", one, one], 2, "take only --fail-slower"),
        ):
            run = headroom("compare", *words)
            self.assertEqual((run.status, run.stdout), (status, ""))
            self.assertIn(message, run.stderr)
