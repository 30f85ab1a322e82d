#pragma once

#include <nanobind/nanobind.h>

#include "jobs/setup/column_table.h"

namespace hedgerow::python {

namespace nb = nanobind;

// Python's columns as a Frame. It views arrays and Arrow's memory where they are, and converts only
// Python's own objects. Make it and destroy it with the GIL.
class Columns {
 public:
  // `named` gives pairs of a name and its values. `cells` is the module _cells, which takes apart
  // what is neither a list nor a plain array.
  Columns(const nb::iterable& named, nb::handle cells);

  jobs::Data data() const { return jobs::Data(frame_); }
  int64_t rows() const { return frame_->rows(); }

 private:
  std::vector<Array> ArraysOf(nb::handle values);
  // Nothing unless it is a NumPy array or number whose type Arrow has too.
  std::optional<Array> ViewOf(nb::handle values, int dimensions);
  Array ArrayOfObjects(const Array& objects);
  Array ArrayOfAny(const Array& objects);
  void AddValue(nb::object cell, std::vector<Value>& values);
  // Copies the values of the last result of ViewOf, and lets go of it.
  void AddNumbers(const Array& view, std::vector<Value>& values);

  nb::handle cells_;
  // What the frame views.
  std::vector<nb::object> kept_;
  std::shared_ptr<const Frame> frame_;
};

}  // namespace hedgerow::python
