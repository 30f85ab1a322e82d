#include "executor/trainer.h"

#include "framework/error.h"

namespace hedgerow {

Trainer::Trainer(const Program& program, const proto::DataSchema& schema, CompileOptions options)
    : binding_(program.data.value_or(DataDesc())) {
  if (program.train) {
    loss_ = program.train->loss;
    options.fetches = {loss_};
  }
  options.data = MetaOf(schema);
  plan_ = Compile(program, options);
  Require(program.Trains(), program.file,
          ": the program has no `train` block and no optimizer operator");
  RequireFedByData(program, plan_);
  const OpDesc* loss = plan_.graph.Producer(loss_);
  loss_is_summed_ = loss != nullptr && loss->type == "log_loss" &&
                    loss->attrs.Get<std::string>("reduction") == "sum";
}

TrainProgress Trainer::Train(Model& model, const DataSource& source, int64_t epochs,
                             FunctionRef<void(const TrainProgress&)> report) const {
  for (const DataFile& file : source.files) {
    Require(epochs == 1 || file.size, Quoted{file.path},
            " is a stream, which can be read only once, but there are ", epochs, " epochs");
  }
  TrainProgress progress;
  while (progress.epoch < epochs) {
    const auto epochs_done = static_cast<double>(progress.epoch++);
    DataPass pass(plan_, model, binding_, source, false);
    const Variable* loss = loss_.empty() ? nullptr : &pass.Fetch(loss_);
    double total_loss = 0;
    double examples = 0;
    while (pass.Step()) {
      const auto batch = static_cast<double>(pass.batch().examples);
      progress.examples += pass.batch().examples;
      examples += batch;
      if (loss != nullptr) {
        total_loss += *loss->tensor().data() * (loss_is_summed_ ? 1 : batch);
        progress.loss = total_loss / examples;
      }
      if (const std::optional<double> fraction = pass.Fraction()) {
        progress.fraction = (epochs_done + *fraction) / static_cast<double>(epochs);
      }
      report(progress);
    }
  }
  return progress;
}

}  // namespace hedgerow
