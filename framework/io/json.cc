#include "framework/io/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace hedgerow {

void JsonObject::AppendString(std::string_view text) {
  // Most text needs no escape, and the library would allocate several times to find that out.
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    members_.append("\"").append(text).append("\"");
  } else {
    members_ += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

}  // namespace hedgerow
