#pragma once

#include <limits>
#include <string_view>

#include "jobs/interface/options.h"

namespace hedgerow::jobs {

// An option's name, help and range. If it takes a value, its help starts with the name of that
// value and a colon; brackets around the name mean that the value may be left out.
struct OptionSpec {
  const char* name;
  const char* help;
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
};

// Text is read as on the command line. A list is taken item by item, so its items may hold commas.
using OptionValue =
    std::variant<std::string, Names, std::vector<Names>, Data, std::vector<SideData>>;

struct Option {
  OptionSpec spec;
  std::function<void(const OptionValue&)> set;
  // Refuses a field that a C++ caller has put out of range. May be null.
  std::function<void()> check = nullptr;

  // "FILES" or "[FILE]", and "" for a switch.
  std::string_view ValueName() const;
  std::string_view Description() const;
  // Whether each value that it is given adds to the earlier ones.
  bool IsRepeatable() const { return Description().ends_with("Repeatable."); }
};

// The options of one job, bound to the fields that they set. The command's flags and Python's
// keywords both come from it. The fields must outlive it.
class OptionSet {
 public:
  OptionSet() = default;
  OptionSet(const OptionSet&) = delete;
  OptionSet& operator=(const OptionSet&) = delete;
  ~OptionSet() = default;

  // The field is a bool or a number, or an optional one, or a string or Names.
  template <typename Field>
  void Add(const OptionSpec& spec, Field* field);
  // Paths become Files with the options of AddFileOptions, in Finish.
  void Add(const OptionSpec& spec, std::optional<Data>* field);
  void Add(Option option) { options_.push_back(std::move(option)); }
  // Those of Files that `names` has, or by default all but `cache`.
  void AddFileOptions(const Names& names = {"format", "encoding", "header", "separator", "decimal",
                                            "time_format", "max_bad_lines"});

  const std::vector<Option>& options() const { return options_; }
  // Null if there is none.
  const Option* Find(std::string_view name) const;

  // Call it once all values are set.
  void Finish();
  Files FilesAt(std::vector<std::string> paths) const;
  void Check() const;

 private:
  std::vector<Option> options_;
  Files files_;
  // The last of the files' options that was set, and whether there is an option to give files by.
  const char* file_option_ = nullptr;
  bool takes_data_ = false;
  std::vector<std::pair<std::optional<Data>*, Names>> paths_;
};

// For options that are read in a way of their own. Each refuses a value of another form.
const std::string& TextOf(const OptionSpec& spec, const OptionValue& value);
Names ListOf(const OptionSpec& spec, const OptionValue& value);
bool IsTrue(std::string_view text);
double NumberOf(const OptionSpec& spec, std::string_view text);
void RequireInRange(const OptionSpec& spec, double number);

// A message for callers that give keywords or fields: --name becomes `name`, but for quoted text.
std::string AsKeywords(std::string_view message);
// Call it in a catch block. Rethrows an Error as the same kind, with its message so spelt.
[[noreturn]] void RethrowAsKeywords();

// The items between the separators, trimmed, without the empty ones.
Names SplitNames(std::string_view list, char separator = ',');

}  // namespace hedgerow::jobs
