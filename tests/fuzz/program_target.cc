// Programs, as text or binary. Each later part is a --set.
#include "executor/passes/compile.h"
#include "executor/program/program_io.h"
#include "executor/program/program_proto.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/fuzz/small_model.h"
#include "tests/fuzz/table_samples.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/paths.h"

namespace hedgerow::testing {
namespace {

std::vector<std::string> ProgramSeeds() {
  std::vector<std::string> texts = SmallPrograms();
  FileSystem& disk = LocalFileSystem();
  for (const std::string& name : disk.List(SourcePath("models"))) {
    if (name.ends_with(".pbtxt")) texts.push_back(FileBytes(disk, SourcePath("models/" + name)));
  }
  texts.push_back(StrCat(R"(data { label: "y" weight: "w" dense: "x" sparse: "ids" values: "v"
  group { name: "when" sparse: "days" } schema {)",
                         kRichSchema, R"( } }
op { type: "reduce_mean" input: "x" output: "mean" }
predict { output: "mean" })"));
  std::vector<std::string> seeds;
  for (const std::string& text : texts) {
    // Without its comments, in which a mutation would be wasted.
    const Program program = ParseProgram(text, "seed");
    seeds.push_back(FuzzInput::Pack(0, {PrintProgram(program)}));
    seeds.push_back(FuzzInput::Pack(1, {ToProto(program).SerializeAsString()}));
  }
  seeds.push_back(FuzzInput::Pack(
      0, {"\xef\xbb\xbf# note\r" + texts.front(), "name='a b'", "w.shape=[02]",
          "t.table.shards=", "w.param.hook.0.sparsity_ratio=0.25", "rows.padding_idx=0",
          "y.input=rows, w", "train.optimizer={ type: \"ftrl\" learning_rate: 1 }"}));
  return seeds;
}

void CheckPrinting(const Program& program) {
  const std::string text = PrintProgram(program);
  PromiseToAccept("a printed program", [&] {
    Promise(PrintProgram(ParseProgram(text, "printed")) == text, "a program reads back");
  });
}

void RunProgramFile(FuzzInput& input) {
  const std::string path = input.Choose(2) == 0 ? "program.pbtxt" : "program.pb";
  MemoryFileSystem files;
  PutFile(files, path, input.part(0));
  const Program program =
      ReadProgram(files, path, {input.parts().begin() + 1, input.parts().end()});
  CompileOptions options{.scoring = input.Choose(2) == 1};
  if (program.predict) options.fetches = {program.predict->output};
  const size_t use = input.Choose(4);
  if (use == 1) return CheckPrinting(program);
  if (use == 2) return CheckPrinting(ExpandProgram(program));
  if (use == 3 && program.data && program.data->schema)
    options.data = MetaOf(*program.data->schema);
  SmallModel(Compile(program, options).graph);
}

[[maybe_unused]] const bool kProgramAdded =
    AddFuzzTarget({"program", ProgramSeeds, RunProgramFile});

}  // namespace
}  // namespace hedgerow::testing
