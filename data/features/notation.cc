#include "data/features/notation.h"

#include "data/features/schema_check.h"
#include "data/features/time_format.h"

namespace hedgerow {

Notations::Notations(const proto::DataSchema& schema, const FileOptions& options) {
  usual.decimal = DecimalOf(schema, options.decimal);
  if (!options.time_format.empty()) {
    usual.time_formats = {options.time_format};
  } else if (ReadsByColumn(schema)) {
    usual.time_formats = UsualTimeFormats();
  }
  if (!ReadsByColumn(schema) && !usual.decimal) usual.other_mark = Notation::OtherMark::kRead;
  for (const proto::DataSchema::Notation& saved : schema.notation()) {
    Notation& notation = by_source.emplace(saved.source(), usual).first->second;
    if (saved.has_decimal_comma() && !options.decimal) {
      notation.decimal = saved.decimal_comma() ? ',' : '.';
      notation.other_mark = Notation::OtherMark::kRefused;
    }
    if (saved.has_time_format() && options.time_format.empty())
      notation.time_formats = {saved.time_format()};
  }
}

const Notation& Notations::Of(const std::string& source) const {
  const auto found = by_source.find(source);
  return found != by_source.end() ? found->second : usual;
}

}  // namespace hedgerow
