#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace hedgerow {

// How a table stores the weights of a row. Only FP32 rows can be trained, and state is always FP32.
enum class RowPrecision : uint8_t { kFp32, kFp16, kInt8 };

// "fp32", "fp16" and "int8".
std::string_view NameOf(RowPrecision precision);
RowPrecision ParseRowPrecision(std::string_view name);

int64_t WeightBytes(RowPrecision precision, int64_t width);
// `wanted`, but FP16 for rows so narrow that INT8 would not be smaller.
RowPrecision PrecisionForWidth(RowPrecision wanted, int64_t width);

// Refuses a weight that is out of the precision's range, naming the key of its row.
void RequireEncodable(RowPrecision precision, std::span<const float> weights, uint64_t key);
// The weights have passed RequireEncodable, and `stored` has their WeightBytes.
void EncodeWeights(RowPrecision precision, std::span<const float> weights, void* stored);
void DecodeWeights(RowPrecision precision, const void* stored, std::span<float> weights);

}  // namespace hedgerow
