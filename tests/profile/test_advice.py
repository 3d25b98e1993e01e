"""Advice on real builds of the examples. Only rules that follow from counts are checked here, since
the tests' machine file is made up and their timing is not to be trusted; `./dev bench` has all."""

import sys

import support

sys.path.insert(0, str(support.ROOT / "evaluation"))
import advice

LENGTH = "0.5"
RULES = ["unoptimised", "maths_calls", "allocation_churn", "small_io"]


def example(rule, version):
    return [*advice.build(advice.EXAMPLES / f"{rule}.c", version, support.new_folder()), LENGTH]


def actions(run):
    return {action["rule"]: action for action in run.report["advice"]}


class Advice(support.TestCase):
    @support.for_each(RULES)
    def check_the_fix_clears(self, rule):
        before, after = (support.profile(example(rule, v)) for v in ("before", "after"))
        self.assertIn(rule, actions(before), before.stderr)
        self.assertNotIn(rule, actions(after), after.stderr)
        self.assertEqual(before.stdout, after.stdout)
        self.assertLessEqual(actions(before)[rule]["saving_s"], before.report["wall_s"])

    def test_the_reference_blas_is_found(self):
        action = actions(support.profile(example("slow_blas", "before")))["slow_blas"]
        self.assertEqual((action["function"], action["module"][:10]), ("dgemm_", "libblas.so"))

    def test_an_action_has_its_place_on_the_screen_and_in_json(self):
        run = support.profile(example("unoptimised", "before"))
        action = actions(run)["unoptimised"]
        lines = (advice.EXAMPLES / "polynomial.h").read_text().splitlines()
        self.assertEqual(action["function"], "evaluate")
        self.assertIn("for (", lines[action["line"] - 1])
        screen = " ".join(run.stderr.split())
        self.assertIn(f"1. {action['title']} at polynomial.h:{action['line']} in evaluate", screen)
        for text in (run.report["verdict"], action["evidence"], action["step"]):
            self.assertIn(text, screen)
