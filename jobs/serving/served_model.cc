#include "jobs/serving/served_model.h"

#include "data/formats/format.h"
#include "data/schema/entries.h"
#include "framework/base/error.h"
#include "jobs/export/compaction.h"
#include "jobs/export/dense_rounding.h"
#include "jobs/metrics/prediction.h"
#include "jobs/setup/model_settings.h"

namespace hedgerow::serve {
namespace {

// The saved program without the settings that only training reads, as bytes to compare.
std::string ScoringPartOf(proto::ProgramDesc program) {
  program.clear_train();
  for (auto& var : *program.mutable_var()) {
    if (var.has_param()) var.mutable_param()->clear_optimizer();
  }
  return program.SerializeAsString();
}

const proto::DataSchema& RequiredSchema(const proto::Manifest& manifest, const std::string& path) {
  Require(manifest.has_schema(), path,
          ": the model has no schema to read rows by, as only `run` has fed it");
  return manifest.schema();
}

RequestReader ReaderFor(const Scorer& scorer, const Program& program, proto::DataSchema schema,
                        FileOptions options, const Attachments& side_tables) {
  options.joins = JoinsOf(schema, side_tables);
  scorer.IgnoreUnusedColumns(schema);
  const bool reads_label = program.data && scorer.plan().feeds.contains(program.data->label);
  return {std::move(schema), options, reads_label ? Purpose::kEvaluating : Purpose::kPredicting};
}

int64_t PixelsOf(const proto::DataSchema& schema) {
  if (FormatNamed(schema.format()).family != DataFormat::Family::kImages) return 0;
  const SchemaColumn* image = FindEntry(schema, "image");
  return image != nullptr ? image->width() : 0;
}

int64_t PredictionWidth(const Plan& plan, const PredictDesc& block) {
  const VarMeta& meta = plan.graph.Var(block.output).meta;
  Require(meta.dtype == DataType::kFp32 && meta.shape.rank() > 0, OutputContext(block),
          " must be FP32, with a row for each example");
  // Rows that belong to keys could reach another request's examples.
  for (int level = 0; level < meta.lod.depth(); ++level) {
    Require(meta.lod[level].fixed_length == 1, OutputContext(block),
            " must have one row for each example; pool its rows with `sequence_pool`");
  }
  int64_t width = 1;
  for (int axis = 1; axis < meta.shape.rank(); ++axis) {
    Require(meta.shape[axis] > 0, OutputContext(block), " has the shape ", meta.shape,
            ", but a server must know how many numbers an example gets");
    width *= meta.shape[axis];
  }
  return width;
}

}  // namespace

ServedModel::ServedModel(const proto::Manifest& manifest, const std::string& path,
                         const ModelOptions& options, Attachments side_tables)
    : program_(SavedProgram(manifest, path, options.assignments)),
      scoring_program_(ScoringPartOf(manifest.program())),
      scorer_(program_, RequiredSchema(manifest, path),
              {.disabled_passes = options.disabled_passes,
               .densities = DensitiesOf(manifest),
               .int8_parameters = Int8ParametersOf(manifest)}),
      side_tables_(std::move(side_tables)),
      reader_(ReaderFor(scorer_, program_, manifest.schema(), options.text, side_tables_)),
      batch_meta_(MetaOf(reader_.schema())),
      model_(scorer_.plan().graph, manifest.seed()),
      info_{program_.name.empty() ? "model" : program_.name, checkpoint::IdText(manifest.id()),
            PredictionWidth(scorer_.plan(), PredictBlock(program_)), /*keys=*/0,
            PixelsOf(manifest.schema())} {}

ServedModel::ServedModel(const SavedModel& saved, const std::string& path,
                         const ModelOptions& options)
    : ServedModel(saved.manifest(), path, options, saved.LoadAttachments()) {
  saved.LoadInto(model_.scope(), SavedModel::Parts::kWeights);
  model_.run() = saved.run();
  Bind();
}

ServedModel::ServedModel(const SavedModel& saved, const std::string& path,
                         const ModelOptions& options, const ServedModel& parent,
                         std::span<const checkpoint::Generation> deltas)
    : ServedModel(saved.manifest(), path, options, saved.LoadAttachments(parent.side_tables_)) {
  checkpoint::VerifyGenerations(deltas);
  model_.run() = saved.run();
  for (auto& [name, variable] : model_.scope().variables()) {
    if (variable.is_parameter()) saved.LoadVariable(name, variable, /*keep_extra_state=*/false);
  }
  for (int i = 0; i < saved.manifest().table_size(); ++i) {
    const std::string& name = saved.manifest().table(i).name();
    if (model_.scope().Find(name) == nullptr) continue;
    std::vector<checkpoint::TableLayer> layers;
    for (const checkpoint::Generation& delta : deltas) layers.push_back(delta.layer(i));
    table_deltas_.try_emplace(name, layers, parent.model_.scope().variables().at(name).table());
  }
}

bool ServedModel::CanGiveTablesTo(const proto::Manifest& delta) const {
  return ScoringPartOf(delta.program()) == scoring_program_;
}

void ServedModel::TakeTablesOf(ServedModel& parent) {
  for (const auto& [name, delta] : table_deltas_) {
    Variable& table = model_.scope().Get(name);
    std::swap(table, parent.model_.scope().Get(name));
    delta.ApplyTo(table.table());
  }
  table_deltas_.clear();
  Bind();
}

void ServedModel::Bind() {
  context_.emplace(scorer_.scoring_plan(), model_);
  info_.keys = model_.keys();
}

std::span<const float> ServedModel::Score(std::span<const RequestRows> parts) {
  reader_.Fill(parts, batch_);
  const LoDTensor& output = *context_->Score(batch_, batch_meta_).front();
  return {output.data(), static_cast<size_t>(output.size())};
}

}  // namespace hedgerow::serve
