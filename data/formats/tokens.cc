#include "data/formats/tokens.h"

#include "data/cells.h"

namespace hedgerow {

void Tokens::RequireUnusualId(std::string_view part, std::string_view what) const {
  if (ParseId(part)) return;
  Reject(": its ", what, " ", Quoted{part}, " is not a whole number of 64 bits");
}

float Tokens::ParseValue(std::string_view part, std::string_view what) const {
  const std::optional<float> value = ParseNumber(part);
  if (!value) Reject(": its ", what, " ", Quoted{part}, " is not a finite number");
  return *value;
}

}  // namespace hedgerow
