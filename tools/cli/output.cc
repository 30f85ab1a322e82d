#include "tools/cli/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace hedgerow::cli {
namespace {

constexpr double kSecondsBetweenLines = 5;

bool is_muted = false;
// Notes may come from any thread.
std::atomic<bool> shows_bar = false;

void WriteToStderr(const std::string& text) {
  const std::string cleared = (shows_bar.exchange(false) ? "\r\x1b[K" : "") + text;
  static_cast<void>(std::fwrite(cleared.data(), 1, cleared.size(), stderr));
}

bool CanRedraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

size_t TerminalColumns() {
  constexpr size_t kUsual = 80;
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsual;
}

// The bar takes what room the text leaves, as a line that wrapped could not be redrawn.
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

void DrawBar(const jobs::Progress& progress) {
  WriteToStderr("\r\x1b[K" + WithBar(progress.text, progress.fraction));
  shows_bar = true;
}

void NoteProgress(const jobs::Progress& progress) {
  if (!progress.ends_epoch && progress.seconds >= kSecondsBetweenLines) Note(progress.text);
}

}  // namespace

void Mute() { is_muted = true; }

void Print(std::string_view text) {
  if (is_muted) return;
  WriteToStderr("");
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write to standard output: " + std::generic_category().message(errno));
  }
}

void Note(std::string_view line) {
  if (!is_muted) WriteToStderr(StrCat(line, "\n"));
}

void Observe(jobs::RunOptions& run, bool as_json) {
  run.names_flags = true;
  run.on_note = run.on_status = &Note;
  run.on_report = [=](const jobs::Report& piece) { Print(as_json ? piece.json : piece.text); };
  run.evaluates_epochs = false;
  if (is_muted) return;
  run.on_progress = CanRedraw() ? &DrawBar : &NoteProgress;
  if (!CanRedraw()) run.progress_seconds = kSecondsBetweenLines;
}

}  // namespace hedgerow::cli
