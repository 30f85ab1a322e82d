#include "data/formats/jsonl_parser.h"

#include <simdjson.h>

#include <algorithm>

#include "data/cells.h"
#include "data/row.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "kernels/cpu/text_scan.h"
#include "kernels/cpu/text_words.h"

namespace hedgerow {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(cpu::kTextPadding >= simdjson::SIMDJSON_PADDING);

// Skips a byte from that choice, or a run of digits, and says whether there was one.
bool SkipEither(std::string_view& text, char a, char b) {
  if (text.empty() || (text.front() != a && text.front() != b)) return false;
  text.remove_prefix(1);
  return true;
}

bool SkipJsonDigits(std::string_view& text) {
  const size_t size = text.size();
  while (!text.empty() && text.front() >= '0' && text.front() <= '9') text.remove_prefix(1);
  return text.size() < size;
}

// simdjson checks a number only as it converts it, and refuses those that need over 64 bits.
bool IsJsonNumber(std::string_view text) {
  SkipEither(text, '-', '-');
  if (!SkipEither(text, '0', '0') && !SkipJsonDigits(text)) return false;
  if (SkipEither(text, '.', '.') && !SkipJsonDigits(text)) return false;
  if (!SkipEither(text, 'e', 'E')) return text.empty();
  SkipEither(text, '+', '-');
  return SkipJsonDigits(text) && text.empty();
}

[[gnu::always_inline]] inline std::string_view TokenOf(ondemand::value& value) {
  std::string_view token = value.raw_json_token();
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
  return token;
}

// Moves the members of one record into a row. It visits every value, as simdjson checks no other.
// What is not inlined takes a copy of a value, so that the usual members' stay in registers.
class JsonWalk {
 public:
  JsonWalk(const ColumnIndex& sources, const JsonListeners& listeners, std::string_view record,
           Row& row)
      : sources_(&sources), listeners_(&listeners), record_(record), row_(&row) {}

  // `parent` is the object's column name, and null for the record itself.
  void ReadObject(ondemand::object object, const std::string_view* parent, int depth) {
    RequireDepth(depth);
    for (auto member : object) {
      // A copy would cost more than reading it.
      if (member.error() != simdjson::SUCCESS) throw simdjson::simdjson_error(member.error());
      ondemand::field& field = member.value_unsafe();
      std::string_view name = KeyOf(field);
      if (parent != nullptr) name = row_->NewText().append(*parent).append(".").append(name);
      Require(std::ssize(name) <= limits::kNameBytes, "the key ", Quoted{name}, " has more than ",
              limits::kNameBytes, " bytes");
      ReadMember(name, field.value(), depth);
    }
  }

  [[noreturn]] void RefuseAt(const char* place) const {
    const auto offset = static_cast<size_t>(place - record_.data());
    Require(offset < record_.size(), "the JSON is broken: the line does not end with the '}' that ",
            "closes its object");
    Refuse("the JSON is broken from byte ", offset + 1, " on: ", Quoted{record_.substr(offset)});
  }

 private:
  static void RequireDepth(int depth) {
    Require(depth <= limits::kNesting, "the JSON is nested more than ", limits::kNesting, " deep");
  }

  [[gnu::always_inline]] void ReadMember(std::string_view name, ondemand::value& value, int depth) {
    const std::string_view token = TokenOf(value);
    if (token == "{") {
      AllowObject(name);
      ReadObject(value.get_object(), &name, depth + 1);
    } else if (token == "[") {
      ReadArray(name, value, depth + 1);
    } else {
      const std::string_view text = TextOf(value, token);
      NewCell(name, !text.empty()).Set(text);
    }
  }

  // An object that was null on some lines of the sample is a column itself, always empty.
  void AllowObject(std::string_view name) {
    const int source = sources_->Find(name);
    if (source == ColumnIndex::kNone || !sources_->required(source)) return;
    const std::string prefix = sources_->name(source) + ".";
    bool has_members = false;
    for (int other = 0; other < sources_->size() && !has_members; ++other) {
      has_members = sources_->name(other).starts_with(prefix);
    }
    Require(has_members, "column ", Quoted{name},
            " is an object; its members are columns of their ", "own, whose names start with ",
            Quoted{prefix});
    NewCell(name, false).Set({});
  }

  void ReadArray(std::string_view name, ondemand::value value, int depth) {
    thread_local std::vector<std::string_view> items;
    items.clear();
    bool flat = true;
    for (ondemand::value item : value.get_array()) {
      const std::string_view token = TokenOf(item);
      if (token == "{" || token == "[") {
        flat = false;
        Check(item, depth + 1);
      } else {
        items.push_back(TextOf(item, token));
      }
    }
    if (flat) {
      Cell& cell = NewCell(name, !items.empty());
      cell.BeginList();
      for (const std::string_view item : items) cell.Add(item);
      return;
    }
    const int source = sources_->Find(name);
    Require(source == ColumnIndex::kNone || !sources_->required(source), "column ", Quoted{name},
            " is an array of objects or arrays; a list can hold only single values, and --ignore "
            "leaves a column out");
    if (source == ColumnIndex::kNone && listeners_->unreadable) listeners_->unreadable(name);
  }

  void Check(ondemand::value& value, int depth) {
    const std::string_view token = TokenOf(value);
    if (token == "{") {
      RequireDepth(depth);
      for (ondemand::field field : value.get_object()) {
        KeyOf(field);
        Check(field.value(), depth + 1);
      }
    } else if (token == "[") {
      RequireDepth(depth);
      for (ondemand::value item : value.get_array()) Check(item, depth + 1);
    } else {
      TextOf(value, token);
    }
  }

  [[gnu::always_inline]] Cell& NewCell(std::string_view name, bool has_value) {
    Cell& cell = row_->Named(name);
    Require(cell.form() == Cell::Form::kAbsent, "the key ", Quoted{name}, " occurs twice");
    const bool is_other = !row_->others().empty() && &cell == &row_->others().back().cell;
    if (is_other && has_value && listeners_->other) listeners_->other(name);
    return cell;
  }

  [[gnu::always_inline]] std::string_view KeyOf(ondemand::field& field) {
    // simdjson has made sure that every string ends.
    const char* const begin = field.key().raw();
    const char* const end = begin + cpu::FindAnyOf<'"', '\\'>({begin, record_.end()});
    if (*end == '"') return {begin, end};
    const std::string_view unescaped = field.unescaped_key();
    return row_->NewText().assign(unescaped);
  }

  [[gnu::always_inline]] std::string_view TextOf(ondemand::value& value, std::string_view token) {
    if (token.starts_with('"')) return StringOf(value, token);
    if (IsJsonNumber(token) || token == "true" || token == "false") return token;
    // Python writes these three, and pandas means a missing value by NaN.
    if (token == "Infinity" || token == "-Infinity") return token;
    if (token != "null" && token != "NaN") RefuseAt(token.data());
    return {};
  }

  [[gnu::always_inline]] std::string_view StringOf(ondemand::value& value, std::string_view token) {
    if (cpu::FindAnyOf<'\\'>(token) == token.size()) {
      return {value.get_raw_json_string().value().raw(), token.size() - 2};
    }
    return Unescaped(value, token);
  }

  std::string_view Unescaped(ondemand::value value, std::string_view token) {
    std::string_view unescaped;
    if (value.get_string().get(unescaped) != simdjson::SUCCESS) RefuseAt(token.data());
    return row_->NewText().assign(unescaped);
  }

  const ColumnIndex* sources_;
  const JsonListeners* listeners_;
  std::string_view record_;
  Row* row_;
};

class JsonParser final : public RecordParser {
 public:
  JsonParser(const ColumnIndex& sources, JsonListeners listeners)
      : sources_(&sources), listeners_(std::move(listeners)) {}

  void Split(std::string_view record, Row& row) const override {
    Require(Trim(record).starts_with('{'), "the line is ", Quoted{record},
            " and not a JSON object");
    // simdjson takes the byte after an unclosed line for a token, and would read on after a comma.
    if (*(record.data() + record.size()) != '\n') {
      record = {row.NewText().assign(record).append(cpu::kTextPadding, '\n').data(), record.size()};
    }
    thread_local ondemand::parser parser;
    ondemand::document document;
    const size_t room = record.size() + simdjson::SIMDJSON_PADDING;
    RequireScanned(parser.iterate(record.data(), record.size(), room).get(document), record);

    JsonWalk walk(*sources_, listeners_, record, row);
    const char* place = record.data() + record.size();
    try {
      walk.ReadObject(document.get_object(), nullptr, 1);
      // There is no location once every token is read.
      if (document.current_location().get(place) != simdjson::SUCCESS) return;
    } catch (const simdjson::simdjson_error& error) {
      const auto found = document.current_location();
      const bool unclosed = error.error() == simdjson::INCOMPLETE_ARRAY_OR_OBJECT;
      if (!unclosed && found.error() == simdjson::SUCCESS) place = found.value_unsafe();
    }
    walk.RefuseAt(place);
  }

 private:
  // simdjson's first stage finds the strings, and does not say where it failed.
  static void RequireScanned(simdjson::error_code error, std::string_view record) {
    if (error == simdjson::SUCCESS) return;
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    RequireText(record);
    Require(error != simdjson::UNCLOSED_STRING,
            "the JSON is broken: a string is still open at the line's end, byte ", record.size());
    Require(error != simdjson::UNESCAPED_CHARS,
            "the JSON is broken: a string holds a tab, which must be written as \\t");
    Refuse("the JSON is broken: ", simdjson::error_message(error));
  }

  const ColumnIndex* sources_;
  JsonListeners listeners_;
};

}  // namespace

std::shared_ptr<const RecordParser> MakeJsonParser(const ColumnIndex& sources,
                                                   JsonListeners listeners) {
  return std::make_shared<JsonParser>(sources, std::move(listeners));
}

}  // namespace hedgerow
