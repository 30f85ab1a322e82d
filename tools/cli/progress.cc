#include "tools/cli/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "framework/base/text.h"
#include "tools/cli/output.h"
#include "tools/cli/ranks.h"
#include "tools/cli/report.h"

namespace hedgerow::cli {
namespace {

constexpr double kSecondsBetweenBars = 0.1;
constexpr double kSecondsBetweenLines = 5;
constexpr const char* kClearLine = "\r\x1b[K";

bool CanRedraw() {
  const char* terminal = std::getenv("TERM");
  return Ranks().leads() && isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

size_t TerminalColumns() {
  constexpr size_t kUsual = 80;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsual;
}

std::string Duration(double seconds) {
  const int64_t whole = std::llround(std::ceil(seconds));
  if (whole < 60) return StrCat(whole, "s");
  if (whole < 3600) return StrCat(whole / 60, "m ", whole % 60, "s");
  return StrCat(whole / 3600, "h ", whole % 3600 / 60, "m");
}

// The bar takes what room the text leaves; a line that wrapped could not be redrawn.
std::string WithBar(const std::string& text, std::optional<double> fraction) {
  constexpr size_t kLongestBar = 30;
  constexpr size_t kFrame = 3;
  const size_t room = TerminalColumns() - 1;
  if (!fraction || text.size() + kFrame >= room) return text.substr(0, room);
  std::string bar(std::min(kLongestBar, room - text.size() - kFrame), ' ');
  std::fill_n(bar.begin(), std::lround(std::min(*fraction, 1.0) * static_cast<double>(bar.size())),
              '=');
  return StrCat("[", bar, "] ", text);
}

}  // namespace

ProgressDisplay::ProgressDisplay(int64_t epochs, bool resumed, ProgressiveValidation& validation)
    : validation_(&validation), epochs_(epochs), resumed_(resumed), terminal_(CanRedraw()) {
  if (!terminal_) next_update_ = kSecondsBetweenLines;
}

ProgressDisplay::~ProgressDisplay() {
  if (terminal_) static_cast<void>(std::fputs(kClearLine, stderr));
}

void ProgressDisplay::Aside(FunctionRef<void()> work) {
  if (terminal_) static_cast<void>(std::fputs(kClearLine, stderr));
  const auto begun = std::chrono::steady_clock::now();
  work();
  start_ += std::chrono::steady_clock::now() - begun;
}

double ProgressDisplay::Seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void ProgressDisplay::Update(const TrainProgress& progress) {
  const double seconds = Seconds();
  if (!first_fraction_) first_fraction_ = resumed_ ? progress.fraction : 0;
  if (seconds < next_update_) return;
  next_update_ = seconds + (terminal_ ? kSecondsBetweenBars : kSecondsBetweenLines);
  const std::string text = Describe(progress, seconds);
  if (terminal_) {
    static_cast<void>(std::fputs((kClearLine + WithBar(text, progress.fraction)).c_str(), stderr));
  } else {
    Note(text);
  }
}

std::string ProgressDisplay::Describe(const TrainProgress& progress, double seconds) const {
  const double fraction = progress.fraction.value_or(0);
  std::vector<std::string> parts;
  if (progress.fraction) parts.push_back(Fixed(std::floor(100 * fraction), 0) + "%");
  if (epochs_ > 1) parts.push_back(StrCat("epoch ", progress.epoch + 1, "/", epochs_));
  parts.push_back(Grouped(progress.examples) + " examples");
  parts.push_back(Grouped(std::llround(static_cast<double>(progress.examples) / seconds)) + "/s");
  if (progress.loss) parts.push_back("loss " + Fixed(*progress.loss, 4));
  if (const std::optional<EvalReport> so_far = validation_->SoFar()) {
    if (const MetricField* field = HeadlineOf(*so_far)) {
      parts.push_back(StrCat(field->title, " ", Fixed(*(*so_far.*field->value), 4)));
    }
  }
  if (const double done = fraction - first_fraction_.value_or(0); done > 0) {
    parts.push_back(Duration(seconds * std::max(1 - fraction, 0.0) / done) + " left");
  }
  return Join(parts, "  ");
}

}  // namespace hedgerow::cli
