#include "data/feed.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "data/cells.h"
#include "data/feed_value.h"
#include "data/line_reader.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow {
namespace {

// Takes the parser's events for one line. Unlike a document, they keep the text of each number
// and every repeat of a name. Depth 1 is inside the line's object.
class FeedHandler final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit FeedHandler(std::span<const FeedTarget> targets)
      : targets_(targets), given_(targets.size()) {}

  // The variable whose value is being read, if any.
  const FeedTarget* target() const { return target_; }

  bool null() override { return NotANumber("null"); }
  bool boolean(bool value) override { return NotANumber(value ? "true" : "false"); }
  bool string(std::string& text) override {
    return NotANumber(StrCat("the string ", Quoted{text}));
  }
  bool binary(binary_t& /*bytes*/) override { return NotANumber("binary data"); }

  bool number_integer(int64_t value) override { return Integer(value); }
  bool number_unsigned(uint64_t value) override { return Integer(value); }
  bool number_float(double /*value*/, const std::string& text) override {
    if (Wanted()) Numbers().AddDecimal(text);
    return EndValue();
  }

  bool start_array(size_t /*size*/) override {
    if (Wanted()) {
      if (in_lod_ && depth_ == 3) {
        Require(value_.lod->size() < limits::kLodLevels, "the LoD is past the limit of ",
                limits::kLodLevels, " levels");
        numbers_ = &value_.lod->emplace_back(DataType::kInt64);
      }
      if (!in_lod_ || depth_ > 2) Numbers().Open();
    }
    return Descend();
  }

  bool end_array() override {
    --depth_;
    if (Wanted() && (!in_lod_ || depth_ > 2)) Numbers().Close();
    return EndValue();
  }

  bool start_object(size_t /*size*/) override {
    if (depth_ > 1) NotANumber("an object");
    if (depth_ == 1) value_.data.reset();
    return Descend();
  }

  bool key(std::string& name) override {
    if (depth_ == 1) {
      BeginVariable(name);
    } else if (Wanted()) {
      BeginPart(name);
    }
    return true;
  }

  bool end_object() override {
    if (--depth_ > 0) return EndValue();
    for (size_t i = 0; i < targets_.size(); ++i) {
      Require(given_[i] || targets_[i].variable == nullptr, "the feed has no value for ",
              Quoted{targets_[i].name});
    }
    return true;
  }

  bool parse_error(size_t position, const std::string& token,
                   const nlohmann::json::exception& error) override {
    constexpr int kNumberOverflow = 406;
    Require(error.id != kNumberOverflow, "the number ", Quoted{token}, " is out of range");
    // The library's reason stands between its own position and its copy of the token.
    std::string_view reason = error.what();
    reason.remove_prefix(std::min(reason.find("- "), reason.size() - 2) + 2);
    constexpr size_t kShownBytes = 40;
    const size_t shown = std::min(token.size(), kShownBytes);
    Refuse("invalid JSON at byte ", position, ", after ",
           Quoted{std::string_view(token).substr(token.size() - shown)}, ": ",
           reason.substr(0, reason.find("; last read")));
  }

 private:
  // Whether the value being read goes anywhere.
  bool Wanted() const {
    Require(depth_ > 0, R"(a line of a feed must be a JSON object, such as {"x": [1, 2]})");
    return target_->variable != nullptr;
  }

  NumberArray& Numbers() const {
    Require(numbers_ != nullptr, "\"lod\" must be an array of arrays of offsets, such as [[0, 2]]");
    return *numbers_;
  }

  bool NotANumber(std::string_view found) {
    Require(!Wanted(), "expected a number, but found ", found);
    return EndValue();
  }

  template <typename T>
  bool Integer(T value) {
    if (Wanted()) Numbers().AddInteger(static_cast<int64_t>(value), static_cast<float>(value));
    return EndValue();
  }

  bool Descend() {
    Require(++depth_ <= limits::kNesting, "the line is nested past the limit of ", limits::kNesting,
            " levels");
    return true;
  }

  bool EndValue() {
    if (in_lod_ && depth_ == 3) numbers_ = nullptr;
    if (depth_ == 1) {
      if (Wanted()) AssignFeedValue(value_, *target_);
      target_ = nullptr;
    }
    return true;
  }

  void BeginVariable(const std::string& name) {
    const auto found = std::ranges::find(targets_, name, &FeedTarget::name);
    if (found == targets_.end()) {
      Refuse(Quoted{name}, " is not a variable that can be fed",
             Suggest(name, NamesOf(std::vector(targets_.begin(), targets_.end()))));
    }
    Require(!given_[found - targets_.begin()], Quoted{name}, " is given twice");
    given_[found - targets_.begin()] = true;
    target_ = &*found;
    value_ = {};
    in_lod_ = false;
    numbers_ = &value_.data.emplace(found->declared.dtype);
  }

  void BeginPart(const std::string& name) {
    using Names = std::vector<std::string>;
    const Names known =
        target_->declared.kind == VarKind::kTensor ? Names{"data", "lod"} : Names{"values", "keys"};
    if (!std::ranges::contains(known, name)) {
      Refuse("unknown field ", Quoted{name}, Suggest(name, known));
    }
    in_lod_ = name == "lod";
    std::optional<NumberArray>& part = name == "keys" ? value_.keys : value_.data;
    Require(in_lod_ ? !value_.lod : !part, Quoted{name}, " is given twice");
    if (in_lod_) {
      value_.lod.emplace();
      numbers_ = nullptr;
    } else {
      numbers_ = &part.emplace(name == "keys" ? DataType::kInt64 : target_->declared.dtype);
    }
  }

  std::span<const FeedTarget> targets_;
  std::vector<bool> given_;
  int depth_ = 0;
  const FeedTarget* target_ = nullptr;
  FeedValue value_;
  bool in_lod_ = false;
  // Where numbers go. Null between the levels of a LoD.
  NumberArray* numbers_ = nullptr;
};

}  // namespace

void ParseFeedLine(std::string_view line, std::span<const FeedTarget> targets) {
  // The parser would take a zero byte for the end.
  if (line.contains('\0')) RequireText(line);
  FeedHandler handler(targets);
  try {
    nlohmann::json::sax_parse(line, &handler);
  } catch (const InputError&) {
    if (handler.target() == nullptr) throw;
    RethrowWithContext(StrCat("variable ", Quoted{handler.target()->name}));
  }
}

FeedReader::FeedReader(FileSystem& file_system, const std::string& path)
    : lines_(std::make_unique<LineReader>(file_system, path, limits::kFeedLineBytes)) {}

FeedReader::~FeedReader() = default;

bool FeedReader::Next(std::span<const FeedTarget> targets) {
  while (true) {
    const std::optional<std::string_view> line = lines_->Take();
    if (!line) {
      if (lines_->ended()) return false;
      lines_->Refill();
    } else if (!Trim(*line).empty()) {
      WithContext(Where(), [&] { ParseFeedLine(*line, targets); });
      return true;
    }
  }
}

std::string FeedReader::Where() const { return StrCat(lines_->name(), ":", lines_->number()); }

}  // namespace hedgerow
