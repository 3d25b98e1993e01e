"""The layer check catches what it is there for."""

import sys

from support import ROOT, TestCase, execute, new_folder


def check(path, include):
    root = new_folder()
    (root / path).parent.mkdir(parents=True)
    (root / path).write_text(f"#include <stdio.h>\n#include {include}\n")
    return execute([sys.executable, ROOT / "tools" / "check_layers.py", root])


class Layers(TestCase):
    def test_own_and_lower_layers_pass(self):
        for path, include in [
            ("model/a.c", '"model/a.h"'),
            ("model/a.c", '"base/array.h"'),
            ("cli/a.c", '"report/text.h"'),
            ("runtime/a.S", '"wire/kinds.h"'),
        ]:
            self.assertEqual(check(path, include).status, 0, (path, include))

    def test_planted_violations_are_named(self):
        for path, include in [
            ("model/a.c", '"formats/a.h"'),
            ("model/a.h", '"platform/a.h"'),
            ("base/a.c", "<cli/cli.h>"),
            ("bench/hpl/a.c", '"../../cli/cli.h"'),
            ("runtime/a.c", '"base/array.h"'),
            ("cli/a.c", '"runtime/a.h"'),
        ]:
            result = check(path, include)
            self.assertEqual(result.status, 1, (path, include))
            self.assertIn(f"{path}:2:", result.stderr)

    def test_a_new_folder_needs_a_layer(self):
        self.assertIn("has no layer", check("extras/a.c", '"base/array.h"').stderr)
