#include "jobs/serving/tensor_data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "framework/base/error.h"

namespace hedgerow::serve {
namespace {

using JsonValue = simdjson::dom::element;

std::string_view TakeBytes(std::string_view& bytes, size_t count) {
  Require(count <= bytes.size(), "the binary data ends too soon for the shape");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <typename Number>
Number TakeNumber(std::string_view& bytes) {
  Number number{};
  std::memcpy(&number, TakeBytes(bytes, sizeof(number)).data(), sizeof(number));
  return number;
}

[[noreturn]] void RefuseElement(JsonValue value, std::string_view wanted) {
  Refuse(Quoted{simdjson::minify(value)}, " is not ", wanted);
}

template <typename Whole>
constexpr Datatype WholeType(std::string_view name) {
  using Wide = std::conditional_t<std::is_signed_v<Whole>, int64_t, uint64_t>;
  return {name,
          [](JsonValue value, InputTensor& tensor) {
            Wide number = 0;
            if (value.get(number) != simdjson::SUCCESS || !std::in_range<Whole>(number))
              RefuseElement(value, "a whole number in the datatype's range");
            tensor.Add(Value(number));
          },
          [](std::string_view& bytes, InputTensor& tensor) {
            tensor.Add(Value(TakeNumber<Whole>(bytes)));
          }};
}

template <typename Real>
constexpr Datatype RealType(std::string_view name) {
  return {name,
          [](JsonValue value, InputTensor& tensor) {
            double number = 0;
            if (value.get(number) != simdjson::SUCCESS || std::isinf(static_cast<Real>(number)))
              RefuseElement(value, "a number in the datatype's range");
            tensor.Add(Value(static_cast<Real>(number)));
          },
          [](std::string_view& bytes, InputTensor& tensor) {
            tensor.Add(Value(TakeNumber<Real>(bytes)));
          }};
}

constexpr auto kDatatypes = std::to_array<Datatype>({
    {"BYTES",
     [](JsonValue value, InputTensor& tensor) {
       std::string_view text;
       if (value.get(text) != simdjson::SUCCESS) RefuseElement(value, "a string");
       tensor.Add(Value(text));
     },
     [](std::string_view& bytes, InputTensor& tensor) {
       const auto length = TakeNumber<uint32_t>(bytes);
       tensor.Add(Value(TakeBytes(bytes, length)));
     }},
    {"BOOL",
     [](JsonValue value, InputTensor& tensor) {
       bool truth = false;
       if (value.get(truth) != simdjson::SUCCESS) RefuseElement(value, "true or false");
       tensor.Add(Value(truth));
     },
     [](std::string_view& bytes, InputTensor& tensor) {
       tensor.Add(Value(TakeNumber<uint8_t>(bytes) != 0));
     }},
    WholeType<int8_t>("INT8"),
    WholeType<int16_t>("INT16"),
    WholeType<int32_t>("INT32"),
    WholeType<int64_t>("INT64"),
    WholeType<uint8_t>("UINT8"),
    WholeType<uint16_t>("UINT16"),
    WholeType<uint32_t>("UINT32"),
    WholeType<uint64_t>("UINT64"),
    RealType<float>("FP32"),
    RealType<double>("FP64"),
});

// The parser has bounded the depth.
void AddNested(const Datatype& type, simdjson::dom::array data, InputTensor& tensor) {
  for (const JsonValue value : data) {
    if (simdjson::dom::array inner; value.get(inner) == simdjson::SUCCESS) {
      AddNested(type, inner, tensor);
    } else if (value.is_null()) {
      tensor.Add(Value());
    } else {
      type.add_json(value, tensor);
    }
  }
}

// Rows of unequal lengths could add up to the shape, and give one example's values to the next.
void RequireWholeRows(simdjson::dom::array data, const InputTensor& tensor) {
  const auto leaves = [](const auto& self, JsonValue value) -> int64_t {
    simdjson::dom::array inner;
    if (value.get(inner) != simdjson::SUCCESS) return 1;
    int64_t count = 0;
    for (const JsonValue item : inner) count += self(self, item);
    return count;
  };
  int64_t row = 0;
  for (const JsonValue value : data) {
    const int64_t count = value.is_array() ? leaves(leaves, value) : tensor.width;
    Require(count == tensor.width, "row ", row, " has ", count,
            " elements, but the shape gives each row ", tensor.width);
    ++row;
  }
}

[[noreturn]] void RethrowWithRow(const InputTensor& tensor) {
  RethrowWithContext(StrCat("row ", tensor.size() / std::max<int64_t>(tensor.width, 1)));
}

}  // namespace

const Datatype& DatatypeNamed(std::string_view name) {
  const auto* found = std::ranges::find(kDatatypes, name, &Datatype::name);
  Require(found != kDatatypes.end(), "the datatype is ", Quoted{name},
          ", but must be BYTES, BOOL, FP32, FP64, or one of INT8 to INT64 and UINT8 to UINT64");
  return *found;
}

void ReadJsonData(const Datatype& type, simdjson::dom::array data, InputTensor& tensor) {
  try {
    AddNested(type, data, tensor);
  } catch (const InputError&) {
    RethrowWithRow(tensor);
  }
  Require(tensor.size() == tensor.rows * tensor.width, "the shape has ", tensor.rows * tensor.width,
          " elements, but the data has ", tensor.size());
  RequireWholeRows(data, tensor);
}

void ReadBinaryData(const Datatype& type, std::string_view bytes, InputTensor& tensor) {
  try {
    while (tensor.size() < tensor.rows * tensor.width) type.add_binary(bytes, tensor);
  } catch (const InputError&) {
    RethrowWithRow(tensor);
  }
  Require(bytes.empty(), "the binary data has ", bytes.size(), " bytes more than the shape takes");
}

}  // namespace hedgerow::serve
