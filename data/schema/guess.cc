#include "data/schema/guess.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "data/cells.h"
#include "data/features/time_format.h"
#include "data/features/timestamp.h"
#include "data/schema/column_flags.h"
#include "data/schema/column_traits.h"
#include "data/schema/distinct_counter.h"
#include "data/schema/example_scan.h"
#include "data/schema/groups.h"
#include "framework/base/error.h"
#include "kernels/cpu/text_hash.h"

namespace hedgerow {
namespace {

// So few different whole numbers need only one reading.
constexpr size_t kFewValues = 20;
// A value with this many examples in the sample does well enough without its neighbours' bucket.
constexpr int64_t kEnoughExamples = 50;
// A column with a larger share of different values than this has too few repeats to learn from.
constexpr double kMostlyDistinct = 0.9;

// What the program takes of one column.
struct Room {
  bool numbers = true;
  bool keys = true;
  // A number may come both as itself and as a bucket.
  bool both = true;
  bool ranks = false;
  // The column is a member of a group, and so takes no second reading.
  bool is_member = false;
};

bool ShowsTimeOfDay(const ColumnSample& column) {
  const std::vector<std::string> formats = LikelyTimeFormats(column);
  return std::ranges::any_of(column.texts, [&](const std::string& text) {
    const std::optional<TimeReadings> time = ReadTime(formats, text);
    return time && time->earliest % kSecondsInADay != 0;
  });
}

// Whether neighbours are alike, as in a sorted or grouped file. Its start then says little of the
// rest.
bool ComeInRuns(const std::vector<double>& numbers) {
  const size_t far = numbers.size() / 2;
  size_t nearer = 0;
  size_t farther = 0;
  for (size_t i = 0; i + far + 1 < numbers.size(); ++i) {
    const double to_next = std::abs(numbers[i + 1] - numbers[i]);
    const double to_far = std::abs(numbers[i + far] - numbers[i]);
    nearer += to_next < to_far ? 1 : 0;
    farther += to_next > to_far ? 1 : 0;
  }
  constexpr size_t kChance = 50;
  return nearer > 2 * farther + kChance;
}

class Guesser {
 public:
  Guesser(const SchemaRequest& request, const DataLayout& layout, proto::DataSchema& schema)
      : request_(&request),
        needs_(request.needs()),
        layout_(&layout),
        schema_(&schema),
        entries_(schema),
        has_criteo_names_(HasCriteoNames(layout.names)) {
    for (const SchemaColumn& entry : schema.column())
      crossed_.insert(entry.cross().begin(), entry.cross().end());
    for (const ColumnFlags::Group& group : request.flags.groups) {
      for (const std::string& word : group.columns) {
        // A word may name an entry, and ApplyGroupFlags refuses one that names nothing.
        if (entries_.Find(word) != nullptr && layout.names.Named(word) == nullptr) continue;
        for (const auto& match :
             WithContext("--group", [&] { return layout.names.Resolve({word}); }))
          group_of_[match.name] = group.name;
      }
    }
  }

  void Guess(const std::string& name) {
    SchemaColumn& entry = *entries_.Find(name);
    const std::string source = SourceOf(entry);
    const ColumnSample& column = layout_->sample.Of(source);
    const std::optional<Room> room = RoomFor(source);
    if (!room || entry.role() != SchemaColumn::TEXT || IsJoinKey(source)) return;
    if (column.is_list || LooksLikeList(column)) {
      GuessList(*room, column, entry);
    } else if (has_criteo_names_) {
      if (room->numbers && LowerCase(source).starts_with('i'))
        MakeNumber(column, SchemaColumn::LOG, entry);
    } else if (LooksLikeTime(source, column)) {
      if (room->keys && !IsCrossed(name)) SplitTime(*room, column, entry);
    } else if (HasFractions(column)) {
      ReadAsNumber(*room, column, entry);
    } else if (!room->is_member) {
      GuessCategory(*room, column, entry);
    }
  }

  // The sample may have been too short to show that values repeat.
  void DropUnrepeated() {
    entries_.Sweep();
    if (!layout_->sample.whole && !unrepeated_.empty()) KeepThoseThatRepeat();
    for (const std::string& name : unrepeated_) {
      SchemaColumn& entry = *entries_.Find(name);
      if (entries_.Find(name + ".number") == nullptr) {
        SetRole(SchemaColumn::IGNORE, entry);
      } else {
        entries_.Erase(name);
      }
    }
    entries_.Sweep();
  }

 private:
  // Nothing for a column that is to stay as it is.
  std::optional<Room> RoomFor(const std::string& source) const {
    const auto member = group_of_.find(source);
    const bool is_member = member != group_of_.end();
    if (needs_ == nullptr) return Room{.is_member = is_member};
    if (!is_member && IsUsualInGroup(*needs_, source)) return std::nullopt;
    const ModelNeeds::Group* reads = &needs_->ungrouped;
    for (const ModelNeeds::Group& group : needs_->groups) {
      if (!is_member) break;
      const bool is_own = group.name == member->second;
      // Groups that share keys match column by column.
      if (is_own ? !group.shares_keys_with.empty() : group.shares_keys_with == member->second)
        return std::nullopt;
      if (is_own) reads = &group;
    }
    const bool ranks = needs_->rank_bins > 0;
    return Room{.numbers = reads->dense && !reads->has_fixed_width,
                .keys = reads->sparse,
                .both = needs_->robust && reads->sparse && !ranks,
                .ranks = ranks,
                .is_member = is_member};
  }

  bool IsJoinKey(const std::string& source) const {
    return std::ranges::contains(schema_->join(), source, &proto::DataSchema::Join::key);
  }

  bool IsCrossed(const std::string& name) const { return crossed_.contains(name); }

  // Lists of fractions that all have one length are a vector.
  static void GuessList(const Room& room, const ColumnSample& column, SchemaColumn& entry) {
    const bool is_vector = column.is_list && !column.has_values && HasFractions(column) &&
                           std::ssize(column.texts) == column.rows * column.longest;
    if (is_vector && room.numbers) return MakeNumber(column, SchemaColumn::SIGNED_LOG, entry);
    if (!column.is_list) MakeList(column, entry);
  }

  void SplitTime(const Room& room, const ColumnSample& column, const SchemaColumn& entry) {
    // Copies, as the entry is erased.
    const auto [name, source] = std::pair(entry.name(), SourceOf(entry));
    entries_.Erase(name);
    const bool has_strays = CountOddTimes(column) > 0;
    const auto add = [&](const char* suffix, SchemaColumn::Transform part) -> SchemaColumn& {
      SchemaColumn& added = entries_.Add(name + suffix, source);
      added.set_transform(part);
      if (has_strays) added.set_text_as_gap(true);
      return added;
    };
    if (ShowsTimeOfDay(column)) add(".hour", SchemaColumn::HOUR);
    add(".weekday", SchemaColumn::WEEKDAY);
    add(".month", SchemaColumn::MONTH);
    if (room.ranks && room.numbers)
      add(".time", SchemaColumn::TIME_RANK).set_role(SchemaColumn::NUMBER);
  }

  void Describe(const ColumnSample& column, bool may_be_text, SchemaColumn& entry) const {
    const std::vector<double> numbers = NumbersOf(column);
    const auto is_file = [](const DataFile& file) { return file.size.has_value(); };
    if (layout_->sample.rows <= kFirstExamples || !ComeInRuns(numbers) ||
        !std::ranges::all_of(request_->files, is_file))
      entry.set_fit_on_sample(true);
    const int64_t gaps = std::ranges::count_if(column.texts, IsMissing);
    if (may_be_text || std::ssize(numbers) + gaps < std::ssize(column.texts))
      entry.set_text_as_gap(true);
  }

  void MakeScaledNumber(const ColumnSample& column, bool may_be_text, SchemaColumn& entry) const {
    MakeNumber(column, SchemaColumn::SIGNED_LOG, entry);
    entry.set_standardise(true);
    Describe(column, may_be_text, entry);
  }

  const std::string& AddBuckets(const ColumnSample& column, bool may_be_text,
                                const std::string& source) {
    SchemaColumn& buckets = entries_.Add(source + ".bucket", source);
    buckets.set_quantiles(kUsualQuantiles);
    Describe(column, may_be_text, buckets);
    return buckets.name();
  }

  void ReadAsNumber(const Room& room, const ColumnSample& column, SchemaColumn& entry) {
    const std::string name = entry.name();
    const std::string source = SourceOf(entry);
    if (room.numbers) MakeScaledNumber(column, false, entry);
    if (!room.keys || (room.numbers && !room.both && !IsCrossed(name))) return;
    if (!room.numbers) entries_.Erase(name);
    const std::string buckets = AddBuckets(column, false, source);
    if (!IsCrossed(name)) return;
    for (SchemaColumn& other : *schema_->mutable_column())
      std::ranges::replace(*other.mutable_cross(), name, buckets);
  }

  void GuessCategory(const Room& room, const ColumnSample& column, SchemaColumn& entry) {
    const std::string name = entry.name();
    const std::string source = SourceOf(entry);
    const bool drops = needs_ != nullptr && needs_->drop_row_ids && !IsCrossed(name);
    if (drops && LooksLikeRowId(source, column)) return unrepeated_.push_back(name);
    if (!MayBeCounts(source, column)) return;
    const size_t distinct = DistinctTexts(column);
    // Ranks keep each of a few values apart, and also their order.
    if (room.numbers && !IsCrossed(name) && (!room.keys || (room.ranks && distinct <= kFewValues)))
      return MakeScaledNumber(column, true, entry);
    if (distinct <= kFewValues) return;
    const bool is_thin = column.rows < kEnoughExamples * static_cast<int64_t>(distinct);
    if (room.both && is_thin && distinct > kUsualQuantiles) AddBuckets(column, true, source);
    if (!room.numbers) return;
    MakeScaledNumber(column, true, entries_.Add(name + ".number", source));
    if (drops && static_cast<double>(distinct) > kMostlyDistinct * static_cast<double>(column.rows))
      unrepeated_.push_back(name);
  }

  void KeepThoseThatRepeat() {
    constexpr int64_t kMostRows = 1'000'000;
    struct Tally {
      int source;
      DistinctCounter distinct = {};
      int64_t values = 0;
    };
    ColumnIndex sources;
    std::map<std::string, Tally> tallies;
    for (const std::string& name : unrepeated_)
      tallies.emplace(name, Tally{sources.Add(SourceOf(*entries_.Find(name)), false)});
    int64_t rows = 0;
    const auto take = [&](const Row& row, int64_t) {
      for (auto& [name, tally] : tallies) {
        ForEachText(row[tally.source], [&own = tally](std::string_view text) {
          own.distinct.Add(cpu::HashName(text));
          ++own.values;
        });
      }
      return ++rows < kMostRows;
    };
    for (const DataFile& file : request_->files) {
      if (file.size > 0 && rows < kMostRows)
        ScanColumns(*request_, file, *schema_, sources, Access::kRead, true, take);
    }
    std::erase_if(unrepeated_, [&](const std::string& name) {
      Tally& tally = tallies.at(name);
      return static_cast<double>(tally.distinct.Count()) <
             kMostlyDistinct * static_cast<double>(tally.values);
    });
  }

  const SchemaRequest* request_;
  const ModelNeeds* needs_;
  const DataLayout* layout_;
  proto::DataSchema* schema_;
  EntryIndex entries_;
  bool has_criteo_names_;
  std::set<std::string> crossed_;
  std::map<std::string, std::string> group_of_;
  // The entries whose keys are to be dropped.
  std::vector<std::string> unrepeated_;
};

}  // namespace

void GuessTypes(const SchemaRequest& request, const DataLayout& layout,
                const std::set<std::string>& open, proto::DataSchema& schema) {
  Guesser guesser(request, layout, schema);
  for (const std::string& name : open) guesser.Guess(name);
  guesser.DropUnrepeated();
}

}  // namespace hedgerow
