// A hook for dense parameters: hook { type: "limit_gradient" attr { name: "limit" f: 2 } }
#include "framework/operator.h"

namespace {

class LimitGradient : public hedgerow::Hook {
 public:
  explicit LimitGradient(const hedgerow::Attributes& attrs) : limit_(attrs.Get<float>("limit")) {
    hedgerow::Require(limit_ > 0, "the limit is ", limit_, ", but must be positive");
  }

  static void Describe(hedgerow::AttrMaker& maker) {
    maker.AddComment("Bends each element of a gradient smoothly into (-limit, limit).");
    maker.AddAttr<float>("limit", "What no element reaches.").SetDefault(1);
  }

  std::string OnGradient(hedgerow::OpBuilder& builder, const std::string& /*variable*/,
                         const std::string& gradient) const override {
    const std::string scaled = builder.Apply("scale", {gradient}, {{"scale", 1 / limit_}});
    return builder.Apply("scale", {builder.Apply("softsign", {scaled})}, {{"scale", limit_}});
  }

 private:
  float limit_;
};

HEDGEROW_REGISTER_HOOK("limit_gradient", LimitGradient);

}  // namespace
