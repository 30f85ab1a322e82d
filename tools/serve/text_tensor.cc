#include "tools/serve/text_tensor.h"

#include <array>
#include <charconv>

#include "data/formats/float_text.h"

namespace hedgerow::serve {
namespace {

template <typename Number>
void AddDigits(Number number, TextTensor& tensor) {
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  tensor.Add({digits.data(), end});
}

}  // namespace

void TextTensor::AddNumber(float number) { Add(FloatCell(number)); }
void TextTensor::AddNumber(double number) { Add(FloatCell(number)); }
void TextTensor::AddNumber(int64_t number) { AddDigits(number, *this); }
void TextTensor::AddNumber(uint64_t number) { AddDigits(number, *this); }

}  // namespace hedgerow::serve
