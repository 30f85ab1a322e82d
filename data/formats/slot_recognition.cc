#include <algorithm>
#include <charconv>
#include <set>

#include "data/cells.h"
#include "data/formats/slot_recognition.h"
#include "data/formats/tokens.h"

namespace hedgerow {
namespace {

using FirstLines = std::vector<std::string_view>;

// How a line suits a format. One with a bad token still suits it in part.
enum class Suits : uint8_t { kNot, kPartly, kWholly };

// A table's header or title does not suit, and a bad line further on must not hide the format.
bool MostSuit(const FirstLines& lines, Suits (*suits)(std::string_view line)) {
  if (suits(lines.front()) == Suits::kNot) return false;
  size_t partly = 0;
  size_t wholly = 0;
  for (const std::string_view line : lines) {
    const Suits result = suits(line);
    if (result != Suits::kNot) ++partly;
    if (result == Suits::kWholly) ++wholly;
  }
  return 2 * partly > lines.size() && 2 * wholly >= lines.size();
}

bool HasAnyOf(std::string_view text, std::string_view bytes) {
  return text.find_first_of(bytes) != std::string_view::npos;
}

// Also `nan` and what is out of range, which the parser refuses with a better message.
bool IsNumeral(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  return !text.empty() && std::from_chars(text.begin(), text.end(), value).ptr == text.end();
}

// Not the hours or minutes of 09:05.
bool IsIndex(std::string_view text) { return IsDigits(text) && (text == "0" || text[0] != '0'); }

bool IsPlainWord(std::string_view text) { return !text.empty() && !HasAnyOf(text, ",;|\"{}:"); }

// As in 1,3, which is recognised so that the parser can say what is wrong with it.
bool IsLabelList(std::string_view text) { return std::ranges::all_of(Split(text, ','), IsIndex); }

bool IsIndexValue(std::string_view token) {
  const ColonPair pair(token);
  return pair.left == "qid" || (IsIndex(pair.left) && IsNumeral(pair.right));
}

bool IsFieldIndexValue(std::string_view token) {
  const ColonPair pair(token);
  return IsIndex(pair.left) && IsIndexValue(pair.right);
}

bool IsSlotValue(std::string_view token) {
  const ColonPair pair(token);
  return IsPlainWord(pair.left) && (IsNumeral(pair.right) || ParseTruth(pair.right));
}

Suits TokensSuit(Tokens tokens, bool (*suits)(std::string_view token)) {
  bool any = false;
  bool all = true;
  for (; !tokens.done() && !tokens.token().starts_with('#'); tokens.Advance()) {
    const bool suited = suits(tokens.token());
    any = any || suited;
    all = all && suited;
  }
  if (!any) return Suits::kNot;
  return all ? Suits::kWholly : Suits::kPartly;
}

// A word before a tab is more likely a table's cell than a label.
Suits LabelAndTokensSuit(std::string_view line, bool (*suits)(std::string_view token)) {
  Tokens tokens(line);
  const std::string_view label = ColonPair(tokens.token()).left;
  const bool is_word = IsPlainWord(label) && !HasAnyOf(line, "\t");
  if (!IsNumeral(label) && !is_word && !IsLabelList(tokens.token())) return Suits::kNot;
  if (!suits(tokens.token())) tokens.Advance();
  return TokensSuit(tokens, suits);
}

Suits SuitsLibSvm(std::string_view line) { return LabelAndTokensSuit(line, IsIndexValue); }
Suits SuitsLibFfm(std::string_view line) { return LabelAndTokensSuit(line, IsFieldIndexValue); }

Suits SuitsPairs(std::string_view line) {
  const Tokens tokens(line);
  const ColonPair first(tokens.token());
  if (!first.has_colon || !IsPlainWord(first.left)) return Suits::kNot;
  return TokensSuit(tokens, IsSlotValue);
}

// Labels that the parser refuses count too, so that it can say why.
Suits SuitsVowpalWabbit(std::string_view line) {
  const size_t bar = line.find('|');
  if (bar == std::string_view::npos) return Suits::kNot;
  const std::string_view head = line.substr(0, bar);
  const std::string_view body = Trim(line.substr(bar));
  if (HasAnyOf(head, "\t;\"{\x01") || head.contains("::") || !HasAnyOf(body, " "))
    return Suits::kNot;
  const Tokens tokens(head);
  const std::string_view first = tokens.token();
  // As in a table drawn with bars.
  if (first.empty()) return body.ends_with('|') ? Suits::kNot : Suits::kWholly;
  if (first.starts_with('\'')) return Suits::kWholly;
  // As in a table separated by bars.
  if (first.size() == Trim(head).size() && !head.ends_with(' ')) return Suits::kNot;
  if (IsNumeral(ColonPair(first).left) && !HasAnyOf(first, ",")) return Suits::kWholly;
  const bool is_word = IsPlainWord(first) && tokens.Peek().empty();
  const bool is_label = ParseTruth(first) || first == "shared" || (is_word && !IsBlank(body[1]));
  return is_label ? Suits::kWholly : Suits::kNot;
}

// A line with only a tag could be a row of a table that is separated by bars. A line with a label
// among such lines shows that it is not.
bool HasTagsAmongLabels(const FirstLines& lines) {
  bool has_label = false;
  for (const std::string_view line : lines) {
    const std::string_view head = line.substr(0, line.find('|'));
    const bool suits = SuitsVowpalWabbit(line) == Suits::kWholly;
    const bool is_tag = head.size() < line.size() && IsPlainWord(head) && !HasAnyOf(head, " \t") &&
                        !IsNumeral(head) && HasAnyOf(line, " ");
    if (!suits && !is_tag) return false;
    has_label = has_label || (suits && IsNumeral(Tokens(head).token()));
  }
  return has_label;
}

Suits SuitsMultiSlot(std::string_view line) {
  if (HasAnyOf(Trim(line), "\t,;") || !IsDigits(Tokens(line).token())) return Suits::kNot;
  const std::vector<SlotOutline> slots = OutlineSlots(line);
  const auto is_filled = [](const SlotOutline& slot) {
    return slot.count > 0 && IsNumeral(slot.last_value);
  };
  return slots.size() > 1 && std::ranges::all_of(slots, is_filled) ? Suits::kWholly
                                                                   : Suits::kPartly;
}

// What tells the formats apart in which every token of a line is `a:b`.
struct PairTraits {
  // Slot 1 of `feasign:slot` is there once and holds a label, or is not there at all.
  bool has_label_slot = false;
  bool has_word_on_left = false;
  bool repeats_left = false;
  bool has_id_on_left = false;
  bool has_id_on_right = false;
  bool has_only_digits_on_right = true;

  explicit PairTraits(std::string_view line) {
    // More than any value, index or slot's number is likely to have.
    constexpr size_t kIdDigits = 12;
    std::set<std::string_view> lefts;
    int ones = 0;
    for (Tokens tokens(line); !tokens.done() && tokens.token()[0] != '#'; tokens.Advance()) {
      if (!IsSlotValue(tokens.token())) continue;
      const ColonPair pair(tokens.token());
      if (pair.right == kLabelSlot) has_label_slot = ++ones == 1 && ParseTruth(pair.left);
      has_word_on_left = has_word_on_left || (!IsNumeral(pair.left) && pair.left != "qid");
      repeats_left = repeats_left || (tokens.number() > 1 && !lefts.insert(pair.left).second);
      has_id_on_left = has_id_on_left || pair.left.size() >= kIdDigits;
      has_id_on_right = has_id_on_right || (pair.right.size() >= kIdDigits && IsDigits(pair.right));
      has_only_digits_on_right = has_only_digits_on_right && IsDigits(pair.right);
    }
    // Without a label, only the size of the ids tells.
    if (ones == 0) has_label_slot = has_id_on_left;
  }

  bool SuggestsFeasignSlot() const {
    return has_label_slot && has_only_digits_on_right && !has_word_on_left && !has_id_on_right;
  }
  bool SuggestsSlotFeasign() const { return has_word_on_left || repeats_left || has_id_on_right; }
};

// Whether the lines start with one slot that holds labels: LibSVM would have one label, and
// weights of 0 and 1.
bool StartWithLabelSlot(const FirstLines& lines) {
  const std::string_view slot = ColonPair(Tokens(lines.front()).token()).left;
  std::set<std::string_view> values;
  for (const std::string_view line : lines) {
    const ColonPair first(Tokens(line).token());
    if (first.left != slot || !ParseTruth(first.right)) return false;
    values.insert(first.right);
  }
  return values.size() > 1;
}

std::string_view RecognisePairs(const FirstLines& lines) {
  size_t feasign_first = 0;
  size_t slot_first = 0;
  for (const std::string_view line : lines) {
    const PairTraits traits(line);
    if (traits.SuggestsFeasignSlot()) ++feasign_first;
    if (traits.SuggestsSlotFeasign()) ++slot_first;
  }
  if (StartWithLabelSlot(lines)) return kSlotFeasign;
  if (2 * feasign_first > lines.size()) return kFeasignSlot;
  return 2 * slot_first >= lines.size() ? kSlotFeasign : kLibSvm;
}

}  // namespace

std::string_view RecogniseSlots(const std::vector<std::string>& lines) {
  // Comments, and examples with only a label, say nothing of the format.
  FirstLines telling;
  for (const std::string& line : lines) {
    if (!Trim(line).starts_with('#') && !IsNumeral(Trim(line))) telling.emplace_back(line);
  }
  if (telling.empty()) return {};
  if (MostSuit(telling, SuitsVowpalWabbit) || HasTagsAmongLabels(telling)) return kVowpalWabbit;
  if (MostSuit(telling, SuitsLibFfm)) return kLibFfm;
  if (MostSuit(telling, SuitsPairs)) return RecognisePairs(telling);
  if (MostSuit(telling, SuitsLibSvm)) return kLibSvm;
  if (MostSuit(telling, SuitsMultiSlot)) return kMultiSlot;
  return {};
}

}  // namespace hedgerow
