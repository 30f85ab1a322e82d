#include <algorithm>

#include "kernels/cpu/text_hash.h"
#include "operators/ctr/ctr_ports.h"

namespace hedgerow::ctr {
namespace {

// Writes g = G / s from `count` columns of a pushed row.
void Average(const float* pushed, int64_t first, int64_t count, float* gradient) {
  for (int64_t i = 0; i < count; ++i) gradient[i] = MeanGradient(pushed, first + i);
}

const float* RowOf(const SelectedRows& rows, int64_t i) { return rows.values() + i * rows.width(); }

class Push {
 public:
  explicit Push(const Attributes& attrs) : widths_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Adds a step's shows and clicks to a table with `ctr`, creates the vectors that they earn, "
        "and divides each key's gradients by its shows, for the optimizers.");
    DescribeTable(maker).Changed();
    maker.AddInput("W@PUSH", "From ctr_lookup_grad.").Kinds({VarKind::kSelectedRows});
    maker.AddOutput("W@GRAD", "The sparse gradient of the scalars.");
    maker
        .AddOutput("Vectors@GRAD",
                   "For each of `widths`, that of the table `W.vectorWIDTH`, without the vectors "
                   "that are new.")
        .Variadic();
    Widths::Describe(maker);
    maker.Declare(OpTrait::kKeepsKeysApart);
  }

  void InferShape(ShapeContext& context) const {
    const std::vector<int64_t>& parts = widths_.parts();
    context.RequireShape(1, "W@PUSH", {kUnknown, widths_.pushed()});
    Require(context.OutputCount() == 1 + parts.size(), "it has ", context.OutputCount(),
            " outputs, but needs ", 1 + parts.size(),
            ": one for the scalars, and one for each width of vector");
    context.SetOutput(0, SelectedRowsMeta(1));
    for (size_t p = 0; p < parts.size(); ++p) context.SetOutput(1 + p, SelectedRowsMeta(parts[p]));
  }

  void Bind(KernelContext& context) {
    counts_ = std::make_unique<CtrRows>(context.InputVar(0).table());
    for (const int64_t width : widths_.parts()) {
      parts_.emplace_back().name_hash = cpu::HashName(CtrPartName(context.InputName(0), width));
    }
  }

  void Run(KernelContext& context) {
    RequireTraining(context);
    Table& head = context.ChangedVar(0).table();
    const SelectedRows& pushed = context.InputVar(1).rows();
    CheckCounts(pushed);
    AddCounts(head, pushed, context.OutputVar(0).rows());
    for (size_t p = 0; p < parts_.size(); ++p) {
      GiveGradient(*head.parts()[p], pushed, context.OutputVar(1 + p).rows());
    }
    ChooseParts(pushed);
    for (size_t p = 0; p < parts_.size(); ++p) {
      Table& part = *head.parts()[p];
      part.FindOrInsert(
          parts_[p].earners, nullptr,
          {part.initializer(), VariableStream(context.run().seed, parts_[p].name_hash)}, found_,
          nullptr);
      // Rows never move, so the optimizer can reuse these locations.
      context.OutputVar(1 + p).rows().locations().version = found_.version;
    }
  }

 private:
  struct Part {
    uint64_t name_hash = 0;
    // The keys that get a vector of its width in this step.
    std::vector<uint64_t> earners;
  };

  static void CheckCounts(const SelectedRows& pushed) {
    for (int64_t i = 0; i < pushed.size(); ++i) {
      const float* push = RowOf(pushed, i);
      if (!HasValidCounts(push)) RefuseCounts(pushed.keys()[i], {push[kShow], push[kClick]});
    }
  }

  // Also gives the scalars' gradient, and notes the keys whose scores are enough for a vector.
  void AddCounts(Table& head, const SelectedRows& pushed, SelectedRows& gradient) {
    gradient.SetKeysLike(pushed);
    if (!head.IsCurrent(gradient.locations())) {
      head.Find(pushed.keys(), gradient.locations(), nullptr);
    }
    earns_.resize(pushed.keys().size());
    float* gradients = gradient.values();
    const auto threshold = static_cast<float>(head.options().ctr->embedx_threshold);
    head.Apply(gradient.locations(), [&](int64_t first, std::span<float* const> rows) {
      for (int64_t i = first; i < first + std::ssize(rows); ++i) {
        const float* push = RowOf(pushed, i);
        float* row = rows[i - first];
        Average(push, kScalar, 1, gradients + i);
        earns_[i] =
            row != nullptr && counts_->Add(row, {push[kShow], push[kClick]}) >= threshold ? 1 : 0;
      }
    });
  }

  // For the keys that have a vector in this part, and so earn no other.
  void GiveGradient(const Table& part, const SelectedRows& pushed, SelectedRows& gradient) {
    part.Find(pushed.keys(), found_, nullptr);
    owners_.clear();
    positions_.clear();
    RowLocations& locations = gradient.locations();
    locations.rows.clear();
    for (int64_t i = 0; i < pushed.size(); ++i) {
      if (found_.rows[i] == nullptr) continue;
      earns_[i] = 0;
      owners_.push_back(pushed.keys()[i]);
      positions_.push_back(i);
      locations.rows.push_back(found_.rows[i]);
    }
    gradient.SetKeys(owners_);
    locations.table = &part;
    const int64_t width = part.width();
    cpu::ParallelBlocks(gradient.size(), cpu::RowsPerTask(width), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        Average(RowOf(pushed, positions_[i]), kVector, width, gradient.values() + i * width);
      }
    });
  }

  void ChooseParts(const SelectedRows& pushed) {
    for (Part& part : parts_) part.earners.clear();
    for (int64_t i = 0; i < pushed.size(); ++i) {
      if (earns_[i] == 0) continue;
      const int64_t part = PartToEarn(RowOf(pushed, i) + widths_.pulled(), std::ssize(parts_));
      if (part >= 0) parts_[part].earners.push_back(pushed.keys()[i]);
    }
  }

  Widths widths_;
  std::unique_ptr<CtrRows> counts_;
  std::vector<Part> parts_;
  // For each pushed key. Threads write it, so it cannot be a vector<bool>.
  std::vector<uint8_t> earns_;
  std::vector<uint64_t> owners_;
  std::vector<int64_t> positions_;  // of the owners, among the pushed keys
  RowLocations found_;
};

HEDGEROW_REGISTER_OPERATOR("ctr_push", Push);
HEDGEROW_REGISTER_KERNEL("ctr_push", kCpu, float, &Push::Run);

}  // namespace
}  // namespace hedgerow::ctr
