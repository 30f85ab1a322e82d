#include "data/schema/prepare.h"

#include <algorithm>

#include "data/schema/entries.h"

namespace hedgerow {
namespace {

void MakeRanked(const SchemaRequest& request, SchemaColumn& entry) {
  if (IsRanked(entry) && (entry.has_quantiles() || entry.boundaries_size() > 0)) return;
  if (!IsRanked(entry)) entry.set_transform(SchemaColumn::RANK);
  entry.set_quantiles(request.model->rank_bins);
  for (const auto clear :
       {&SchemaColumn::clear_standardise, &SchemaColumn::clear_mean, &SchemaColumn::clear_std,
        &SchemaColumn::clear_min, &SchemaColumn::clear_max, &SchemaColumn::clear_gap_flag,
        &SchemaColumn::clear_fit_on_sample}) {
    (entry.*clear)();
  }
  if (std::ranges::any_of(request.files, [](const DataFile& file) { return !file.size; }))
    entry.set_fit_on_sample(true);
}

}  // namespace

void PrepareNumbers(const SchemaRequest& request, proto::DataSchema& schema) {
  const ModelNeeds* needs = request.needs();
  if (needs == nullptr) return;
  const EntryIndex entries(schema);
  for (SchemaColumn& entry : *schema.mutable_column()) {
    if (entry.role() != SchemaColumn::NUMBER) continue;
    if (needs->rank_bins > 0) MakeRanked(request, entry);
    if (entry.width() > 1 || IsRanked(entry) || entry.has_gap_flag()) continue;
    const SchemaColumn* former = request.FormerOf(entry);
    // A bucket shows a gap already, and the counts of a Criteo log have their usual reading.
    const bool is_wanted = needs->robust && entry.transform() != SchemaColumn::LOG &&
                           entries.Find(SourceOf(entry) + ".bucket") == nullptr;
    if (former != nullptr ? former->gap_flag() : is_wanted) entry.set_gap_flag(true);
  }
}

}  // namespace hedgerow
