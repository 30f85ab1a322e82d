#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hedgerow::serve {

// An input of a request, with each element as the text that a data file would have for it. A
// missing value is empty.
class TextTensor {
 public:
  std::string name;
  bool is_bytes = false;
  // The first extent, and the product of the others.
  int64_t rows = 0;
  int64_t width = 1;

  int64_t size() const { return std::ssize(ends_) - 1; }
  std::string_view at(int64_t element) const {
    return std::string_view(text_).substr(ends_[element], ends_[element + 1] - ends_[element]);
  }

  void Add(std::string_view text) { ends_.push_back(text_.append(text).size()); }
  // A float is spelt as it is from Parquet or from memory, and NaN is missing.
  void AddNumber(float number);
  void AddNumber(double number);
  void AddNumber(int64_t number);
  void AddNumber(uint64_t number);

 private:
  std::string text_;
  std::vector<size_t> ends_ = {0};
};

}  // namespace hedgerow::serve
