#include "tools/serve/text_tensor.h"

#include <array>
#include <charconv>
#include <cmath>

namespace hedgerow::serve {
namespace {

template <typename Number>
void AddDigits(Number number, TextTensor& tensor) {
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  tensor.Add({digits.data(), end});
}

template <typename Real>
void AddReal(Real number, TextTensor& tensor) {
  constexpr Real kLastWhole = 0x1p53;
  if (std::isnan(number)) return tensor.Add("");
  if (std::abs(number) > kLastWhole || number != std::trunc(number))
    return AddDigits(number, tensor);
  AddDigits(static_cast<int64_t>(number), tensor);
}

}  // namespace

void TextTensor::AddNumber(float number) { AddReal(number, *this); }
void TextTensor::AddNumber(double number) { AddReal(number, *this); }
void TextTensor::AddNumber(int64_t number) { AddDigits(number, *this); }
void TextTensor::AddNumber(uint64_t number) { AddDigits(number, *this); }

}  // namespace hedgerow::serve
