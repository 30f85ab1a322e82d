#include "jobs/commands.h"

#include "data/formats/helper_process.h"
#include "data/formats/parquet_wire.h"
#include "executor/program/shipped_models.h"
#include "framework/cluster/launch.h"
#include "framework/gpu/backend.h"
#include "jobs/interface/jobs.h"
#include "jobs/model_jobs.h"
#include "kernels/cpu/processor.h"

namespace hedgerow::jobs {
namespace {

template <typename Options>
Options& Declared(Call& call) {
  auto& options = call.Own<Options>();
  Declare(call.options, options, call.run);
  return options;
}

// For a job that takes one operand.
template <typename Options, Report (*kJob)(const std::string&, const Options&, const RunOptions&)>
void Bind(Call& call) {
  call.job = [&call, &options = Declared<Options>(call)] {
    return kJob(call.operands.empty() ? "" : call.operands[0], options, call.run);
  };
}

template <bool kIsDaily>
void BindTraining(Call& call) {
  auto& model = call.Own<ModelState>();
  auto& options = call.Own<TrainOptions>();
  DeclareData(call.options, "train", call.data);
  DeclareTrain(call.options, options, call.run, kIsDaily);
  Declare(call.options, model.options, kIsDaily);
  DeclareOverrides(call.options, model.choice.set);
  call.job = [&] {
    model.choice.name = call.operands[0];
    (kIsDaily ? Daily : Train)(model, call.data.value(), options, call.run);
    return Report();
  };
}

template <typename Options, auto kJob>
void BindScoring(Call& call) {
  DeclareData(call.options, "data", call.data);
  auto& options = Declared<Options>(call);
  auto& overrides = call.Own<Overrides>();
  DeclareOverrides(call.options, overrides);
  call.job = [&] {
    kJob(ModelState::Open(call.operands[0], overrides, /*may_train=*/false), call.data.value(),
         options, call.run);
    return Report();
  };
}

void BindSchema(Call& call) {
  call.job = [&call, &schema = Declared<Schema>(call)] {
    return DescribeSchema(call.data ? *call.data : call.options.FilesAt(call.operands), schema,
                          call.run);
  };
}

void BindSynth(Call& call) {
  call.job = [&call, &options = Declared<SynthOptions>(call)] { return Synth(options, call.run); };
}

void BindApply(Call& call) {
  call.job = [&call, &options = Declared<ApplyOptions>(call)] {
    const Names& paths = call.operands;
    return Apply(paths[0], {paths.begin() + 1, paths.end()}, options, call.run);
  };
}

void BindDiff(Call& call) {
  Declared<NoOptions>(call);
  call.job = [&] { return Diff(call.operands[0], call.operands[1], call.run); };
}

void BindImportLegacy(Call& call) {
  call.job = [&call, &options = Declared<ImportLegacyOptions>(call)] {
    return ImportLegacy(call.operands[0], call.operands[1], options, call.run);
  };
}

void BindVerify(Call& call) {
  Declared<NoOptions>(call);
  call.job = [&] { return Verify(call.operands[0], call.run); };
}

std::string StateOfModule(FunctionRef<void()> load) {
  try {
    load();
    return "yes";
  } catch (const InputError& error) {
    return StrCat("no (", error.what(), ")");
  }
}

}  // namespace

const std::vector<Command>& Commands() {
  using enum Command::Group;
  constexpr bool kJson = true;
  constexpr bool kText = false;
  // clang-format off
  static const std::vector<Command> kCommands = {
      {kComputing, "daily", {"PROGRAM"},
       "Train a model on the rows of its logs that it has not seen, day by day. Safe to repeat.",
       "daily ctr_dnn --train=logs --out=model --export=serving --deltas=6",
       {"train", "out"}, kJson, &BindTraining<true>},
      {kComputing, "eval", {"MODEL"}, "Measure a model's AUC, log loss and other metrics.",
       "eval fm.model --data=test.tsv", {"data"}, kJson, &BindScoring<EvalOptions, &Evaluate>},
      {kComputing, "explain", {"MODEL"}, "Measure how much each column matters to a model.",
       "explain auto.model --data=test.csv", {"data"}, kJson, &BindScoring<ExplainOptions, &Explain>},
      {kComputing, "predict", {"MODEL"}, "Print a model's prediction for each example, in order.",
       "predict fm.model --data=test.tsv",
       {"data"}, kText, &BindScoring<PredictTextOptions, &PredictAsText>},
      {kComputing, "run", {"PROGRAM"},
       "Run a program on variables fed as JSON, and print chosen variables.",
       "run toy.pbtxt --feed=steps.jsonl --fetch=loss,w", {}, kText, &Bind<FeedOptions, &Run>},
      {kComputing, "schema", {"FILES|MODEL"},
       "Print a guess at the columns of data files, to edit; or a model's schema.",
       "schema clicks.csv > clicks.schema", {}, kText, &BindSchema},
      {kComputing, "synth", {}, "Write a Criteo-shaped click log with a planted signal.",
       "synth --rows=1000000 --out=train.tsv", {}, kText, &BindSynth},
      {kComputing, "train", {"PROGRAM"}, "Train a program's model on data files.",
       "train auto --train=table.csv --label=churn --out=auto.model",
       {"train"}, kJson, &BindTraining<false>},

      {kPrograms, "check", {"PROGRAM"}, "Check a program without running it.",
       "check models/fm.pbtxt --expand", {}, kText, &Bind<CheckOptions, &Check>},
      {kPrograms, "graph", {"PROGRAM"}, "Print a program as a Graphviz graph.",
       "graph models/fm.pbtxt | dot -Tsvg > fm.svg", {}, kText, &Bind<GraphOptions, &DrawGraph>},
      {kPrograms, "ops", {"[NAME]"},
       "List the operators, optimizers, initializers and hooks, or describe one.",
       "ops sequence_pool", {}, kText, &Bind<OpsOptions, &DescribeOps>},

      {kModels, "apply", {"MODEL", "DELTA..."},
       "Add deltas or full saves to a model, in order: all of them or none.",
       "apply copy.model fm.model/hedgerow-000002", {}, kText, &BindApply},
      {kModels, "diff", {"A", "B"}, "Compare the contents of two saved models.",
       "diff monday.model tuesday.model", {}, kJson, &BindDiff},
      {kModels, "erase", {"MODEL"},
       "Remove chosen keys from every state that a model's folder keeps.",
       "erase fm.model --text=C1:68fd1e64", {}, kJson, &Bind<EraseOptions, &Erase>},
      {kModels, "export", {"MODEL"}, "Write what serving needs of a model, in full or as a delta.",
       "export model --out=serving --deltas=6", {"out"}, kJson, &Bind<ExportOptions, &Export>},
      {kModels, "export_legacy", {"MODEL"},
       "Write a model's parameters as legacy Paddle parameter files.",
       "export_legacy net.model --out=pass-00010",
       {"out"}, kText, &Bind<ExportLegacyOptions, &ExportLegacy>},
      {kModels, "export_rows", {"MODEL"},
       "Write the keys and weights of a table as text or as .npy.",
       "export_rows fm.model --out=rows.npy",
       {"out"}, kText, &Bind<ExportRowsOptions, &ExportRows>},
      {kModels, "import_legacy", {"MODEL|PROGRAM", "PATH"},
       "Load legacy Paddle parameter files into a model, or make one from a program.",
       "import_legacy net.pbtxt pass-00009 --out=net.model", {}, kJson, &BindImportLegacy},
      {kModels, "import_rows", {"MODEL"},
       "Add or replace the rows of a table, from text or from .npy.",
       "import_rows fm.model --from=rows.npy",
       {"from"}, kJson, &Bind<ImportRowsOptions, &ImportRows>},
      {kModels, "inspect", {"MODEL"},
       "Show a saved model's tables and parameters, or the row of one key.",
       "inspect fm.model --text=C1:68fd1e64", {}, kJson, &Bind<InspectOptions, &Inspect>},
      {kModels, "merge", {"MODEL"},
       "Fold a model's deltas into one full save, to which later deltas still apply.",
       "merge fm.model", {}, kText, &Bind<MergeOptions, &Merge>},
      {kModels, "prune", {"MODEL"},
       "Remove a model's smallest weights or rows, or measure what that would cost.",
       "prune deepfm.model --ratio=0.9 --out=pruned.model",
       {}, kJson, &Bind<PruneOptions, &Prune>},
      {kModels, "rollback", {"MODEL"},
       "Go back one save, or to a kept generation, and remove the later ones.",
       "rollback fm.model --to=3", {}, kText, &Bind<RollbackOptions, &Rollback>},
      {kModels, "shrink", {"MODEL"}, "Remove the keys that have long gone unseen.",
       "shrink fm.model --days=30", {}, kJson, &Bind<ShrinkOptions, &Shrink>},
      {kModels, "verify", {"MODEL"},
       "Check every byte and record of each generation that a model keeps.",
       "verify fm.model", {}, kJson, &BindVerify},
  };
  // clang-format on
  return kCommands;
}

Names ShippedPrograms() { return ShippedModels(); }

std::string DescribeBuild() {
  return StrCat("Instruction set: ", cpu::InstructionSet(),
                "\nCUDA module: ", StateOfModule([] { LoadGpuBackend(); }),
                "\nMPI module: ", StateOfModule([] { LoadMpiModule(); }),
                "\nParquet helper: ", FindHelper(parquet_wire::kProgram) ? "yes" : "no", "\n");
}

}  // namespace hedgerow::jobs
