#include "kernels/cpu/text_hash.h"
#include "kernels/cpu/unary.h"
#include "operators/tabular/label_facts.h"

// A row of a table with `counts_labels` is a key's examples, and then the sum of their standardised
// labels, or one such sum for each class. All count by their weights.
namespace hedgerow {
namespace {

class LabelTerms {
 public:
  explicit LabelTerms(const Attributes& attrs) : label_(attrs) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "What each example adds to the rows of `label_statistics`: its weight, and that times its "
        "standardised label, or times the standardised indicator of each class.");
    maker.AddInput("Label", "[rows, 1].").NoGradient();
    maker.AddInput("Weight", "Like Label, or else 1.").Optional().NoGradient();
    maker.AddOutput("Out", "[rows, 2], or [rows, 1 + classes].");
    LabelFacts::Describe(maker);
    maker.SharesBatches();
  }

  void InferShape(ShapeContext& context) const {
    context.RequireShape(0, "Label", {kUnknown, 1});
    if (context.HasInput(1)) context.RequireShape(1, "Weight", context.InputShape(0));
    context.SetOutput(0, {{context.InputShape(0)[0], 1 + label_.width()}});
  }

  void Run(KernelContext& context) const {
    const float* weights = context.InputData(1);
    float* out = context.OutputData(0);
    for (int64_t row = 0; row < context.Input(0).size(); ++row) {
      const float label = context.InputData(0)[row];
      const float weight = *out++ = weights != nullptr ? weights[row] : 1;
      for (size_t i = 0; i < label_.means.size(); ++i) {
        const float value =
            label_.has_classes() ? static_cast<float>(label == static_cast<float>(i)) : label;
        *out++ = weight * static_cast<float>((value - label_.means[i]) / label_.DeviationOf(i));
      }
    }
  }

 private:
  LabelFacts label_;
};

class ShrunkMeans {
 public:
  explicit ShrunkMeans(const Attributes& attrs) {
    for (const double prior : attrs.Get<std::vector<double>>("priors"))
      priors_.push_back(static_cast<float>(prior));
  }

  static void DescribePriors(OpMaker& maker) {
    maker
        .AddAttr<std::vector<double>>(
            "priors", "Each gives a mean, as if so many more examples had had the overall one.")
        .SetDefault(std::vector<double>{2, 20})
        .GreaterThan(0);
  }

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Turns a key's count n and sums s into 1 / sqrt(1 + n), its frequency as ln((1 + n) / (1 + "
        "N / 1000)) / 4, and s / (n + p) for each prior p. Unlike n, the frequency does not grow "
        "with the count N of all examples.");
    maker.AddInput("X", "[rows, 1 + sums].").NoGradient();
    maker.AddInput("All", "Like X, for all examples.").NoGradient();
    maker.AddOutput("Out", "[rows, 2 + priors x sums], with the LoD of X.");
    DescribePriors(maker);
    maker.SharesBatches();
  }

  void InferShape(ShapeContext& context) const {
    const Shape& x = context.InputShape(0);
    Require(x.rank() == 2 && x[1] > 1, "X has shape ", x, ", but must be [rows, 1 + sums]");
    context.RequireShape(1, "All", x);
    context.SetOutput(0, {{x[0], 2 + std::ssize(priors_) * (x[1] - 1)}, context.Input(0).lod});
  }

  void Run(KernelContext& context) {
    const int64_t rows = context.Input(0).shape()[0];
    const int64_t width = context.Input(0).shape()[1];
    const float* x = context.InputData(0);
    logs_.resize(rows);
    for (int64_t row = 0; row < rows; ++row)
      logs_[row] = (1 + x[row * width]) / (1 + context.InputData(1)[row * width] / 1000);
    cpu::Unary(cpu::UnaryOp::kLog, logs_.data(), rows, logs_.data());
    float* out = context.OutputData(0);
    for (int64_t row = 0; row < rows; ++row, x += width) {
      *out++ = 1 / std::sqrt(1 + x[0]);
      *out++ = logs_[row] / 4;
      for (const float prior : priors_) {
        for (int64_t i = 1; i < width; ++i) *out++ = x[i] / (x[0] + prior);
      }
    }
  }

 private:
  std::vector<float> priors_;
  std::vector<float> logs_;
};

class SequenceKey {
 public:
  explicit SequenceKey(const Attributes& attrs) : key_(attrs.Get<int64_t>("key")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("One and the same key for each outermost sequence.");
    maker.AddInput("Like", "Rows with an LoD.").AnyType().ShapeOnly().NoGradient();
    maker.AddOutput("Out", "[sequences], INT64.");
    maker.AddAttr<int64_t>("key", "That key.");
    maker.SharesBatches();
  }

  static void InferShape(ShapeContext& context) {
    const Lod& lod = context.Input(0).lod;
    Require(lod.depth() > 0, "Like has no LoD to group its rows by");
    context.SetOutput(0, {.shape = {lod[0].sequences()}, .dtype = DataType::kInt64});
  }

  void Run(KernelContext& context) const {
    std::fill_n(context.Output(0).data<int64_t>(), context.Output(0).size(), key_);
  }

 private:
  int64_t key_;
};

struct LabelStatistics {
  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "For each field, how often its key has come and its mean label, by `shrunk_means`. A list "
        "gives the mean over its keys. Training adds a batch to the table after reading it, and "
        "starts the table over in each epoch, so no example reads its own label (Prokhorenkova et "
        "al. 2018).");
    maker.AddInput("W", "A table with `counts_labels`.").Kinds({VarKind::kTable});
    maker.AddInput("Ids", "The keys of each example's fields.").Type(DataType::kInt64);
    maker.AddInput("Label", "[examples, 1]. Scoring does not read it.");
    maker.AddInput("Weight", "Like Label, or else 1.").Optional();
    maker.AddOutput("Out", "[examples, fields x the width of a field's numbers].");
    ShrunkMeans::DescribePriors(maker);
    LabelFacts::Describe(maker);
    maker.Declare(OpTrait::kFollowsLabel);
  }

  static void Expand(LayerBuilder& builder) {
    const std::string table = builder.Input(0);
    const std::string ids = builder.Input(1);
    const auto rows_of = [&](const std::string& keys) {
      return builder.Apply("lookup_sparse_table", {table, keys}, {{"min", 0.0}, {"max", 0.0}});
    };
    // One more row counts all examples.
    const std::string all = builder.Apply(
        "sequence_key", {ids}, {{"key", static_cast<int64_t>(cpu::HashName(builder.Output(0)))}});
    const std::string rows = rows_of(ids);
    const std::string means =
        builder.Apply("shrunk_means", {rows, builder.Apply("sequence_expand", {rows_of(all), ids})},
                      builder.attrs().Only({"priors"}));
    const std::string fields =
        builder.Apply("sequence_pool", {means}, {{"pool", std::string("mean")}});
    builder.AddOp("flatten", {builder.Apply("sequence_stack", {fields})}, {builder.Output(0)});

    // Adding is a step of size 1 down the negative.
    std::string terms = builder.Apply("label_terms", {builder.Input(2), builder.Input(3)},
                                      builder.attrs().Only({"label_means", "label_std"}));
    terms = builder.Apply("neg", {terms});
    const auto add = [&](const std::string& keys, const std::string& values) {
      builder.AddOp("sgd",
                    {table, builder.Apply("lookup_sparse_table_grad", {table, keys, values})}, {},
                    {{"learning_rate", 1.0}});
    };
    add(ids, builder.Apply("sequence_expand", {terms, ids}));
    add(all, terms);
  }
};

HEDGEROW_REGISTER_OPERATOR("label_terms", LabelTerms);
HEDGEROW_REGISTER_KERNEL("label_terms", kCpu, float, &LabelTerms::Run);
HEDGEROW_REGISTER_OPERATOR("shrunk_means", ShrunkMeans);
HEDGEROW_REGISTER_KERNEL("shrunk_means", kCpu, float, &ShrunkMeans::Run);
HEDGEROW_REGISTER_OPERATOR("sequence_key", SequenceKey);
HEDGEROW_REGISTER_KERNEL("sequence_key", kCpu, int64_t, &SequenceKey::Run);
HEDGEROW_REGISTER_OPERATOR("label_statistics", LabelStatistics);

}  // namespace
}  // namespace hedgerow
