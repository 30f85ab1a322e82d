// The text of a column's cells, as keys, numbers and times.
#include <cmath>

#include "data/cells.h"
#include "data/features/decimal_mark.h"
#include "data/features/spelling.h"
#include "data/features/time_format.h"
#include "tests/fuzz/fuzz_target.h"

namespace hedgerow::testing {
namespace {

std::vector<std::string> CellSeeds() {
  return {FuzzInput::Pack(0, {"", "7.0", "-1.5e+03", "Ko\xcc\x88ln", "1.250,75", "1 250"}),
          FuzzInput::Pack(0, {"unix", "2024030914", "45360.604", "20240309T143000Z"}),
          FuzzInput::Pack(0, {"%d.%m.%Y %H:%M", "09.03.2024 14:30", "3/28/2024 2:30 PM",
                              "Sat, 09 Mar 2024 14:30:00 GMT"})};
}

void CheckSpelling(std::string_view cell) {
  std::string room;
  const std::optional<std::string_view> spelling = Spelling(cell, room);
  Promise(MayBeRespelt(cell) || spelling == cell, "plain text is its own spelling");
  if (!spelling || !ParseWholeFloat(cell)) return;
  const std::optional<double> number =
      cell.ends_with(",0") ? ParseWithDecimal(cell, ',') : ParseWideNumber(cell);
  Promise(number == ParseWideNumber(*spelling), "a number keeps its value");
  Promise(ParseId(cell) == ParseId(*spelling), "an id is the same in both spellings");
}

// The first part is the time format that training saw.
void RunCells(FuzzInput& input) {
  if (!input.part(0).empty()) CheckTimeFormat(input.part(0));
  TimeVotes times{std::string(input.part(0))};
  for (const std::string_view cell : input.parts()) times.Add(cell);
  const std::vector<std::string> formats = times.Winners();
  Promise(!formats.empty(), "a column has a time format");
  for (const std::string_view cell : input.parts()) {
    CheckSpelling(cell);
    for (const char decimal : {'.', ','})
      Promise(std::isfinite(ParseWithDecimal(cell, decimal).value_or(0)), "a number is finite");
    const std::optional<TimeReadings> time = ReadTime(formats, cell);
    Promise(!time || time->earliest <= time->latest, "the readings are in order");
  }
}

[[maybe_unused]] const bool kCellsAdded = AddFuzzTarget({"cells", CellSeeds, RunCells});

}  // namespace
}  // namespace hedgerow::testing
