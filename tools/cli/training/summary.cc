#include "tools/cli/training/summary.h"

#include <cmath>

#include "tools/cli/output.h"
#include "tools/cli/report.h"

namespace hedgerow::cli {
namespace {

struct OneDecimal {
  double number;
  friend void AppendTo(std::string& out, OneDecimal value) { out += Fixed(value.number, 1); }
};

}  // namespace

std::string TrainingSummary::Text() const {
  std::string text = StrCat("Trained on ", Grouped(examples), " examples in ", Fixed(seconds, 2),
                            " s (", Grouped(std::llround(Rate())), " a second)");
  if (chose_best) text += StrCat("\nKept the best of ", epochs, " epochs, number ", result.epoch);
  text += StrCat(": ", result.loss ? StrCat("loss ", Fixed(*result.loss, 5), ", ") : "",
                 Grouped(result.keys), " keys\n");
  if (result.progressive) {
    text += StrCat("Progressive validation",
                   result.epoch > 1 ? ", on examples seen in earlier epochs: " : ": ",
                   BriefText(*result.progressive), "\n");
  }
  for (const auto& [cause, removal] :
       {std::pair("Ageing removed ", result.shrunk), {"The budget evicted ", result.evicted}}) {
    if (removal.rows + removal.waiting > 0) text += StrCat(cause, RemovalText(removal), "\n");
  }
  return text;
}

JsonObject TrainingSummary::Json() const {
  const auto removed = [](const Removal& removal) {
    return JsonObject().Add("keys", removal.rows).Add("waiting", removal.waiting);
  };
  return JsonObject()
      .Add("examples", examples)
      .Add("examples_per_second", OneDecimal{Rate()})
      .Add("epochs", epochs)
      .Add("best_epoch", chose_best ? std::optional(result.epoch) : std::nullopt)
      .Add("loss", result.loss)
      .Add("keys", result.keys)
      .Add("shrunk", removed(result.shrunk))
      .Add("evicted", removed(result.evicted))
      .Add("seed", seed)
      .Add("progressive", EvalJson(result.progressive))
      .Add("eval", EvalJson(result.evaluation));
}

}  // namespace hedgerow::cli
