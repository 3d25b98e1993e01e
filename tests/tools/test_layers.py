"""The check of src/'s shape catches what it is there for."""

import sys

from support import ROOT, TestCase, execute, new_folder


def check(files):
    root = new_folder()
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text + "\n")
    return execute([sys.executable, ROOT / "tools" / "check_layers.py", root])


def function(name, callee):
    return f"void {name}(int a,\n       int b)\n{{\n    {callee}(a, b);\n}}"


class Layers(TestCase):
    def assert_passes(self, files):
        result = check(files)
        self.assertEqual(result.status, 0, result.stderr)

    def assert_fails(self, files, words):
        result = check(files)
        self.assertEqual(result.status, 1, files)
        self.assertIn(words, result.stderr)

    def test_own_and_lower_features_pass(self):
        for path, include in [
            ("profile/a.c", '"profile/advice/rules.h"'),
            ("profile/a.c", '"base/array.h"'),
            ("predict/a.c", '"profile/profile.h"'),
            ("cli/a.c", '"predict/view/report.h"'),
            ("runtime/a.S", '"wire/kinds.h"'),
        ]:
            self.assert_passes({path: f"#include {include}"})

    def test_higher_and_neighbouring_features_are_refused(self):
        for path, include in [
            ("machine/a.c", '"profile/profile.h"'),
            ("predict/a.h", '"compare/compare.h"'),
            ("base/a.c", "<cli/cli.h>"),
            ("bench/hpl/a.c", '"../../cli/cli.h"'),
            ("runtime/a.c", '"base/array.h"'),
            ("cli/a.c", '"runtime/a.h"'),
        ]:
            feature = path.split("/")[0]
            self.assert_fails({path: f"\n#include {include}"}, f"{path}:2: {feature}/ may not")

    def test_a_new_folder_needs_a_row(self):
        self.assert_fails({"extras/a.c": ""}, "has no row")

    def test_private_headers(self):
        self.assert_fails({"cli/a.c": '#include "predict/parts.h"'}, "is private to predict/")

    def test_analysis_is_pure(self):
        for text in [
            '#include "output/html.h"',
            '#include "platform/rank.h"',
            '#include "base/files/cells.h"',
            '#include "scale/view/words.h"',
            "void a(FILE *out);",
            'int a = printf("a");',
        ]:
            self.assert_fails({"scale/a.c": "/* two\n * lines */\n" + text}, "a.c:3: analysis may")
            self.assert_passes({"scale/view/a.c": text, "scale/run/a.c": text})
        self.assert_passes({"scale/a.c": 'int a = snprintf(b, 9, "FILE"); /* not stderr */'})

    def test_circles(self):
        headers = {"map/a.h": '#include "map/b.h"', "map/b.h": '#include "map/a.h"'}
        self.assert_fails(headers, "a circle of includes")
        one_way = {"map/a.c": function("hr_a", "hr_b"), "map/b.c": function("hr_b", "hr_b")}
        self.assert_passes(one_way)
        self.assert_fails({**one_way, "map/b.c": function("hr_b", "hr_a")}, "a circle of calls")

    def test_a_type_has_one_definition(self):
        first = {"map/a.h": "typedef struct hr_a {\n    int a;\n} hr_a;"}
        for text in [
            "typedef struct {\n    int a;\n} hr_a;",
            "typedef enum { A, B } hr_a;",
            "typedef HR_ARRAY(int) hr_a;",
            "typedef void hr_a(int a);",
            "typedef void (*hr_a)(int a);",
            "struct hr_a {\n    int a;\n};",
        ]:
            self.assert_fails({**first, "tune/a.h": text}, "hr_a is also defined in tune/a.h")
        self.assert_passes({**first, "tune/a.h": "typedef struct hr_a hr_a;"})

    def test_the_size_of_a_folder(self):
        files = {f"map/{number}.c": "" for number in range(40)}
        self.assert_passes({**files, "map/view/a.c": ""})
        self.assert_fails({**files, "map/a.c": ""}, "map: has 41 files")
