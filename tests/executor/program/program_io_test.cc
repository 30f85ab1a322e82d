#include "executor/program/program_io.h"

#include "executor/program/program_proto.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"
#include "tests/support/toy_program.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

auto Parsing(std::string text) {
  return [text = std::move(text)] { ParseProgram(text, "p.pbtxt"); };
}

std::string Canonical(std::string_view text) { return PrintProgram(ParseProgram(text, "p.pbtxt")); }

std::string WithLineEnds(std::string_view text, std::string_view end) {
  return Join(Split(text, '\n'), end);
}

TEST(ProgramIo, KeepsTheLineOfEachPart) {
  const Program program = ParseProgram(kToyProgram, "toy.pbtxt");
  EXPECT_EQ(program.vars[1].location, "toy.pbtxt:4");
  EXPECT_EQ(program.ops[2].location, "toy.pbtxt:20");
  EXPECT_EQ(program.vars[2].param.value_or(ParamDesc()).hooks.at(0).location, "toy.pbtxt:14");
}

TEST(ProgramIo, KeepsTheLinesOfElementsInOneList) {
  const Program program = ParseProgram("op: [\n{ type: 'a' },\n{ type: 'b' }]", "p");
  EXPECT_EQ(program.ops[0].location, "p:2");
  EXPECT_EQ(program.ops[1].location, "p:3");
}

TEST(ProgramIo, PrintsWhatItReadsBack) {
  const std::string printed = Canonical(kToyProgram);
  EXPECT_THAT(printed, HasSubstr(R"(hook { type: "pruning" sparsity_ratio: 0.5 })"));
  EXPECT_EQ(Canonical(printed), printed);
}

TEST(ProgramIo, KeepsEveryKindOfAttribute) {
  const std::string text =
      R"(op { type: "t" attr { name: "a" i: -9223372036854775808 } attr { name: "b" f: 0.1 } )"
      R"(attr { name: "c" s: "x\"y" } attr { name: "d" b: false } attr { name: "e" ints: [1, 2] } )"
      R"(attr { name: "f" floats: [0.5] } attr { name: "g" strings: "s" } })"
      "\n";
  EXPECT_EQ(Canonical(text), text);
}

TEST(ProgramIo, BinaryEqualsText) {
  const TempFolder folder;
  const std::string bytes = ToProto(ParseProgram(kToyProgram, "toy")).SerializeAsString();
  const Program program = ReadProgram(LocalFileSystem(), folder.Write("toy.pb", bytes));
  EXPECT_EQ(PrintProgram(program), Canonical(kToyProgram));
  EXPECT_THAT(program.ops[1].location, HasSubstr("toy.pb (op 2)"));

  const auto reading = [&](const char* name, const std::string& contents) {
    return [path = folder.Write(name, contents)] { ReadProgram(LocalFileSystem(), path); };
  };
  EXPECT_THAT(reading("text.pb", kToyProgram), Refuses("text.pb", "not a"));
  EXPECT_THAT(reading("cut.pb", bytes.substr(0, bytes.size() - 3)), Refuses("cut.pb"));
  EXPECT_THAT(reading("newer.pb", bytes + "\xf8\x07\x01"), Refuses("does not know"));
  EXPECT_THAT(reading("binary.pbtxt", bytes), Refuses("must end in .pb"));
}

TEST(ProgramIo, ReadsFilesAsEditorsSaveThem) {
  const std::string text = StrCat("# Köln\n", kToyProgram);
  const std::string clean = Canonical(text);
  EXPECT_EQ(Canonical("\xef\xbb\xbf" + text), clean);
  EXPECT_EQ(Canonical(WithLineEnds(text, "\r\n")), clean);
  EXPECT_EQ(Canonical(WithLineEnds(text, "\r")), clean);
  EXPECT_THAT(Parsing(std::string("\xff\xfen\0", 4)), Refuses("UTF-16"));
  EXPECT_THAT(Parsing("name: “toy”"), Refuses("p.pbtxt:1", "curly quote"));
}

TEST(ProgramIo, NamesTheNearestField) {
  EXPECT_THAT(Parsing("\nop { inptu: \"x\" }"), Refuses("p.pbtxt:2", "'inptu'", "mean 'input'"));
  EXPECT_THAT(Parsing("var { dtype: INT46 }"), Refuses("'INT46'", "'INT64'"));
  EXPECT_THAT(Parsing("var { shape: \"two\" }"), Refuses("p.pbtxt:1", "two"));
  EXPECT_THAT(Parsing("op {\n"), Refuses("p.pbtxt:2"));
}

TEST(ProgramIo, RefusesValuesThatNoProgramMayHold) {
  EXPECT_THAT(Parsing(R"(var { name: "v" shape: [4294967296, 4294967296] })"),
              Refuses("p.pbtxt:1", "'v'", "too large"));
  EXPECT_THAT(Parsing(R"(var { name: "v" shape: [-2] })"), Refuses("-2"));
  EXPECT_THAT(Parsing(R"(var { name: "v" lod_level: 5 })"), Refuses("lod_level is 5"));
  EXPECT_THAT(Parsing(R"(var { name: "v" table { shards: 0 } })"), Refuses("shards is 0"));
  EXPECT_THAT(Parsing(R"(var { name: "v" table { entry { count_filter: -1 } } })"), Refuses("-1"));
  EXPECT_THAT(Parsing("var { }"), Refuses("no name"));
  EXPECT_THAT(Parsing("op { }"), Refuses("no type"));
  EXPECT_THAT(Parsing(R"(op { type: "t" attr { name: "a" i: 1 f: 1 } })"), Refuses("two values"));
  EXPECT_THAT(Parsing(R"(train { loss: "l" optimizer { l2: 1 attr { name: "l2" f: 1 } } })"),
              Refuses("'l2' is given twice"));
}

TEST(ProgramIo, RefusesInputPastItsLimits) {
  EXPECT_THAT(Parsing(std::string(limits::kProgramBytes + 1, ' ')), Refuses("limit"));
  EXPECT_THAT(Parsing(StrCat("name: \"", std::string(257, 'n'), "\"")), Refuses("limit of 256"));
  const std::vector<std::string> ops(limits::kOperators + 1, "op {}");
  EXPECT_THAT(Parsing(Join(ops, "")), Refuses("10001 operators"));
  std::string attrs;
  for (int i = 0; i <= limits::kAttributes; ++i) attrs += StrCat("attr { name: 'a", i, "' }");
  EXPECT_THAT(Parsing("op { type: 't' " + attrs + "}"), Refuses("limit of 256"));
  const std::vector<std::string> nested(100000, "op {");
  EXPECT_THAT(Parsing(Join(nested, "")), Refuses("p.pbtxt:1"));
}

std::string Overridden(const std::vector<std::string>& overrides) {
  const std::string text = StrCat(kToyProgram, R"(
      var { name: "fc1.w" param {} }
      op { name: "fc1" type: "fc" input: "bags" output: "h" attr { name: "size" i: 4 } })");
  return PrintProgram(ParseProgram(text, "p.pbtxt", overrides));
}

TEST(Overrides, SetFieldsByPath) {
  EXPECT_THAT(Overridden({"train.optimizer.learning_rate=0.25"}),
              HasSubstr(R"(train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.25 } })"));
  EXPECT_THAT(Overridden({"name=a b"}), HasSubstr(R"(name: "a b")"));
  EXPECT_THAT(Overridden({"emb.shape=[-1, 8]"}), HasSubstr("shape: [-1, 8]"));
  EXPECT_THAT(Overridden({"emb.shape=-1,9"}), HasSubstr("shape: [-1, 9]"));
  EXPECT_THAT(Overridden({"emb.table.entry.count_filter=3"}), HasSubstr("count_filter: 3"));
  EXPECT_THAT(Overridden({"w.param.hook.sparsity_ratio=0.75"}), HasSubstr("sparsity_ratio: 0.75"));
  EXPECT_THAT(Overridden({"w.param.hook.1.type=other"}),
              HasSubstr(R"(0.5 } hook { type: "other")"));
  EXPECT_THAT(Overridden({"fc1.w.param.initializer.type=he_normal"}), HasSubstr("he_normal"));
  EXPECT_THAT(Overridden({R"(w.param.optimizer={ type: "adam" })"}), Not(HasSubstr("momentum")));
  EXPECT_THAT(Overridden({"w.param.optimizer.momentum="}), Not(HasSubstr("momentum")));
}

TEST(Overrides, SetAttributesWithTheirDeclaredType) {
  const std::string text = Overridden({"fc1.size=7", "fc1.size=200", "fc1.bias=false"});
  EXPECT_THAT(text,
              HasSubstr(R"("h" attr { name: "size" i: 200 } attr { name: "bias" b: false } })"));
  EXPECT_THAT(Overridden({"fc1.size=010"}), HasSubstr("i: 10 }"));
  EXPECT_THAT(Overridden({"fc1.b.param.hook.type=pruning"}),
              HasSubstr(R"(var { name: "fc1.b" param { hook {)"));
  EXPECT_THAT(Overridden({"bags.pool=max"}), HasSubstr(R"(name: "pool" s: "max")"));
  EXPECT_THAT(Overridden({"rows.padding_idx="}), Not(HasSubstr("padding_idx")));
}

TEST(Overrides, RefuseMistakes) {
  const auto setting = [](const char* assignment) { return [=] { Overridden({assignment}); }; };
  EXPECT_THAT(setting("fc2.size=1"), Refuses("--set='fc2.size=1'", "mean 'fc1'"));
  EXPECT_THAT(setting("fc1.sise=1"), Refuses("mean 'size'"));
  EXPECT_THAT(setting("fc1.size=big"), Refuses("big"));
  EXPECT_THAT(setting("train.optimiser.l2=1"), Refuses("mean 'optimizer'"));
  EXPECT_THAT(setting("train.optimizer.learning_rat=1"), Refuses("mean 'learning_rate'"));
  EXPECT_THAT(setting("train.loss.x=1"), Refuses("has no fields"));
  EXPECT_THAT(setting("w.param.hook.5.type=x"), Refuses("only 1"));
  EXPECT_THAT(setting("w.param.hook.99999999999.type=x"), Refuses("only 1"));
  EXPECT_THAT(setting("fc1.size"), Refuses("PATH=VALUE"));
}

}  // namespace
}  // namespace hedgerow::testing
