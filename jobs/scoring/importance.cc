#include "jobs/scoring/importance.h"

#include <algorithm>
#include <deque>

#include "data/batching/chunk_reader.h"
#include "data/formats/notation_scan.h"
#include "data/schema/entries.h"
#include "jobs/metrics/task_set.h"
#include "jobs/scoring/scoring_context.h"

namespace hedgerow {
namespace {

// The columns of the file that some feature reads.
std::vector<std::string> InputColumns(proto::DataSchema schema) {
  std::vector<std::string> parts;
  for (const SchemaColumn& entry : schema.column()) {
    for (const std::string& part : entry.cross()) {
      const SchemaColumn* named = FindEntry(schema, part);
      if (named == nullptr || !IsKeyColumn(*named)) parts.push_back(part);
    }
  }
  EraseEntries(schema, [](const SchemaColumn& entry) { return !IsFeature(entry); });
  for (SchemaColumn& entry : *schema.mutable_column()) entry.clear_value_source();
  for (const std::string& part : parts) AddEntry(schema, part, part);
  return SourcesOf(schema);
}

// The work grows with the square of the columns.
int64_t BatchesFor(int64_t columns) {
  constexpr int64_t kWork = 50'000;
  return std::clamp<int64_t>(kWork / std::max<int64_t>(columns * columns, 1), 1, 20);
}

// Scores batches as they are, and with each column's cells moved on by one example.
class Shuffles {
 public:
  Shuffles(const Features& features, const proto::DataSchema& schema,
           const std::vector<std::string>& columns, const Prediction& prediction,
           ScoringContext& context)
      : features_(&features), context_(&context), builder_(features), moved_(1) {
    for (const std::string& column : columns) {
      std::vector<int>& sources = moved_.emplace_back(1, features.sources().Find(column));
      for (const SchemaColumn& entry : schema.column()) {
        if (IsFeature(entry) && entry.has_value_source() && SourceOf(entry) == column)
          sources.push_back(features.sources().Find(entry.value_source()));
      }
    }
    for (size_t i = 0; i < moved_.size(); ++i) metrics_.emplace_back(prediction, Detail::kExact);
  }

  void Add(const RecordChunk& chunk) {
    rows_.clear();
    for (const RecordChunk::Record& record : chunk.records()) {
      WithContext(record.tag.Place(), [&] {
        record.tag.parser->Split(record.text, rows_.emplace_back(features_->sources()));
      });
    }
    for (size_t i = 0; i < moved_.size(); ++i) {
      for (const int source : moved_[i]) Rotate(source);
      Build(chunk);
      metrics_[i].Add(batch_, context_->Score(batch_, features_->meta()));
      for (const int source : moved_[i]) RotateBack(source);
    }
  }

  // Number 0 is that of the data as it is.
  EvalReport Report(size_t i) { return metrics_[i].Report(); }

 private:
  void Rotate(int source) {
    for (size_t i = 1; i < rows_.size(); ++i) std::swap(rows_[i - 1][source], rows_[i][source]);
  }
  void RotateBack(int source) {
    for (size_t i = rows_.size(); i-- > 1;) std::swap(rows_[i - 1][source], rows_[i][source]);
  }

  void Build(const RecordChunk& chunk) {
    builder_.Begin(std::ssize(rows_), batch_);
    for (size_t i = 0; i < rows_.size(); ++i) {
      try {
        builder_.Add(rows_[i]);
      } catch (const InputError&) {
        RethrowWithContext(chunk.records()[i].tag.Place());
      }
    }
    builder_.Finish();
  }

  const Features* features_;
  ScoringContext* context_;
  BatchBuilder builder_;
  Batch batch_;
  std::deque<Row> rows_;
  // For each way of scoring, the sources whose cells move.
  std::vector<std::vector<int>> moved_;
  std::deque<TaskSet> metrics_;
};

}  // namespace

Importance MeasureImportance(const Program& program, Model& model, const Dataset& data,
                             CompileOptions options) {
  // Neighbours in a shuffled batch are strangers, so moving cells on by one shuffles them.
  constexpr int64_t kShuffleBuffer = 200'000;
  const proto::DataSchema& schema = data.schema;
  Require(FormatNamed(schema.format()).family != DataFormat::Family::kImages,
          "images have no columns to explain");
  options.scoring = true;
  options.place = Place();
  options.data = MetaOf(schema);
  options.fetches = {};
  const Prediction prediction =
      PredictsLabels(program, schema) ? DescribePrediction(program, schema, options) : Prediction();
  Require(!prediction.tasks.empty(), program.file,
          " predicts no label, so no column can be said to matter to it");
  std::vector<ScoringPlan::Output> outputs;
  for (const std::string& name : prediction.Fetches()) outputs.push_back({name});
  const ScoringPlan scoring(program, schema, std::move(options), std::move(outputs));
  ScoringContext context(scoring, model);

  ReadOptions reading{.stop = data.stop, .sampling = data.sampling, .files = data.options};
  reading.sampling.shuffle_buffer = kShuffleBuffer;
  reading.wants_cells = true;
  const Features features(schema, reading,
                          ScanNotations(*data.file_system, data.files, schema, reading));
  ChunkReader reader(*data.file_system, data.files, schema, features, reading);
  const std::vector<std::string> columns = InputColumns(schema);
  Shuffles shuffles(features, schema, columns, prediction, context);
  RecordChunk chunk;
  for (int64_t left = BatchesFor(std::ssize(columns)); left > 0 && !reading.stopped();) {
    const ChunkReader::Progress progress = reader.Advance(chunk, std::nullopt);
    const bool ended = progress == ChunkReader::Progress::kEnded;
    if (!ended && progress != ChunkReader::Progress::kFull) continue;
    if (!chunk.records().empty()) shuffles.Add(chunk);
    chunk.Clear();
    left = ended ? 0 : left - 1;
  }

  const EvalReport plain = shuffles.Report(0);
  const auto value = plain.logloss ? &Metrics::logloss : &Metrics::rmse;
  const MetricField& field = *std::ranges::find(kMetricFields, value, &MetricField::value);
  Importance importance{&field, (plain.*value).value_or(0), plain.examples};
  for (size_t i = 0; i < columns.size(); ++i)
    importance.columns.push_back(
        {columns[i], (shuffles.Report(i + 1).*value).value_or(0) - importance.baseline});
  std::ranges::stable_sort(importance.columns, std::greater(), &Importance::Column::rise);
  return importance;
}

}  // namespace hedgerow
