#include "jobs/training/summary.h"

#include <cmath>

#include "jobs/inspection/save_text.h"
#include "jobs/metrics/metrics_text.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {
namespace {

struct OneDecimal {
  double number;
  friend void AppendTo(std::string& out, OneDecimal value) { out += Fixed(value.number, 1); }
};

}  // namespace

std::vector<RankLoad> GatherRankLoads(const Model& model) {
  RankLoad own{.sent_bytes = model.cluster().sent_bytes()};
  for (const auto& [name, variable] : model.scope().variables()) {
    if (variable.kind() != VarKind::kTable) continue;
    own.table_bytes += variable.table().bytes();
    if (!variable.table().is_part()) own.keys += variable.table().rows();
  }
  std::vector<RankLoad> loads;
  for (const std::string& bytes :
       model.cluster().Gather({reinterpret_cast<const char*>(&own), sizeof(own)})) {
    bytes.copy(reinterpret_cast<char*>(&loads.emplace_back()), sizeof(own));
  }
  return loads;
}

std::string TrainingSummary::Text() const {
  std::string text = StrCat("Trained on ", Grouped(examples), " examples in ", Fixed(seconds, 2),
                            " s (", Grouped(std::llround(Rate())), " a second)");
  if (ranks.size() > 1) text += StrCat(" on ", ranks.size(), " ranks");
  if (stopped_on != nullptr) {
    text += result.epoch > 0
                ? StrCat("\nKept the best of ", epochs, " epochs, number ", result.epoch)
                : StrCat("\nKept the resumed model, as none of ", epochs, " epochs beat it");
  }
  text += StrCat(": ", result.loss ? StrCat("loss ", Fixed(*result.loss, 5), ", ") : "",
                 Grouped(result.keys), " keys\n");
  if (stopped_on != nullptr)
    text += StrCat("The epochs were compared by ", stopped_on->title, "\n");
  if (last_epochs > 0) {
    text += StrCat("Then trained for ", last_epochs,
                   " more on all examples; the held-out figures are from before\n");
  }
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
  JsonObject json;
  json.Add("examples", examples)
      .Add("examples_per_second", OneDecimal{Rate()})
      .Add("epochs", epochs)
      .Add("best_epoch", stopped_on != nullptr ? std::optional(result.epoch) : std::nullopt)
      .Add("stop_on", stopped_on != nullptr ? std::optional(stopped_on->key) : std::nullopt)
      .Add("loss", result.loss)
      .Add("keys", result.keys)
      .Add("shrunk", removed(result.shrunk))
      .Add("evicted", removed(result.evicted))
      .Add("seed", seed)
      .Add("progressive", EvalJson(result.progressive))
      .Add("eval", EvalJson(result.evaluation));
  if (ranks.empty()) return json;
  std::vector<JsonObject> loads;
  loads.reserve(ranks.size());
  for (const RankLoad& load : ranks) {
    loads.push_back(JsonObject()
                        .Add("keys", load.keys)
                        .Add("table_bytes", load.table_bytes)
                        .Add("sent_bytes", load.sent_bytes));
  }
  return json.Add("ranks", ranks.size()).Add("by_rank", loads);
}

}  // namespace hedgerow::jobs
