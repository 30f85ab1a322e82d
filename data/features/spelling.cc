#include "data/features/spelling.h"

#include "data/cells.h"
#include "framework/base/text.h"

namespace hedgerow {

std::optional<std::string_view> Spelling(std::string_view text, std::string& room) {
  const std::optional<int64_t> whole = ParseWholeFloat(text);
  if (!whole) return Composed(text, room);
  if (!IsExactInADouble(*whole)) return std::nullopt;
  return room = std::to_string(*whole);
}

std::string InexactComplaint(std::string_view text) {
  return StrCat("is ", Quoted{text}, ", a float too large to hold an id exactly; export the ids ",
                "again from their source, as integers or text (in pandas, read them with ",
                "dtype=\"Int64\" or str)");
}

}  // namespace hedgerow
