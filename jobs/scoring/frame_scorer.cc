#include "jobs/scoring/frame_scorer.h"

#include <algorithm>

#include "data/features/joiner.h"
#include "data/features/schema_check.h"
#include "data/formats/joined_columns.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

proto::DataSchema UsedBy(const Scorer& scorer, proto::DataSchema schema) {
  scorer.IgnoreUnusedColumns(schema);
  return schema;
}

}  // namespace

FrameScorer::FrameScorer(std::shared_ptr<const Scorer> scorer, std::shared_ptr<Model> model,
                         proto::DataSchema schema, const Attachments& side_tables)
    : scorer_(std::move(scorer)),
      model_(std::move(model)),
      schema_(UsedBy(*scorer_, std::move(schema))),
      reads_times_(std::ranges::any_of(schema_.column(), IsOfTime)),
      options_{.purpose = Purpose::kPredicting, .files = {.joins = JoinsOf(schema_, side_tables)}},
      features_(schema_, options_),
      builder_(features_),
      context_(scorer_->scoring_plan(), *model_) {}

bool FrameScorer::Score(const Frame& frame,
                        FunctionRef<void(const Batch&, ScoringContext::Values)> take) {
  // Several cells can outvote the time format that training saw.
  if ((reads_times_ && frame.rows() > 1) || !Read(frame)) return false;
  take(batch_, context_.Score(batch_, features_.meta()));
  return true;
}

bool FrameScorer::Read(const Frame& frame) try {
  const std::unique_ptr<RecordReader> reader =
      OpenWithJoins({schema_, features_.sources(), options_.files, Access::kRead, &features_},
                    [&](const ReadRequest& request) { return frame.Open(request); });
  builder_.Begin(frame.rows(), batch_);
  while (const std::optional<std::string_view> record = ReadRecord(*reader))
    reader->parser()->Parse(*record, builder_);
  builder_.Finish();
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace hedgerow
