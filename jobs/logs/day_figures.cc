#include "jobs/logs/day_figures.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "framework/base/text.h"

namespace hedgerow {
namespace {

using proto::DayFigures;

constexpr int kRecentDays = 7;
// How many times the usual figure is far.
constexpr double kFarLoss = 2;
constexpr double kFarRate = 3;

DayFigures Pooled(const DayFigures& a, const DayFigures& b) {
  if (a.examples() <= 0 || b.examples() <= 0) return a.examples() > 0 ? a : b;
  const auto a_count = static_cast<double>(a.examples());
  const auto b_count = static_cast<double>(b.examples());
  const auto mean = [&](double x, double y) {
    return static_cast<float>((x * a_count + y * b_count) / (a_count + b_count));
  };
  DayFigures both;
  both.set_examples(a.examples() + b.examples());
  if (a.has_loss() && b.has_loss()) both.set_loss(mean(a.loss(), b.loss()));
  if (a.has_label() && b.has_label()) {
    both.set_label(mean(a.label(), b.label()));
    both.set_prediction(mean(a.prediction(), b.prediction()));
  }
  return both;
}

// A day of few examples may owe its figures to chance. This is Wilson's interval for its rate of
// positives, three deviations wide on each side.
struct RateBounds {
  explicit RateBounds(const DayFigures& day) {
    constexpr double kSquaredDeviations = 9;
    const double rate = day.label();
    const double z = kSquaredDeviations / static_cast<double>(day.examples());
    const double spread = std::sqrt(z * rate * (1 - rate) + z * z / 4);
    low = (rate + z / 2 - spread) / (1 + z);
    high = (rate + z / 2 + spread) / (1 + z);
  }
  // By their odds.
  bool IsFarAbove(const RateBounds& other) const {
    return low * (1 - other.high) > kFarRate * other.high * (1 - low);
  }

  double low;
  double high;
};

bool HasFarLoss(const DayFigures& day, const DayFigures& usual) {
  // A few examples that surprise the model prove nothing.
  constexpr double kSurprises = 30;
  const double surprise = day.has_label() ? std::max(usual.loss(), 1.0F) : usual.loss();
  const auto examples = static_cast<double>(std::min(day.examples(), usual.examples()));
  return day.has_loss() && usual.loss() > 0 &&
         day.loss() > kFarLoss * usual.loss() + kSurprises * surprise / examples;
}

bool HasFarRate(const DayFigures& day, const DayFigures& usual) {
  if (!day.has_label() || !usual.has_label()) return false;
  const RateBounds now(day);
  const RateBounds before(usual);
  // A calibration that comes nearer to 1 is never a fault.
  const double most = std::max(1.0, usual.prediction() / std::max(before.low, 1e-12));
  const double least = std::min(1.0, usual.prediction() / before.high);
  return now.IsFarAbove(before) || before.IsFarAbove(now) ||
         day.prediction() > kFarRate * most * now.high ||
         day.prediction() * kFarRate < least * now.low;
}

std::string FiguresText(const DayFigures& day) {
  const auto rounded = [](double number) { return StrCat(std::round(number * 1e4) / 1e4); };
  std::string text = StrCat("loss ", rounded(day.loss()));
  if (day.has_label()) text += StrCat(", rate of positives ", rounded(day.label()));
  if (day.label() > 0) text += StrCat(", calibration ", rounded(day.prediction() / day.label()));
  return text;
}

}  // namespace

DayFigures AddToFigures(const DayFigures& before, int64_t examples,
                        const std::optional<EvalReport>& progressive, std::optional<double> loss) {
  DayFigures more;
  more.set_examples(examples);
  if (progressive) loss = progressive->loss;
  if (loss) more.set_loss(static_cast<float>(*loss));
  if (progressive && !progressive->tasks.empty()) {
    const TaskReport& first = progressive->tasks.front();
    if (first.task.kind == TaskKind::kBinary || first.task.kind == TaskKind::kProbability) {
      more.set_label(static_cast<float>(first.mean_label));
      more.set_prediction(static_cast<float>(first.mean_prediction));
    }
  }
  return Pooled(before, more);
}

std::optional<std::string> FindAnomaly(const DayFigures& day, const proto::Manifest& model) {
  DayFigures usual;
  for (const DayFigures& recent : model.recent_day()) usual = Pooled(usual, recent);
  if (usual.examples() <= 0) {
    // A model that has learnt something, but has no days to show for it, should beat a coin.
    usual.set_examples(day.examples());
    usual.set_loss(std::numbers::ln2_v<float>);
    const bool has_learnt = model.log_size() + model.day_done_size() > 0;
    if (!has_learnt || !day.has_label() || !HasFarLoss(day, usual)) return std::nullopt;
    return StrCat(FiguresText(day), ", where guessing has ", FiguresText(usual));
  }
  // Once a change has been accepted, days like the last one pass.
  const DayFigures& last = *model.recent_day().rbegin();
  const auto is_far = [&](auto far) {
    return far(day, usual) && (last.examples() * 10 < day.examples() || far(day, last));
  };
  if (!is_far(HasFarLoss) && !is_far(HasFarRate)) return std::nullopt;
  return StrCat(FiguresText(day), ", where the days before had ", FiguresText(usual));
}

void RememberFigures(const DayFigures& day, bool late, proto::Manifest& model) {
  auto& recent = *model.mutable_recent_day();
  if (!late || recent.empty()) recent.Add();
  *recent.rbegin() = Pooled(*recent.rbegin(), day);
  if (recent.size() > kRecentDays) recent.erase(recent.begin());
}

}  // namespace hedgerow
