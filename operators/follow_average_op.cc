#include "framework/operator.h"
#include "framework/update/average.h"

namespace hedgerow {
namespace {

class Follow {
 public:
  explicit Follow(const Attributes& attrs) : share_(attrs.Get<float>("share")) {}

  static void Describe(OpMaker& maker) {
    maker.AddComment(
        "Keeps a moving average of a parameter: step t of a run, from 0, moves it by 1 / (1 + "
        "share "
        "t) of the way. Training ends each epoch with the average as the parameter's value. "
        "`train { average }` adds it.");
    maker.AddInput("Param", "A dense parameter.").Changed();
    maker.AddAttr<float>("share", "About how much of the run so far it spans.")
        .GreaterThan(0)
        .AtMost(1);
  }

  static void InferShape(ShapeContext& /*context*/) {}
  static std::vector<StateSpec> State() { return AverageSlices(); }
  void Run(KernelContext& context) const {
    FollowAverage(context.ChangedVar(0).parameter(), share_);
  }

 private:
  float share_;
};

HEDGEROW_REGISTER_OPERATOR("follow_average", Follow);
HEDGEROW_REGISTER_KERNEL("follow_average", kCpu, float, &Follow::Run);

}  // namespace
}  // namespace hedgerow
