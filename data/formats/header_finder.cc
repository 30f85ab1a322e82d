#include "data/formats/header_finder.h"

#include <algorithm>
#include <cctype>

#include "data/features/schema_check.h"
#include "data/formats/cell_splitter.h"
#include "data/formats/criteo.h"
#include "data/formats/separators.h"

namespace hedgerow {

HeaderFinder::HeaderFinder(const ReadRequest& request, size_t folder_columns)
    : all_(FileColumnsOf(request.schema)),
      usual_(all_.begin(), all_.end() - static_cast<ptrdiff_t>(folder_columns)),
      is_criteo_(request.schema.format() == criteo::kFormat) {
  for (const proto::DataSchema::Column& column : request.schema.column()) {
    if (column.role() == proto::DataSchema::Column::LABEL) labels_.Add(SourceOf(column), false);
  }
  const auto learn = [&](const std::string& name) {
    if (name.empty() || ParseWideNumber(name)) return false;
    words_.Add(name, false);
    Remember(name);
    return true;
  };
  for (const std::string& name : usual_) {
    const int source = request.sources.Find(name);
    const bool required = source != ColumnIndex::kNone && request.sources.required(source);
    if (required || labels_.Find(name) == ColumnIndex::kNone) unlabelled_.push_back(name);
    learn(name);
  }
  for (int source = 0; source < request.sources.size(); ++source) {
    if (learn(request.sources.name(source)) && request.sources.required_of_file(source)) ++wanted_;
  }
  if (wanted_ == 0) wanted_ = static_cast<size_t>(words_.size());
  for (const char byte : {' ', '"'}) first_bytes_[static_cast<uint8_t>(byte)] = true;
}

bool HeaderFinder::LacksLabels(const std::vector<std::string>& columns) const {
  const auto is_label = [&](const std::string& name) {
    return labels_.Find(name) != ColumnIndex::kNone;
  };
  // While a file is sampled, its labels are not known yet.
  return labels_.size() > 0 ? std::ranges::none_of(columns, is_label)
                            : columns.size() < usual_.size();
}

void HeaderFinder::Remember(std::string_view first_name) {
  first_names_.Add(LowerCase(first_name), false);
  for (const char byte : first_name.empty() ? kUsualSeparators : first_name.substr(0, 1)) {
    first_bytes_[std::tolower(static_cast<uint8_t>(byte))] = true;
    first_bytes_[std::toupper(static_cast<uint8_t>(byte))] = true;
  }
}

bool HeaderFinder::MayBeHeader(std::string_view record, char separator) const {
  return !record.empty() && first_bytes_[static_cast<uint8_t>(record[0])] &&
         first_names_.Find(CellSplitter(record, separator).Next()) != ColumnIndex::kNone;
}

std::optional<DelimitedLayout> HeaderFinder::LayoutUnder(std::string_view record,
                                                         std::string_view separators) const {
  std::optional<DelimitedLayout> best;
  size_t most_known = 0;
  for (const char separator : separators) {
    std::vector<std::string> cells = SplitCells(record, separator);
    std::vector<bool> seen(static_cast<size_t>(words_.size()));
    for (const std::string& cell : cells) {
      if (const int word = words_.Find(cell); word != ColumnIndex::kNone) seen[word] = true;
    }
    const auto known = static_cast<size_t>(std::ranges::count(seen, true));
    if (known <= most_known || known * 2 < std::min(wanted_, cells.size())) continue;
    most_known = known;
    if (is_criteo_ && IsCriteoHeader(cells) && !usual_.empty()) cells[0] = usual_[0];
    best = {separator, std::move(cells), "the header has"};
  }
  return best;
}

}  // namespace hedgerow
