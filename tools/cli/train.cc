#include <cmath>

#include "executor/program/program_proto.h"
#include "executor/scorer.h"
#include "executor/trainer.h"
#include "framework/checkpoint/model_writer.h"
#include "framework/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/progress.h"
#include "tools/cli/report.h"
#include "tools/cli/setup.h"

namespace hedgerow::cli {
namespace {

struct Evaluation {
  Scorer scorer;
  DataSource data;
};

bool ReadsStandardInput(const DataSource& source) {
  return std::ranges::count(source.files, kStandardInputPath, &DataFile::path) > 0;
}

// Made before training, so that a mistake in it costs no work.
std::optional<Evaluation> PrepareEvaluation(const Program& program, const DataSource& training) {
  if (FLAGS_eval.empty()) return std::nullopt;
  // With the batches of `eval`, and so with its bits.
  Evaluation evaluation{Scorer(program, training.schema, CompileFlags()),
                        OpenData("--eval", FLAGS_eval, training.schema, DataSource().batch_size)};
  evaluation.scorer.RequireEvaluable();
  WithContext("--eval", [&] { CheckFirstBatch(evaluation.data); });
  Require(!ReadsStandardInput(training) || !ReadsStandardInput(evaluation.data),
          "--train and --eval cannot both read standard input");
  return evaluation;
}

struct Training {
  TrainProgress progress;
  double seconds = 0;

  double rate() const { return static_cast<double>(progress.examples) / seconds; }
};

Training TrainWithDisplay(const Trainer& trainer, Model& model, const DataSource& data) {
  ProgressDisplay display(FLAGS_epochs);
  const TrainProgress progress = trainer.Train(
      model, data, FLAGS_epochs, [&](const TrainProgress& now) { display.Update(now); });
  return {progress, display.Seconds()};
}

std::string TrainText(const Training& training, const Model& model) {
  const std::optional<double>& loss = training.progress.loss;
  return StrCat("Trained on ", Grouped(training.progress.examples), " examples in ",
                Fixed(training.seconds, 2), " s (", Grouped(std::llround(training.rate())),
                " a second): ", loss ? StrCat("loss ", Fixed(*loss, 5), ", ") : "",
                Grouped(model.keys()), " keys\n");
}

std::string TrainJson(const Training& training, const Model& model,
                      const std::optional<BinaryReport>& report) {
  const std::optional<double>& loss = training.progress.loss;
  return StrCat(R"({"examples": )", training.progress.examples, R"(, "examples_per_second": )",
                Fixed(training.rate(), 1), R"(, "loss": )", loss ? StrCat(*loss) : "null",
                R"(, "keys": )", model.keys(), R"(, "seed": )", model.run().seed, R"(, "eval": )",
                report ? EvalJson(*report) : "null", "}\n");
}

void Train(const Operands& operands) {
  const std::string& program_path = operands[0];
  const Program program = ReadProgramFile(program_path);
  const std::optional<SavedModel> saved = OpenModel(FLAGS_resume);
  const proto::DataSchema schema = ChooseSchema(saved ? &*saved : nullptr);
  const Trainer trainer(program, schema, CompileFlags());
  const DataSource data = OpenData("--train", FLAGS_train, schema, FLAGS_batch_size);
  const std::optional<Evaluation> evaluation = PrepareEvaluation(program, data);
  std::optional<ModelWriter> writer;
  if (!FLAGS_out.empty()) writer.emplace(LocalFileSystem(), FLAGS_out);
  const std::unique_ptr<Model> model = StartModel(trainer.plan(), saved);

  const Training training = TrainWithDisplay(trainer, *model, data);
  // First, so that neither a closed pipe nor a broken line of --eval can cost the model.
  if (writer) {
    proto::Manifest manifest;
    *manifest.mutable_program() = ToProto(program);
    *manifest.mutable_schema() = schema;
    writer->Save(std::move(manifest), model->run(), model->scope());
  }
  if (!FLAGS_json) Print(TrainText(training, *model));
  Flush();
  if (writer) Note("Saved the model in " + Printable(FLAGS_out));

  std::optional<BinaryReport> report;
  if (evaluation) report = evaluation->scorer.Evaluate(*model, evaluation->data);
  if (FLAGS_json) {
    Print(TrainJson(training, *model, report));
  } else if (report) {
    Print(EvalText(*report));
  }
}

HEDGEROW_COMMAND(
    Group::kComputing, "train", {"PROGRAM"}, "Train a program's model on data files.",
    "train models/fm.pbtxt --train=train.tsv --eval=test.tsv --out=fm.model", {"train"},
    Computing({"eval", "out", "resume", "epochs", "batch_size", "seed", "format", "json"}), &Train);

}  // namespace
}  // namespace hedgerow::cli
