#include "data/schema/complete.h"

#include <algorithm>
#include <set>

#include "data/cells.h"
#include "data/schema/advice.h"
#include "data/schema/column_flags.h"
#include "data/schema/column_traits.h"
#include "data/schema/groups.h"
#include "data/schema/guess.h"
#include "data/schema/inherited_schema.h"
#include "data/schema/labels.h"
#include "data/schema/layout.h"
#include "data/schema/prepare.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

// A schema's entries, in order.
enum class Part : uint8_t { kLabels, kListed, kWeightAndTime, kNumbers, kKeys, kIgnored, kOthers };

Part PartOf(const SchemaColumn& entry, bool listed) {
  if (entry.role() == SchemaColumn::LABEL) return Part::kLabels;
  if (SourceOf(entry) == kOtherSources) return Part::kOthers;
  if (listed) return Part::kListed;
  if (entry.role() == SchemaColumn::NUMBER) return Part::kNumbers;
  if (entry.role() == SchemaColumn::IGNORE) return Part::kIgnored;
  return IsKeyColumn(entry) ? Part::kKeys : Part::kWeightAndTime;
}

class Completion {
 public:
  explicit Completion(const SchemaRequest& request)
      : request_(&request),
        layout_(FindLayout(request)),
        format_(&FormatNamed(layout_.described.format())),
        inherited_(request, layout_) {}

  proto::DataSchema Run() {
    TakeGivenAndDescribed();
    ApplyColumnFlags(inherited_.Flags(), layout_.names, layout_.sample, schema_);
    ChooseUsualLabel(*request_, layout_.names, layout_.sample, schema_);
    AddTheRest();
    if (IsPlainTable(schema_)) GuessTypes(*request_, layout_, unmentioned_, schema_);
    for (SchemaColumn& entry : *schema_.mutable_column()) FitToFormat(entry);
    inherited_.Reconcile(schema_);
    RequireLabelUnread(schema_);
    Order();
    inherited_.RestoreOrder(schema_);
    ApplyGroupFlags(*request_, layout_.names, schema_);
    FillGroups(*request_, layout_.sample, schema_);
    SettleLabels(*request_, layout_.sample, schema_);
    RequireProgramSuits(*request_, schema_);
    KeepToPositives(*request_, schema_);
    RequireValuesRead(*request_, layout_.sample, schema_);
    PrepareNumbers(*request_, schema_);
    CheckSchema(schema_);
    WarnOfUnread(*request_, layout_.sample, schema_);
    IgnoreUnread();
    WarnOfLikelyTypes(*request_, layout_.sample, schema_);
    // Entries that have changed no longer tell the order of a Criteo log's columns.
    const std::vector<std::string>& all = layout_.names.all();
    if (HasFixedColumns(schema_) && IsTable() && SourcesOf(schema_) != all) {
      schema_.mutable_file_column()->Assign(all.begin(), all.end());
    }
    return schema_;
  }

 private:
  bool IsTable() const { return format_->family == DataFormat::Family::kTable; }

  void TakeGivenAndDescribed() {
    schema_ = layout_.described;
    schema_.clear_column();
    if (request_->given.has_negative_rate())
      schema_.set_negative_rate(request_->given.negative_rate());
    for (SchemaColumn& entry : GivenEntries(*request_, schema_, layout_.names)) {
      *schema_.add_column() = std::move(entry);
    }
    inherited_.AddTo(schema_);
    if (request_->former != nullptr &&
        DecimalOf(request_->former->schema, request_->options.decimal) == ',') {
      schema_.set_decimal_comma(true);
    }
    const bool labelled =
        !request_->flags.label.empty() || !EntriesWithRole(schema_, SchemaColumn::LABEL).empty();
    const bool weighted = !EntriesWithRole(schema_, SchemaColumn::WEIGHT).empty();
    for (const SchemaColumn& fixed : layout_.described.column()) {
      if (FindEntry(schema_, fixed.name()) != nullptr || inherited_.Settles(SourceOf(fixed)))
        continue;
      const auto replaces = [&](const SchemaColumn& entry) {
        return SourceOf(entry) == SourceOf(fixed) && !IsDerived(entry);
      };
      if (std::ranges::any_of(schema_.column(), replaces)) continue;
      const bool outdone = fixed.role() == SchemaColumn::LABEL
                               ? labelled
                               : weighted && fixed.role() == SchemaColumn::WEIGHT;
      // Among fixed slots, the label is only a guess.
      if (outdone && format_->family == DataFormat::Family::kFixedSlots) continue;
      SchemaColumn& entry = *schema_.add_column() = fixed;
      if (outdone && request_->flags.label.empty()) SetRole(SchemaColumn::IGNORE, entry);
    }
  }

  // The slots to leave to "*". A field costs every example time, whether it has keys there or not.
  std::set<std::string> RareSlots() const {
    constexpr int64_t kCommonest = 256;
    constexpr int64_t kRowsForEachUse = 10;
    const auto rows = [&](const std::string& name) { return layout_.sample.Of(name).rows; };
    std::vector<std::string> names = layout_.names.all();
    if (std::ssize(names) <= kCommonest || !request_->flags.groups.empty()) return {};
    std::ranges::sort(names, NaturalLess);
    std::ranges::stable_sort(names, std::greater(), rows);
    std::set<std::string> rare;
    // A former model's fields stay as they are, so that its layers keep their shapes.
    const bool has_fields = std::ranges::count_if(schema_.column(), IsFeature) > kCommonest / 2;
    for (const std::string& name : std::span(names).subspan(has_fields ? 0 : kCommonest)) {
      const bool is_number = format_->has_ids && HasFractions(layout_.sample.Of(name));
      const bool is_in_group = request_->model && IsUsualInGroup(*request_->model, name);
      if (rows(name) * kRowsForEachUse < layout_.sample.rows && !is_number && !is_in_group)
        rare.insert(name);
    }
    for (const SchemaColumn& entry : schema_.column()) {
      for (const std::string& part : entry.cross()) rare.erase(part);
    }
    return rare;
  }

  void AddTheRest() {
    const std::vector<std::string> sources = SourcesOf(schema_);
    std::set<std::string> used(sources.begin(), sources.end());
    const bool has_rest = std::ranges::any_of(schema_.column(), [](const SchemaColumn& entry) {
      return SourceOf(entry) == kOtherSources;
    });
    if (has_rest) return;
    if (format_->family == DataFormat::Family::kOpenSlots) used.merge(RareSlots());
    EntryIndex entries(schema_);
    for (const std::string& name : layout_.names.all()) {
      if (!used.insert(name).second) continue;
      if (name.empty() || name == kOtherSources) {
        request_->options.Note(name.empty() ? "Ignoring a column that has no name."
                                            : "Ignoring the column '*'.");
        continue;
      }
      SchemaColumn& entry = entries.Add(name, name);
      unmentioned_.insert(entry.name());
      if (format_->has_ids && HasFractions(layout_.sample.Of(name))) {
        MakeNumber(layout_.sample.Of(name), SchemaColumn::NONE, entry);
      }
    }
    if (format_->family == DataFormat::Family::kOpenSlots) {
      unmentioned_.insert(entries.Add("other", std::string(kOtherSources)).name());
    }
  }

  // Adds what the user need not say, as the data does.
  void FitToFormat(SchemaColumn& entry) const {
    const ColumnSample& column = layout_.sample.Of(SourceOf(entry));
    if (entry.role() == SchemaColumn::NUMBER && !entry.has_width()) {
      if (const int64_t width = VectorWidth(column); width > 1) entry.set_width(width);
    }
    if (!IsKeyColumn(entry) || IsDerived(entry) || HasFixedColumns(schema_)) return;
    if (format_->has_ids && !entry.has_role() && !entry.has_namespace_())
      entry.set_role(SchemaColumn::ID);
    const bool many = !IsTable() || column.is_list || SourceOf(entry) == kOtherSources;
    if (many && !entry.has_list()) entry.set_list(true);
    const bool valued = IsTable() ? column.has_values : format_->has_values;
    if (valued && entry.list() && !entry.has_valued()) entry.set_valued(true);
  }

  // What no schema lists goes by its name, so that the order of a file's columns cannot matter.
  void Order() {
    std::set<std::string> listed;
    for (const SchemaColumn& entry : request_->given.column()) listed.insert(entry.name());
    const auto part = [&](const SchemaColumn* entry) {
      return PartOf(*entry, listed.contains(entry->name()));
    };
    auto& entries = *schema_.mutable_column();
    std::stable_sort(entries.pointer_begin(), entries.pointer_end(),
                     [&](const SchemaColumn* a, const SchemaColumn* b) {
                       if (part(a) != part(b)) return part(a) < part(b);
                       return part(a) > Part::kListed && NaturalLess(a->name(), b->name());
                     });
  }

  // Ignores the columns that the model does not read, so that files to score need not have them.
  void IgnoreUnread() {
    const ModelNeeds* needs = request_->needs();
    if (needs == nullptr || needs->ungrouped.sparse || !IsTable()) return;
    std::set<std::string> crossed;
    for (const SchemaColumn& entry : schema_.column())
      crossed.insert(entry.cross().begin(), entry.cross().end());
    for (SchemaColumn& entry : *schema_.mutable_column()) {
      if (unmentioned_.contains(entry.name()) && IsKeyColumn(entry) && !entry.has_group() &&
          !crossed.contains(entry.name())) {
        SetRole(SchemaColumn::IGNORE, entry);
      }
    }
  }

  const SchemaRequest* request_;
  DataLayout layout_;
  const DataFormat* format_;
  InheritedSchema inherited_;
  proto::DataSchema schema_;
  // The entries that neither the user nor the format has asked for.
  std::set<std::string> unmentioned_;
};

}  // namespace

proto::DataSchema CompleteSchema(const SchemaRequest& request) { return Completion(request).Run(); }

}  // namespace hedgerow
