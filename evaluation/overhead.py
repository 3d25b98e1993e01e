"""What `headroom run` costs on whole programs, and how true their profiles are."""

import statistics
from dataclasses import dataclass, field

import hot_functions
from runner import Ratio, Runner, interleave
from verdict import judge
from workloads import WORKLOADS

WAYS = ("count", "no-count", "perf")
MEAN_LIMIT, REAL_LIMIT, CALL_HEAVY_LIMIT, NO_COUNT_LIMIT = 1.15, 1.35, 1.5, 1.02
LEAST_COUNTED = 0.99


@dataclass
class Overhead:
    ways: list[str]
    pairs: int
    length: float
    real_ratios: list[float] = field(default_factory=list)

    def measure(self, runner: Runner, name: str) -> bool:
        workload = WORKLOADS[name]
        command = workload.set_up(runner.folder, self.length)
        reports, perfs = [], []

        def count() -> float:
            time_s = runner.profiled(command)
            reports.append(runner.report())
            return time_s

        def perf() -> float:
            perfs.append(hot_functions.times_by_perf(runner, command))
            return 0

        known = {
            "native": lambda: runner.native(command),
            "count": count,
            "no-count": lambda: runner.profiled(command, "--no-count"),
            "perf": perf,
        }
        times_s = interleave({way: known[way] for way in ["native", *self.ways]}, self.pairs)

        met = []
        if "count" in self.ways:
            ratio = Ratio.of(times_s["count"], times_s["native"])
            limit = CALL_HEAVY_LIMIT if workload.call_heavy else REAL_LIMIT
            met.append(judge_ratio(f"{name}: time", ratio, limit))
            met.append(judge_counted(name, [report["counted_fraction"] or 0 for report in reports]))
            if not workload.call_heavy:
                self.real_ratios.append(ratio.median)
        if "no-count" in self.ways:
            ratio = Ratio.of(times_s["no-count"], times_s["native"])
            met.append(judge_ratio(f"{name}: --no-count", ratio, NO_COUNT_LIMIT))
        if reports and perfs:
            ours = [hot_functions.times_by_headroom(report) for report in reports]
            met.append(hot_functions.judge_times(f"{name}: against perf", ours, perfs))
        return all(met)

    def judge_mean(self) -> bool:
        if len(self.real_ratios) < 2:
            return True
        mean = statistics.geometric_mean(self.real_ratios)
        figure = f"{mean:.3f}x, the geometric mean of {len(self.real_ratios)}"
        return judge_ratio("real programs: time", Ratio(mean, figure), MEAN_LIMIT)


def judge_ratio(label: str, ratio: Ratio, limit: float) -> bool:
    return judge(label, ratio.text, f"{limit}x or less", ratio.median <= limit)


def judge_counted(name: str, fractions: list[float]) -> bool:
    median = statistics.median(fractions)
    target = f"{LEAST_COUNTED:.0%} or more"
    return judge(f"{name}: samples counted", f"{median:.2%}", target, median >= LEAST_COUNTED)
