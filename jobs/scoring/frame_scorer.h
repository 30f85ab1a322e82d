#pragma once

#include "data/columns/frame.h"
#include "data/features/batch_builder.h"
#include "framework/checkpoint/attachment.h"
#include "jobs/scoring/scorer.h"

namespace hedgerow {

// Scores frames of a few rows on one thread. For those, setting up a reader and a context takes
// far longer than the scoring, so this keeps both from call to call.
class FrameScorer {
 public:
  static constexpr int64_t kMostRows = 256;

  FrameScorer(std::shared_ptr<const Scorer> scorer, std::shared_ptr<Model> model,
              proto::DataSchema schema, const Attachments& side_tables);
  FrameScorer(const FrameScorer&) = delete;
  FrameScorer& operator=(const FrameScorer&) = delete;

  // Gives `take` the frame as one batch. It is false, and takes nothing, for a frame that has to be
  // read as a dataset: one with a fault, or whose own cells must decide how they are written.
  bool Score(const Frame& frame, FunctionRef<void(const Batch&, ScoringContext::Values)> take);
  const Unseen& unseen() const { return context_.unseen(); }

 private:
  bool Read(const Frame& frame);

  std::shared_ptr<const Scorer> scorer_;
  std::shared_ptr<Model> model_;
  proto::DataSchema schema_;
  bool reads_times_;
  ReadOptions options_;
  Features features_;
  BatchBuilder builder_;
  Batch batch_;
  ScoringContext context_;
};

}  // namespace hedgerow
