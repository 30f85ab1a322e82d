#pragma once

#include "framework/base/text.h"
#include "tests/support/command.h"

namespace hedgerow::testing {

// Commands in a folder that holds three days of 300 examples: logs/0.tsv to logs/2.tsv.
class DayLogsTest : public CommandTest {
 protected:
  DayLogsTest() {
    Ok("mkdir logs; for day in 0 1 2; do hedgerow synth --rows=300 --first_row=${day}000 "
       "--out=logs/$day.tsv; done");
  }

  bool Equal(const char* a, const char* b) const {
    return Ok(StrCat("hedgerow diff --json ", a, " ", b)).Json()["equal"];
  }
  std::string Predictions(const char* model) const {
    return Ok(StrCat("hedgerow predict --data=logs ", model)).out;
  }
};

}  // namespace hedgerow::testing
