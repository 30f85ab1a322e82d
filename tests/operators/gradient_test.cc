#include <gmock/gmock.h>

#include "framework/operator.h"
#include "tests/operators/gradient_check.h"

namespace hedgerow::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::map<std::string, std::string> kWithoutGradient = {
    {"less", "constant wherever it is continuous"},
    {"equal", "constant wherever it is continuous"},
    {"fill", "has no input"},
    {"fill_like", "reads no values"},
    {"sequence_hash", "gives keys"},
    {"in_batch_negatives", "reads only keys and counts"},
    {"label_terms", "reads only labels and weights"},
    {"shrunk_means", "reads only counts"},
    {"sequence_key", "gives keys"},
    {"follow_average", "has no output"},
    {"check_finite", "has no output"},
    {"shrink", "has no output"},
    {"end_day", "has no output"},
    {"erase_keys", "has no output"},
    {"prune", "has no output"},
    {"mask_parameter", "has no output"},
    {"global_norm", "acts on finished gradients"},
    {"clip_by_norm", "acts on a finished gradient"},
    {"ctr_push", "acts on a finished gradient"},
    {"mask_gradient", "acts on a finished gradient"},
};

// Programs cannot name these. The cases on tables reach them through the passes, whose own tests
// show that each is emitted and keeps the answer.
const std::set<std::string> kInternal = {"to_gpu",
                                         "to_host",
                                         "unique_keys",
                                         "pull_rows",
                                         "gather_rows",
                                         "gather_rows_grad",
                                         "pool_rows",
                                         "pool_rows_grad",
                                         "fm_rows",
                                         "fm_rows_grad",
                                         "ffm_rows",
                                         "ffm_rows_grad",
                                         "split_rows",
                                         "split_rows_grad",
                                         "ctr_pull_rows",
                                         "ctr_tally_rows",
                                         "sparse_to_dense",
                                         "pattern_entries",
                                         "sparse_fc",
                                         "sparse_fc_grad",
                                         "take_share",
                                         "weigh_share",
                                         "dropout_share",
                                         "all_reduce",
                                         "all_gather",
                                         "sort_by_owner",
                                         "send_keys",
                                         "return_rows",
                                         "send_gradient",
                                         "group_fields",
                                         "keyed_fc",
                                         "keyed_fc_grad",
                                         "integer_fc",
                                         "gated_matmul",
                                         "sparse_layers",
                                         "attention_pool_grad",
                                         "sum_of_products_grad"};

// Their gradient holds counts and is averaged, so it is no derivative. tests/operators/ctr checks
// it against a plain model. The statistics of labels have no gradient, and first_run_test.cc has
// them.
// Only the pass `tiling` emits the last three, and its tests compare them with their plain forms.
const std::set<std::string> kCheckedApart = {"ctr_lookup",       "ctr_lookup_grad",
                                             "label_statistics", "attention_pool",
                                             "in_batch_softmax", "sum_of_products"};

std::vector<std::string> Uncovered(const std::vector<GradientCase>& cases) {
  std::set<std::string> checked;
  std::set<std::string> emitted;
  for (const GradientCase& test : cases) {
    checked.insert(test.ops.back().type);
    emitted.merge(BackwardOperators(test));
  }
  std::vector<std::string> uncovered;
  for (const std::string& type : BuiltInOperators()) {
    const OpInfo& info = Operators().Get(type);
    bool covered =
        emitted.contains(type) || kWithoutGradient.contains(type) || Optimizers().Has(type);
    if (info.maker.internal()) covered = kInternal.contains(type);
    if (info.has_gradient || info.is_layer) covered = checked.contains(type);
    if (!covered && !kCheckedApart.contains(type)) uncovered.push_back(type);
  }
  return uncovered;
}

TEST(Gradients, MatchCentralDifferences) {
  for (const GradientCase& test : GradientCases()) {
    SCOPED_TRACE(test.Name());
    EXPECT_NO_THROW(EXPECT_THAT(CheckGradients(test), IsEmpty()));
  }
}

TEST(Gradients, EveryOperatorHasACase) {
  EXPECT_THAT(Uncovered(GradientCases()), IsEmpty()) << "add cases to gradient_cases.cc";
  for (const auto& [type, reason] : kWithoutGradient) {
    EXPECT_FALSE(Operators().Get(type).has_gradient) << type << " is excused because it " << reason;
  }
  for (const std::string& type : kInternal) EXPECT_TRUE(Operators().Get(type).maker.internal());
}

TEST(GradientHarness, NoticesAMissingCase) {
  std::vector<GradientCase> cases = GradientCases();
  std::erase_if(cases, [](const GradientCase& test) { return test.ops.back().type == "abs"; });
  EXPECT_THAT(Uncovered(cases), ElementsAre("abs", "abs_grad"));
}

// Copies its input without the LoD, and claims `slope` as its derivative.
class Miscopy {
 public:
  explicit Miscopy(const Attributes& attrs) : slope_(attrs.Get<double>("slope")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment("For tests.");
    maker.AddInput("X", "A tensor.");
    maker.AddOutput("Out", "Its copy.");
    maker.AddAttr<double>("slope", "The derivative to claim.");
  }
  static void InferShape(ShapeContext& context) { context.SetOutput(0, {context.InputShape(0)}); }
  void MakeGradient(GradientMaker& maker) const {
    maker.AddOp("scale", {maker.OutputGrad(0)}, {maker.InputGrad(0)}, {{"scale", slope_}});
  }
  static void Run(KernelContext& context) { context.Output(0).CopyElementsFrom(context.Input(0)); }

 private:
  double slope_;
};

HEDGEROW_REGISTER_OPERATOR("test_miscopy", Miscopy);
HEDGEROW_REGISTER_KERNEL("test_miscopy", kCpu, float, &Miscopy::Run);

TEST(GradientHarness, NoticesAnErrorOfOnePercent) {
  EXPECT_THAT(CheckGradients(Call{"test_miscopy", {Floats({3})}, {{"slope", 1.0}}}), IsEmpty());
  EXPECT_THAT(CheckGradients(Call{"test_miscopy", {Floats({3})}, {{"slope", 1.01}}}),
              Contains(HasSubstr("but differences give")));
}

TEST(GradientHarness, NoticesAnErrorInATable) {
  const GradientCase test({TableOf(2), Ints({2}, {3, 4})},
                          {{"lookup_sparse_table", {"a", "b"}, {"rows"}},
                           {"test_miscopy", {"rows"}, {"y"}, {{"slope", 1.01}}}});
  EXPECT_THAT(CheckGradients(test), Contains(HasSubstr("a@GRAD has")));
}

TEST(GradientHarness, NoticesALostLod) {
  const Call call{"test_miscopy", {Floats({3}, {}, {{0, 1, 3}})}, {{"slope", 1.0}}};
  EXPECT_THAT(CheckGradients(call),
              Contains(HasSubstr("laid out as [3] and not as [3] lod 0 1 3")));
}

}  // namespace
}  // namespace hedgerow::testing
