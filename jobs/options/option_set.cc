#include "jobs/options/option_set.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <concepts>

namespace hedgerow::jobs {
namespace {

// Sums of counts below this cannot overflow.
constexpr double kLargestCount = 0x1p60;

template <typename Number>
std::optional<Number> ParseWhole(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

// `shown` is the value as the message is to show it.
template <typename Number>
void RequireValid(const OptionSpec& spec, std::optional<Number> number, const std::string& shown) {
  const double most = std::signed_integral<Number> ? std::min(spec.most, kLargestCount) : spec.most;
  const auto value = static_cast<double>(number.value_or(0));
  if (number && std::isfinite(value) && value >= spec.least && value <= most) return;
  const auto bound = [](double x) { return StrCat(static_cast<Number>(x)); };
  std::string range = std::isinf(spec.least) ? "" : " from " + bound(spec.least);
  // A bound just below 1 stands for an open one.
  if (!range.empty()) {
    range += std::isinf(most)                   ? " up"
             : most == std::nextafter(1.0, 0.0) ? " to below 1"
                                                : " to " + bound(most);
  }
  Refuse("--", spec.name, " is ", shown, ", but must be a ", std::integral<Number> ? "whole " : "",
         "number", range);
}

template <typename Number>
Number ReadNumber(const OptionSpec& spec, std::string_view text) {
  const std::optional<Number> number = ParseWhole<Number>(text);
  RequireValid(spec, number, StrCat(Quoted{text}));
  return *number;
}

template <typename Field>
void Assign(const OptionSpec& spec, const OptionValue& value, Field& field) {
  if constexpr (std::same_as<Field, Names>) {
    std::ranges::copy(ListOf(spec, value), std::back_inserter(field));
  } else if constexpr (std::same_as<Field, std::string>) {
    field = TextOf(spec, value);
  } else if constexpr (std::same_as<Field, bool>) {
    const std::string& text = TextOf(spec, value);
    field = IsTrue(text);
    Require(field || text == "false" || text == "no" || text == "0", "--", spec.name, " is ",
            Quoted{text}, ", but must be true or false");
  } else if constexpr (std::is_arithmetic_v<Field>) {
    field = ReadNumber<Field>(spec, TextOf(spec, value));
  } else {
    Assign(spec, value, field.emplace());
  }
}

template <typename Field>
void CheckField(const OptionSpec& spec, const Field& field) {
  if constexpr (std::is_arithmetic_v<Field> && !std::same_as<Field, bool>) {
    RequireValid<Field>(spec, field, StrCat(field));
  } else if constexpr (requires { field.has_value(); }) {
    if (field) CheckField(spec, *field);
  }
}

// Nothing for "auto". Each answer has two spellings.
std::optional<bool> IsFirstAnswer(const char* name, const std::string& text, const Names& first,
                                  const Names& second) {
  if (text == "auto") return std::nullopt;
  const bool is_first = std::ranges::contains(first, text);
  Require(is_first || std::ranges::contains(second, text), "--", name, " is ", Quoted{text},
          ", but must be auto, ", first[0], " or ", second[0]);
  return is_first;
}

void SetSeparator(const std::string& text, Files& files) {
  if (text == "auto") return;
  const bool is_tab = text == "tab" || text == "\\t";
  Require(is_tab || text == "space" || text.size() == 1, "--separator is ", Quoted{text},
          ", but must be tab, space or one ASCII character other than a quote");
  files.separator = is_tab ? '\t' : text == "space" ? ' ' : text[0];
}

constexpr OptionSpec kMaxBadLines = {
    "max_bad_lines", "N: Skip up to N bad lines in each read of the data, and report them."};

struct FileOption {
  OptionSpec spec;
  void (*set)(const std::string& text, Files& files);
};

constexpr FileOption kFileOptions[] = {
    {{"format",
      "NAME: The format of the data: auto, csv, tsv, criteo, jsonl, parquet, libsvm, libffm, vw, "
      "multislot, slot_feasign, feasign_slot or idx. Default: auto."},
     [](const std::string& text, Files& files) { files.format = text == "auto" ? "" : text; }},
    {{"encoding",
      "NAME: The encoding of text that is not UTF-8 and has no byte-order mark, such as "
      "windows-1252."},
     [](const std::string& text, Files& files) { files.encoding = text; }},
    {{"header", "ANSWER: Whether a table's first row names its columns: auto, yes or no."},
     [](const std::string& text, Files& files) {
       files.header = IsFirstAnswer("header", text, {"yes", "true"}, {"no", "false"});
     }},
    {{"separator",
      "CHARACTER: What stands between a table's cells: auto, tab, space or that character."},
     &SetSeparator},
    {{"decimal", "MARK: What stands before a number's fraction: auto, point or comma."},
     [](const std::string& text, Files& files) {
       const auto point = IsFirstAnswer("decimal", text, {"point", "."}, {"comma", ","});
       if (point) files.decimal = *point ? '.' : ',';
     }},
    {{"time_format",
      "PATTERN: How times are written: auto, a strptime pattern such as '%d/%m/%Y %H:%M', iso, "
      "unix, seconds or spreadsheet."},
     [](const std::string& text, Files& files) { files.time_format = text == "auto" ? "" : text; }},
    {kMaxBadLines,
     [](const std::string& text, Files& files) {
       files.max_bad_lines = ReadNumber<int64_t>(kMaxBadLines, text);
     }},
    {{"cache", "FOLDER: Keep the parsed examples there, for later epochs and runs."},
     [](const std::string& text, Files& files) { files.cache = text; }},
};

constexpr size_t kNone = std::string_view::npos;

// The --name or --name=value with which the text starts, if it does. A quoted value is left out.
std::string_view FlagAt(std::string_view text) {
  if (text.size() < 3 || !text.starts_with("--") || text[2] < 'a' || text[2] > 'z') return "";
  size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789", 2);
  if (end != kNone && text[end] == '=') end = text.find_first_of(" \n'", end);
  text = text.substr(0, end);
  return text.substr(0, text.find_last_not_of(".,;:)") + 1);
}

std::string KeywordOf(std::string_view flag) {
  const size_t end = std::min(flag.find('='), flag.size());
  std::string_view name = flag.substr(2, end - 2);
  if (name == "set") name = "overrides";
  if (name == "train") name = "data";
  return StrCat("`", name, flag.substr(end), "`");
}

size_t EndOfValueName(std::string_view help) {
  const size_t end = help.find(": ");
  return end < help.find(' ') ? end : 0;
}

}  // namespace

std::string_view Option::ValueName() const { return {spec.help, EndOfValueName(spec.help)}; }

std::string_view Option::Description() const {
  return spec.help + (ValueName().empty() ? 0 : ValueName().size() + 2);
}

template <typename Field>
void OptionSet::Add(const OptionSpec& spec, Field* field) {
  Add({spec, [=](const OptionValue& value) { Assign(spec, value, *field); },
       [=] { CheckField(spec, *field); }});
}

template void OptionSet::Add(const OptionSpec&, bool*);
template void OptionSet::Add(const OptionSpec&, int*);
template void OptionSet::Add(const OptionSpec&, int64_t*);
template void OptionSet::Add(const OptionSpec&, double*);
template void OptionSet::Add(const OptionSpec&, std::string*);
template void OptionSet::Add(const OptionSpec&, Names*);
template void OptionSet::Add(const OptionSpec&, std::optional<bool>*);
template void OptionSet::Add(const OptionSpec&, std::optional<int64_t>*);
template void OptionSet::Add(const OptionSpec&, std::optional<uint64_t>*);
template void OptionSet::Add(const OptionSpec&, std::optional<double>*);

void OptionSet::Add(const OptionSpec& spec, std::optional<Data>* field) {
  takes_data_ = true;
  Add({spec, [this, spec, field](const OptionValue& value) {
         if (const auto* data = std::get_if<Data>(&value)) {
           *field = *data;
         } else if (const auto* text = std::get_if<std::string>(&value)) {
           paths_.emplace_back(field, Names{*text});
         } else {
           paths_.emplace_back(field, ListOf(spec, value));
         }
       }});
}

void OptionSet::AddFileOptions(const Names& names) {
  for (const FileOption& option : kFileOptions) {
    if (!std::ranges::contains(names, option.spec.name)) continue;
    Add({option.spec, [this, &option](const OptionValue& value) {
           option.set(TextOf(option.spec, value), files_);
           file_option_ = option.spec.name;
         }});
  }
}

const Option* OptionSet::Find(std::string_view name) const {
  const auto found = std::ranges::find(options_, name, [](auto& one) { return one.spec.name; });
  return found != options_.end() ? &*found : nullptr;
}

void OptionSet::Finish() {
  if (file_option_ != nullptr && takes_data_ && paths_.empty()) {
    Refuse("--", file_option_, " is for data that is given by its paths, and there is none");
  }
  for (auto& [field, paths] : paths_) *field = FilesAt(paths);
}

Files OptionSet::FilesAt(std::vector<std::string> paths) const {
  Files files = files_;
  files.paths = std::move(paths);
  return files;
}

void OptionSet::Check() const {
  for (const Option& option : options_) {
    if (option.check) option.check();
  }
}

const std::string& TextOf(const OptionSpec& spec, const OptionValue& value) {
  Require(std::holds_alternative<std::string>(value), "--", spec.name, " takes a single value");
  return std::get<std::string>(value);
}

Names ListOf(const OptionSpec& spec, const OptionValue& value) {
  if (const auto* names = std::get_if<Names>(&value)) return *names;
  const auto* text = std::get_if<std::string>(&value);
  Require(text != nullptr, "--", spec.name, " takes a plain list");
  if (Option{spec, nullptr}.IsRepeatable()) return {*text};
  Names names = SplitNames(*text);
  Require(text->empty() || !names.empty(), "--", spec.name, " has no value");
  return names;
}

bool IsTrue(std::string_view text) { return text == "true" || text == "yes" || text == "1"; }

double NumberOf(const OptionSpec& spec, std::string_view text) {
  return ReadNumber<double>(spec, text);
}

void RequireInRange(const OptionSpec& spec, double number) { CheckField(spec, number); }

std::string AsKeywords(std::string_view message) {
  std::string spelt;
  char quote = 0;
  for (size_t at = 0; at < message.size(); ++at) {
    const char c = message[at];
    const bool starts_word = at == 0 || std::string_view(" \n(").find(message[at - 1]) != kNone;
    if (quote != 0) {
      if (c == '\\' && at + 1 < message.size()) spelt += message[at++];
      if (c == quote) quote = 0;
    } else if (starts_word && (c == '\'' || c == '`')) {
      quote = c;
    } else if (const std::string_view flag = starts_word ? FlagAt(message.substr(at)) : "";
               !flag.empty()) {
      spelt += KeywordOf(flag);
      at += flag.size() - 1;
      continue;
    }
    spelt += message[at];
  }
  return spelt;
}

void RethrowAsKeywords() {
  try {
    throw;
  } catch (const InputError& error) {
    throw InputError(AsKeywords(error.what()));
  } catch (const Cancelled& error) {
    throw Cancelled(AsKeywords(error.what()));
  } catch (const Error& error) {
    throw Error(AsKeywords(error.what()));
  }
}

Names SplitNames(std::string_view list, char separator) {
  Names names;
  for (const std::string& name : Split(list, separator)) {
    if (!Trim(name).empty()) names.emplace_back(Trim(name));
  }
  return names;
}

}  // namespace hedgerow::jobs
