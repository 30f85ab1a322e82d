"""Shows that the checks in tools/lint can fail, and that their cache forgets what it must."""

import itertools
import tempfile
import unittest
from pathlib import Path

from lint import includes
from lint.batches import make_batches
from lint.sources import Sources
from lint.tidy import Tidy

CONFIG = (Path(__file__).parents[3] / ".clang-tidy").read_text()


class TreeTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, files: dict[str, str]) -> Sources:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text + "\n")
        return Sources(self.root)


class IncludesTest(TreeTest):
    def findings(self, files: dict[str, str]) -> str:
        """Those for the first file."""
        return "\n".join(includes.findings(self.write(files), next(iter(files))))

    def test_accepts_the_same_and_earlier_layers(self) -> None:
        text = '#include "executor/a.h"\n#include "proto/program.pb.h"\n#include <glog/logging.h>'
        self.assertEqual(self.findings({"executor/a.cc": text}), "")

    def test_refuses_a_later_layer(self) -> None:
        found = self.findings({"kernels/a.cc": '\n#include "framework/b.h"'})
        self.assertIn("kernels/a.cc:2: framework/b.h", found)

    def test_refuses_a_relative_path(self) -> None:
        files = {"kernels/a.cc": '#include "../framework/b.h"', "framework/b.h": ""}
        self.assertIn("from the top of the tree", self.findings(files))

    def test_keeps_gflags_in_tools(self) -> None:
        text = "#include <gflags/gflags.h>"
        self.assertEqual(self.findings({"tools/a.cc": text}), "")
        self.assertEqual(self.findings({"benchmarks/a.cc": text}), "")
        self.assertIn("only tools/", self.findings({"jobs/a.cc": text}))

    def test_refuses_each_step_against_the_order(self) -> None:
        order = [
            "kernels",
            "framework",
            "operators",
            "data",
            "executor",
            "jobs",
            "hedgerow",
            "tools",
            "benchmarks",
        ]
        for low, high in itertools.pairwise(order):
            self.assertIn(
                "only to the left", self.findings({f"{low}/a.cc": f'#include "{high}/b.h"'})
            )
            self.assertEqual(self.findings({f"{high}/c.cc": f'#include "{low}/b.h"'}), "")

    def test_a_front_end_includes_nothing_behind_the_jobs(self) -> None:
        for tool in ("cli", "serve/http", "python"):
            file = f"tools/{tool}/a.cc"
            for layer in ("executor", "data", "operators"):
                self.assertIn(
                    f"{file}:1: {layer}/b.h", self.findings({file: f'#include "{layer}/b.h"'})
                )
            self.assertEqual(
                self.findings({file: '#include "jobs/b.h"', "jobs/b.h": '#include "data/c.h"'}), ""
            )

    def test_shows_a_cycle_from_any_one_of_its_files(self) -> None:
        files = {
            "data/a/one.cc": '#include "data/b/two.h"',
            "data/b/two.h": "",
            "data/b/two.cc": '\n#include "data/c/three.h"',
            "data/c/three.h": '#include "data/a/four.h"',
            "data/a/four.h": "",
        }
        sources = self.write(files)
        expected = (
            "folders include each other: data/a -> data/b -> data/c -> data/a\n"
            "  data/a/one.cc:1: data/b/two.h\n"
            "  data/b/two.cc:2: data/c/three.h\n"
            "  data/c/three.h:1: data/a/four.h"
        )
        for file, text in files.items():
            self.assertEqual(list(includes.findings(sources, file)), [expected] if text else [])

    def test_a_parent_is_a_folder_like_any_other(self) -> None:
        files = {"data/a.h": '#include "data/sub/b.h"', "data/sub/b.h": "", "data/c.h": ""}
        self.assertEqual(self.findings(files), "")
        files["data/sub/b.h"] = '#include "data/c.h"'
        self.assertIn("data -> data/sub -> data", self.findings(files))

    def test_two_ways_to_one_folder_are_no_cycle(self) -> None:
        files = {
            "data/a/a.h": '#include "data/b/b.h"\n#include "data/c/c.h"',
            "data/b/b.h": '#include "data/c/c.h"',
            "data/c/c.h": "",
        }
        self.assertEqual(self.findings(files), "")

    def test_the_library_prints_nothing(self) -> None:
        for text in ("std::cout << 1;", 'std::printf("a");', 'std::fprintf(stderr, "a");'):
            self.assertIn("leaves printing", self.findings({"jobs/a.cc": text}))
            self.assertEqual(self.findings({"tools/a.cc": text}), "")
        text = 'std::snprintf(out, size, "stdout");  // Not for stderr.'
        self.assertEqual(self.findings({"jobs/a.cc": text}), "")

    def test_follows_the_headers_of_an_operator(self) -> None:
        for heavy in ("<glog/logging.h>", '"proto/program.pb.h"', "<oneapi/tbb.h>"):
            files = {
                "operators/a.cc": '#include "framework/b.h"',
                "framework/b.h": '#include "framework/c.h"',
                "framework/c.h": f"#include {heavy}",
            }
            self.assertIn("framework/c.h:1", self.findings(files))


class TidyTest(TreeTest):
    def tidy(self, files: dict[str, str]) -> Tidy:
        sources = self.write({".clang-tidy": CONFIG, **files})
        return Tidy(sources, [f"-I{self.root}", "-std=c++23", "-Wall"], self.root / "cache")

    def test_batches_keep_equal_names_apart(self) -> None:
        files = {"a/a.cc": "int F();", "a/b.cc": "struct F {};", "a/c.cc": "constexpr int kC = 1;"}
        self.assertEqual(make_batches(self.write(files), files), [["a/a.cc", "a/c.cc"], ["a/b.cc"]])

    def test_batches_keep_apart_the_users_of_headers_that_clash(self) -> None:
        headers = {"a/x.h": "struct Row {};", "a/y.h": "using Row = int;"}
        files = {f"a/{i}.cc": f'#include "a/{name}.h"' for i, name in enumerate("xyx")}
        batches = make_batches(self.write(headers | files), files)
        self.assertEqual(batches, [["a/0.cc", "a/2.cc"], ["a/1.cc"]])

    def test_reports_checks_and_warnings_in_any_file_of_a_unit(self) -> None:
        tidy = self.tidy({"a.cc": "", "b.cc": "int* F() { int unused; return 0; }"})
        found = tidy.check(["a.cc", "b.cc"])
        self.assertIn("modernize-use-nullptr", found)
        self.assertIn("clang-diagnostic-unused-variable", found)
        self.assertFalse(tidy.has_passed("b.cc"))

    def test_sources_that_clash_pass_alone(self) -> None:
        files = dict.fromkeys(["a.cc", "b.cc"], "namespace { struct Local {}; }")
        tidy = self.tidy(files)
        self.assertEqual(tidy.check(list(files)), "")
        self.assertTrue(all(map(tidy.has_passed, files)))

    def test_a_pass_lasts_until_a_header_changes(self) -> None:
        self.assertEqual(self.tidy({"a.cc": '#include "a.h"', "a.h": ""}).check(["a.cc"]), "")
        self.assertTrue(self.tidy({}).has_passed("a.cc"))
        self.assertFalse(self.tidy({"a.h": "int F();"}).has_passed("a.cc"))
