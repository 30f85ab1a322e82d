#pragma once

#include <map>
#include <span>
#include <vector>

#include "benchmarks/support/table_training.h"

namespace hedgerow::benchmark {

// Follows a few rows through steps in plain loops, to show that the timed steps did their work.
class AdagradCheck {
 public:
  // Call before the steps. `ids` are those of all steps, and must outlive this object.
  AdagradCheck(TableTraining& training, std::span<const uint64_t> ids);

  // Call after them. Throws unless the last bag was pooled, and its rows trained, as they should
  // be.
  void Verify();

 private:
  struct Row {
    std::vector<double> weights;
    std::vector<double> squares;
  };

  Row Read(uint64_t key) const;
  void Step(std::span<const uint64_t> ids);
  void VerifyPooled() const;

  TableTraining* training_;
  std::span<const uint64_t> ids_;
  std::map<uint64_t, Row> rows_;
};

}  // namespace hedgerow::benchmark
