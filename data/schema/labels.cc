#include "data/schema/labels.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "data/cells.h"
#include "data/features/decimal_mark.h"
#include "data/schema/entries.h"
#include "data/schema/label_counts.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

using LabelWords = std::vector<std::string>;

constexpr size_t kFewClasses = 20;

bool IsTruthWord(const std::string& text) { return ParseTruth(text).has_value(); }
std::optional<double> NumberOfWord(const std::string& text) { return ParseWithDecimal(text, '.'); }
bool IsNumberWord(const std::string& text) { return NumberOfWord(text).has_value(); }
bool IsFractionWord(const std::string& text) {
  const double number = ParseWideNumber(text).value_or(0);
  return number > 0 && number < 1;
}
bool IsAmong(const LabelWords& words, const std::string& text) {
  return std::ranges::any_of(words, [&](const std::string& word) { return SameLabel(word, text); });
}

class LabelSettler {
 public:
  LabelSettler(const SchemaRequest& request, LabelCounts& counts, LabelUse use, SchemaColumn& label)
      : request_(&request), counts_(&counts), use_(std::move(use)), label_(&label) {}

  void TakeFlags() {
    const ColumnFlags& flags = request_->flags;
    if (flags.positive.empty() && !flags.positive_from) return;
    Forget();
    label_->mutable_positive()->Assign(flags.positive.begin(), flags.positive.end());
    if (flags.positive_from) label_->set_positive_from(*flags.positive_from);
    words_from_flag_ = true;
  }

  void Settle() {
    if (use_.follows_label && IsInherited() && !StillFits()) Forget();
    if (label_->positive_size() > 0) return SettlePositive();
    if (label_->has_positive_from()) return CheckThreshold();
    if (counts_->total() == 0) {
      // As for a Criteo log and IDX, which are not sampled.
      if (use_.loss == LabelUse::Loss::kValue) label_->set_kind(SchemaColumn::VALUE);
      return;
    }
    if (!request_->model) return GuessWords();
    if (use_.follows_label && use_.loss == LabelUse::Loss::kOther && !label_->has_kind())
      return FollowLabel();
    if (!label_->has_kind()) {
      if (const SchemaColumn::Kind kind = ChooseKind(); kind != SchemaColumn::BINARY)
        label_->set_kind(kind);
    }
    if (label_->kind() == SchemaColumn::BINARY) CheckTruths();
    if (label_->kind() == SchemaColumn::CLASS) SettleClasses();
  }

 private:
  void Forget() {
    label_->clear_kind();
    label_->clear_classes();
    label_->clear_class_share();
    label_->clear_mean();
    label_->clear_std();
    label_->clear_negative();
    label_->clear_positive();
    label_->clear_positive_from();
  }

  // Whether the label's statistics are those of the warm start's model.
  bool IsInherited() const {
    return (label_->has_mean() && label_->mean() == Former().mean()) ||
           (label_->class_share_size() > 0 && Former().class_share_size() > 0);
  }

  // Whether these labels are of the inherited kind, and for numbers of about its scale.
  bool StillFits() const {
    if (label_->has_positive_from() || counts_->words().size() < 2) return true;
    if (label_->kind() == SchemaColumn::VALUE) {
      const int64_t near = counts_->CountIf([&](const std::string& text) {
        const std::optional<double> number = NumberOfWord(text);
        return number && std::abs(*number - label_->mean()) < 3 * label_->std();
      });
      return 2 * near > counts_->total() && Spread() > label_->std() / 10 && !AllAre(IsTruthWord);
    }
    if (label_->positive_size() > 0 && label_->negative().empty()) return true;
    LabelWords known(label_->classes().begin(), label_->classes().end());
    known.append_range(label_->positive());
    known.append_range(label_->negative());
    return AllAre([&](const std::string& text) {
      return known.empty() ? IsTruthWord(text) : IsAmong(known, text);
    });
  }

  // Gaps apart.
  bool AllAre(const std::function<bool(const std::string&)>& such) const {
    return std::ranges::all_of(counts_->words(), [&](const LabelCounts::Word& word) {
      return IsMissing(word.text) || such(word.text);
    });
  }

  double Spread() const {
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    for (const LabelCounts::Word& word : counts_->words()) {
      least = std::min(least, NumberOfWord(word.text).value_or(least));
      most = std::max(most, NumberOfWord(word.text).value_or(most));
    }
    return most - least;
  }

  std::string Subject() const { return StrCat("the label ", Quoted{label_->name()}); }
  std::string Holds() const { return StrCat(Subject(), " holds ", ListOf(counts_->SortedTexts())); }
  bool Mostly(bool (*such)(const std::string&)) const {
    return 2 * counts_->CountIf([&](const std::string& text) { return such(text); }) >
           counts_->total();
  }

  // The words that are not among these, less the strays if that leaves the number wanted.
  LabelWords OthersThan(const LabelWords& words, size_t wanted) const {
    LabelWords all;
    LabelWords common;
    for (const LabelCounts::Word& word : counts_->words()) {
      if (IsAmong(words, word.text)) continue;
      all.push_back(word.text);
      if (!counts_->IsStray(word.count)) common.push_back(word.text);
    }
    LabelWords& others = common.size() == wanted ? common : all;
    std::ranges::sort(others, NaturalLess);
    return others;
  }

  SchemaColumn::Kind ChooseKind() const {
    if (use_.loss == LabelUse::Loss::kClasses) return SchemaColumn::CLASS;
    const bool numbers = Mostly(IsNumberWord);
    if (use_.loss == LabelUse::Loss::kValue) {
      return !numbers && Mostly(IsTruthWord) ? SchemaColumn::BINARY : SchemaColumn::VALUE;
    }
    if (Mostly(IsFractionWord)) return SchemaColumn::PROBABILITY;
    if (use_.loss == LabelUse::Loss::kBinary) return SchemaColumn::BINARY;
    const int64_t truths =
        counts_->CountIf([](const std::string& text) { return IsTruthWord(text); });
    if (truths > 0 && counts_->IsStray(counts_->total() - truths)) return SchemaColumn::BINARY;
    if (numbers) return SchemaColumn::VALUE;
    // A program that binds no label asks only which rows are positive.
    const bool bound = request_->needs() != nullptr && request_->needs()->label;
    return bound && OthersThan({}, 2).size() > 2 ? SchemaColumn::CLASS : SchemaColumn::BINARY;
  }

  // A guess leaves the kind to the program. Of two words, the rarer is likely the positive.
  void GuessWords() {
    if (label_->has_kind()) return;
    counts_->ReadUntil([&] { return counts_->words().size() > 1; });
    const LabelWords two = OthersThan({}, 2);
    if (two.size() != 2 || std::ranges::all_of(two, IsTruthWord) || Mostly(IsNumberWord)) return;
    ChooseRarer(two);
  }

  void ChooseRarer(LabelWords two) {
    const auto count = [&](const std::string& word) {
      return counts_->CountIf([&](const std::string& text) { return text == word; });
    };
    if (count(two[0]) < count(two[1])) std::swap(two[0], two[1]);
    label_->add_negative(two[0]);
    label_->add_positive(two[1]);
  }

  // A few whole numbers in a row are classes, unless the label's name speaks of an amount.
  bool LooksLikeClassNumbers(const LabelWords& words) const {
    const std::string name = LowerCase(label_->name());
    for (const char* word : {"rating", "score", "star", "quality", "count", "num", "amount"}) {
      if (name.contains(word)) return false;
    }
    std::vector<double> numbers;
    for (const std::string& word : words) numbers.push_back(ParseWideNumber(word).value_or(0));
    std::ranges::sort(numbers);
    const auto skips = [](double a, double b) { return b != a + 1; };
    return numbers.size() <= kFewClasses && std::abs(numbers[0]) <= 1 &&
           numbers[0] == std::floor(numbers[0]) &&
           std::ranges::adjacent_find(numbers, skips) == numbers.end();
  }

  // For a loss that takes any kind. A third class may come late, so few words are all counted.
  void FollowLabel() {
    constexpr size_t kManyNumbers = 100;
    counts_->ReadUntil([&] { return counts_->words().size() > kManyNumbers; });
    LabelWords words = counts_->SortedTexts();
    std::erase_if(words, IsMissing);
    const bool numbers = std::ranges::all_of(words, IsNumberWord);
    if (words.size() <= 2 && std::ranges::all_of(words, IsTruthWord)) return CheckTruths();
    if (words.size() == 2 && numbers) {
      std::ranges::sort(words, {}, [](const std::string& word) { return NumberOfWord(word); });
      label_->add_negative(words[0]);
      return label_->add_positive(words[1]);
    }
    if (words.size() == 2) return ChooseRarer(words);
    // Among a few numbers, a common word such as "5+" makes them all classes.
    const int64_t others = counts_->CountIf(
        [](const std::string& text) { return !IsNumberWord(text) && !IsMissing(text); });
    const bool is_value =
        numbers ? !LooksLikeClassNumbers(words)
                : Mostly(IsNumberWord) && (words.size() > kFewClasses || counts_->IsStray(others));
    label_->set_kind(is_value ? SchemaColumn::VALUE : SchemaColumn::CLASS);
    if (!is_value) SettleClasses();
  }

  // A loss that takes any number of classes needs them all listed.
  void ListClasses() {
    constexpr size_t kMostClasses = 1000;
    counts_->ReadUntil([&] { return counts_->words().size() > kMostClasses; });
    LabelWords words = counts_->SortedTexts();
    std::erase_if(words, IsMissing);
    Require(words.size() > 1 && words.size() <= kMostClasses, Holds(), ", but needs from 2 to ",
            kMostClasses, " classes");
    label_->mutable_classes()->Assign(words.begin(), words.end());
  }

  // Beside 0, a -1 is mostly a third class or a label that is unknown.
  void RequireOneNegative() const {
    const auto holds = [&](double number) {
      return counts_->CountIf(
                 [&](const std::string& text) { return ParseWideNumber(text) == number; }) > 0;
    };
    Require(!holds(-1) || !holds(0), Subject(), " holds both -1 and 0. If both count as 0, give ",
            "--positive_from=1; otherwise remove the examples whose label is unknown");
  }

  void CheckTruths() {
    RequireOneNegative();
    const auto count = [&](bool truth) {
      return counts_->CountIf([&](const std::string& text) { return ParseTruth(text) == truth; });
    };
    if (count(true) + count(false) == 0)
      counts_->ReadUntil([&] { return counts_->words().size() > 1; });
    const int64_t others =
        counts_->total() - count(true) - count(false) -
        counts_->CountIf([](const std::string& text) { return IsMissing(text); });
    const bool both = count(true) > 0 && count(false) > 0;
    if (both ? 2 * others <= counts_->total() : counts_->IsStray(others)) {
      if (count(true) + count(false) > 0 || counts_->words().size() == 1) return;
    }
    const LabelWords two = OthersThan({}, 2);
    Require(two.size() > 2, Subject(), " holds ", ListOf(two),
            "; say which word counts as 1 with --positive, as in --positive=", Quoted{two.back()});
    Require(!Mostly(IsNumberWord), Holds(),
            ", but the program learns from 0 and 1. With --positive_from=X, ratings from X up "
            "count as 1; or predict the number itself with squared_loss, as models/mf.pbtxt does");
    Refuse(Holds(),
           ", but the program learns from 0 and 1; name the words that count as 1 with "
           "--positive");
  }

  // `absent` says what no example has been seen with.
  void ReportNoPositive(const std::string& absent, bool certain) const {
    Require(!certain, absent, ", so that all would count as 0; ", Holds());
    request_->options.Note(StrCat("Warning: at the start of the data, ", absent, "."));
  }

  // The same label in the warm start's model, or an empty entry. Its words need not occur again.
  const SchemaColumn& Former() const {
    const SchemaColumn* former =
        request_->former != nullptr ? FindEntry(request_->former->schema, label_->name()) : nullptr;
    return former != nullptr ? *former : SchemaColumn::default_instance();
  }

  // The positive words that neither the examples so far nor the warm start's model have.
  LabelWords Unseen(LabelWords words) const {
    const LabelWords known(Former().positive().begin(), Former().positive().end());
    std::erase_if(words, [&](const std::string& word) {
      return IsAmong(known, word) ||
             counts_->CountIf([&](const std::string& text) { return SameLabel(word, text); }) > 0;
    });
    return words;
  }

  void SettlePositive() {
    const LabelWords positive(label_->positive().begin(), label_->positive().end());
    if (counts_->total() == 0) {
      // As for a Criteo log and IDX, which are not sampled.
      for (const std::string& word : positive) {
        Require(IsTruthWord(word) || IsNumberWord(word),
                "no example can have the --positive label ", Quoted{word},
                ", as the labels of this format are numbers");
      }
      return;
    }
    if (words_from_flag_ && counts_->sorted()) counts_->ReadAll();
    counts_->ReadUntil([&] { return Unseen(positive).empty(); });
    const LabelWords others = OthersThan(positive, 1);
    const LabelWords unseen = Unseen(positive);
    // Beside known negatives a mistyped word does no harm, as the true one makes a bad line.
    const bool certain = counts_->whole() || others.size() > 1;
    if (unseen.size() == positive.size()) {
      ReportNoPositive(StrCat("no example has the --positive label ", ListOf(unseen)), certain);
    } else if (!unseen.empty() && label_->negative().empty()) {
      Require(!certain, "no example", counts_->whole() ? "" : " at the start of the data",
              " has the --positive label ", ListOf(unseen), "; ", Holds(),
              ". For a word that only later rows have, list both `positive` and `negative` in a "
              "schema");
    }
    if (words_from_flag_ && (others.size() == 1 || counts_->whole())) {
      label_->mutable_negative()->Assign(others.begin(), others.end());
    }
  }

  void CheckThreshold() {
    const auto reached = [&] {
      return counts_->CountIf([&](const std::string& text) {
        return NumberOfWord(text) >= label_->positive_from();
      }) > 0;
    };
    const bool known =
        Former().has_positive_from() && Former().positive_from() == label_->positive_from();
    if (known || !Mostly(IsNumberWord)) return;
    counts_->ReadUntil(reached);
    if (reached()) return;
    ReportNoPositive(StrCat("no label reaches --positive_from=", label_->positive_from()),
                     counts_->whole() || (words_from_flag_ && !counts_->sorted()));
  }

  [[noreturn]] void RefuseWidth(int64_t classes) const {
    Refuse(Holds(), ", which makes ", classes, " classes, but the program's output has ",
           *use_.classes, "; ",
           use_.layer.empty() ? StrCat("give its last layer the size ", classes)
                              : StrCat("add --set=", use_.layer, ".size=", classes));
  }

  // Whole numbers from 0 are the classes themselves. Gives the width that those need, strays apart.
  std::optional<int64_t> NumberedClasses() const {
    constexpr double kMostClasses = 1 << 24;
    int64_t numbered = 0;
    int64_t past_width = 0;
    int64_t width = 0;
    for (const LabelCounts::Word& word : counts_->words()) {
      const double number = ParseWideNumber(word.text).value_or(-1);
      if (number < 0 || number >= kMostClasses || number != std::floor(number)) continue;
      numbered += word.count;
      width = std::max(width, static_cast<int64_t>(number) + 1);
      if (use_.classes && static_cast<int64_t>(number) >= *use_.classes) past_width += word.count;
    }
    if (numbered == 0 || !counts_->IsStray(counts_->total() - numbered)) return std::nullopt;
    return use_.classes && counts_->IsStray(past_width) ? *use_.classes : width;
  }

  void SettleClasses() {
    if (use_.follows_label && label_->classes().empty()) {
      if (!use_.classes) return ListClasses();
      for (int64_t i = 0; i < *use_.classes; ++i) label_->add_classes(StrCat(i));
    }
    if (label_->classes().empty()) {
      const std::optional<int64_t> numbered = NumberedClasses();
      if (numbered && *numbered <= use_.classes.value_or(*numbered)) return;
      const auto wanted = static_cast<size_t>(use_.classes.value_or(-1));
      counts_->ReadUntil(
          [&] { return !counts_->sorted() && OthersThan({}, wanted).size() == wanted; });
      const LabelWords classes = OthersThan({}, wanted);
      if (numbered && classes.size() != wanted) RefuseWidth(*numbered);
      label_->mutable_classes()->Assign(classes.begin(), classes.end());
    }
    if (use_.classes && *use_.classes != label_->classes_size())
      RefuseWidth(label_->classes_size());
  }

  const SchemaRequest* request_;
  LabelCounts* counts_;
  LabelUse use_;
  SchemaColumn* label_;
  bool words_from_flag_ = false;
};

}  // namespace

void SettleLabels(const SchemaRequest& request, const Sample& sample, proto::DataSchema& schema) {
  const ColumnFlags& flags = request.flags;
  Require(flags.positive.empty() || !flags.positive_from,
          "--positive and --positive_from both say what counts as 1; give one");
  const std::vector<SchemaColumn*> labels = EntriesWithRole(schema, SchemaColumn::LABEL);
  bool flags_taken = flags.positive.empty() && !flags.positive_from;
  for (size_t i = 0; i < labels.size(); ++i) {
    LabelCounts counts(request, schema, sample, SourceOf(*labels[i]));
    const LabelUse use = request.model ? request.model->UseOf(i, labels.size()) : LabelUse();
    LabelSettler settler(request, counts, use, *labels[i]);
    // Among several labels, the flags are for those that need them.
    const int64_t truths =
        counts.CountIf([](const std::string& text) { return IsTruthWord(text); });
    const bool binary = use.loss == LabelUse::Loss::kBinary || use.loss == LabelUse::Loss::kOther;
    if (labels.size() == 1 || (binary && !counts.IsStray(counts.total() - truths))) {
      settler.TakeFlags();
      flags_taken = true;
    }
    settler.Settle();
  }
  Require(flags_taken, flags.positive_from ? "--positive_from" : "--positive",
          labels.empty() ? " needs a label; name it with --label" : " suits none of the labels");
}

}  // namespace hedgerow
