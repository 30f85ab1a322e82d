#include "tools/cli/flags.h"

#include <gflags/gflags.h>

#include <charconv>
#include <map>

#include "framework/base/error.h"
#include "framework/base/limits.h"

// The flags of several commands; one that has flags of its own defines them in its file.
// The help of a flag that takes a value starts with the name of that value, in brackets if it
// may be left out.
DEFINE_string(train, "", "FILES: The data to train on.");
DEFINE_string(eval, "", "FILES: Data on which to evaluate the trained model.");
DEFINE_string(data, "", "FILES: The data to read.");
DEFINE_string(
    holdout, "",
    "SHARE: Keep this share of each file, such as 0.1, from training, and evaluate on it. "
    "The model remembers it; 0 clears it.");
DEFINE_string(group_by, "", "COL: Also measure the AUC within each value of this column.");
DEFINE_string(report, "", "FILE: Write a web page with the metrics and their curves.");
DEFINE_string(out, "", "PATH: Where to save the result.");
DEFINE_string(resume, "", "MODEL: Start from all of this model's state.");
DEFINE_string(load, "", "MODEL: Start from all of this model's state.");
DEFINE_string(warm_start, "", "MODEL: Start from whatever in this model fits the program.");
DEFINE_string(feed, "", "FILE: JSON Lines, one step on each; - is standard input.");
DEFINE_string(fetch, "", "NAMES: The variables to print, separated by commas.");
DEFINE_string(place, "cpu", "PLACE: Where to compute: cpu, gpu or gpu:N.");
DEFINE_string(disable_passes, "",
              "NAMES: Any of dead_code, dedup_keys, fusion, read_ahead, overlap, memory_plan and "
              "sparse_kernels.");
DEFINE_string(set, "",
              "PATH=VALUE: Override a field of the program, as in fc1.size=200. Repeatable.");
DEFINE_string(plugin, "", "FILE: Load a library of operators. Repeatable.");
DEFINE_int64(epochs, 1, "N: Passes over the training data.");
DEFINE_int64(batch_size, 1024, "N: Examples in a step.");
DEFINE_int64(threads, 0, "N: Threads; by default, the cores available. No result depends on it.");
DEFINE_int64(
    keep, 0,
    "N: Keep the last N states, for `rollback`. The folder remembers it; a new one keeps 2.");
DEFINE_int64(deltas, 0, "N: Follow each full save with up to N that hold only what changed.");
DEFINE_int64(rows, 100000, "N: Rows to write.");
DEFINE_int64(first_row, 0,
             "N: The row to start at, so that a test file can follow a training file.");
DEFINE_uint64(seed, 1, "N: The source of all random numbers. 0 draws one from the system.");
DEFINE_bool(overwrite, false, "Replace a `daily` model, an export, or a file of another kind.");
DEFINE_bool(json, false, "Print the result as one line of JSON.");
DEFINE_bool(expand, false, "Show layers, gradients, hooks and optimizers as plain operators.");
DEFINE_bool(plan, false, "Show what a training step really runs, after all passes.");
DEFINE_bool(markdown, false, "Print the whole reference, as the manual has it.");

namespace hedgerow::cli {
namespace {

struct Range {
  uint64_t least;
  uint64_t most;
};

Range RangeOf(const std::string& name) {
  constexpr uint64_t kMostRows = uint64_t{1} << 60;
  if (name == "epochs" || name == "keep" || name == "patience") return {1, INT32_MAX};
  if (name == "batch_size") return {1, limits::kBatchSize};
  if (name == "rank_timeout") return {1, INT32_MAX};
  if (name == "gpus") return {1, 64};
  if (name == "port") return {0, UINT16_MAX};
  if (name == "max_request_bytes" || name == "max_connections") return {1, 1 << 30};
  if (name == "threads") return {1, limits::kThreads};
  if (name == "seed") return {0, UINT64_MAX};
  return {0, kMostRows};
}

// gflags alone would also take hexadecimal, and a leading space.
std::string CheckedNumber(const std::string& name, const std::string& text) {
  const Range range = RangeOf(name);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  Require(error == std::errc() && end == text.data() + text.size() && number >= range.least &&
              number <= range.most,
          "--", name, " is ", Quoted{text}, ", but must be a whole number from ", range.least,
          " to ", range.most);
  return StrCat(number);
}

gflags::CommandLineFlagInfo InfoOf(const std::string& name) {
  return gflags::GetCommandLineFlagInfoOrDie(name.c_str());
}

std::vector<std::string>& ValuesOf(const std::string& name) {
  static std::map<std::string, std::vector<std::string>> values;
  return values[name];
}

}  // namespace

void SetFlag(const std::string& name, const std::string& value) {
  std::vector<std::string>& values = ValuesOf(name);
  if (!values.empty() && values.back() != value && name != "set" && name != "plugin" &&
      name != "group" && name != "unset") {
    Refuse("--", name, " is given twice, as ", Quoted{values.back()}, " and as ", Quoted{value},
           InfoOf(name).description.starts_with("FILES") ? "; separate files with commas" : "");
  }
  // An empty variable in a script must not turn --out=$DIR into saving nothing.
  Require(!value.empty() || name == "fetch" || name == "disable_passes", "--", name,
          " has no value");
  values.push_back(value);
  const bool number = InfoOf(name).type.ends_with("int64");
  const std::string checked = number ? CheckedNumber(name, value) : value;
  Require(!gflags::SetCommandLineOption(name.c_str(), checked.c_str()).empty(), "--", name, " is ",
          Quoted{value}, ", but must be true or false");
}

bool IsSwitch(const std::string& name) {
  const gflags::CommandLineFlagInfo info = InfoOf(name);
  return info.type == "bool" || info.description.starts_with('[');
}
bool WasGiven(const std::string& name) { return !ValuesOf(name).empty(); }
const std::vector<std::string>& RepeatedFlag(const std::string& name) { return ValuesOf(name); }

std::optional<double> ParseDouble(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string FlagUsage(const std::string& name) {
  const gflags::CommandLineFlagInfo info = InfoOf(name);
  if (info.type == "bool") return "--" + name;
  const std::string value = info.description.substr(0, info.description.find(": "));
  return StrCat("--", name, value.starts_with('[') ? "[=" + value.substr(1) : "=" + value);
}

std::string DescribeFlag(const std::string& name) {
  const gflags::CommandLineFlagInfo info = InfoOf(name);
  const size_t start = info.type == "bool" ? 0 : info.description.find(": ") + 2;
  // A default of 0 stands for "not given".
  const bool has_default =
      !IsSwitch(name) && !info.default_value.empty() && info.default_value != "0";
  return StrCat("  ", FlagUsage(name), "\n      ", info.description.substr(start),
                has_default ? StrCat(" Default: ", info.default_value, ".") : "", "\n");
}

}  // namespace hedgerow::cli
