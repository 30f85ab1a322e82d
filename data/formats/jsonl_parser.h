#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "data/column_index.h"
#include "data/features/batch_builder.h"

namespace hedgerow {

// Hears of the members of an object that are no source's, from any thread. Either may be null.
struct JsonListeners {
  // One that has a value. It is also among the row's `others`.
  std::function<void(std::string_view name)> other = nullptr;
  // An array that holds objects or arrays. It is left out.
  std::function<void(std::string_view name)> unreadable = nullptr;
};

// Reads a record that is one JSON object. `sources` must outlive the parser.
std::shared_ptr<const RecordParser> MakeJsonParser(const ColumnIndex& sources,
                                                   JsonListeners listeners);

}  // namespace hedgerow
