#pragma once

#include <cstdint>
#include <string_view>

#include "framework/registry/registry.h"
#include "framework/tensor/var_meta.h"
#include "kernels/math/random.h"

namespace hedgerow {

// Gives a dense parameter, or a new row of a table, its first values.
class Initializer {
 public:
  virtual ~Initializer() = default;

  // Refuses a variable that this initializer cannot fill.
  virtual void Check(const VarMeta& /*variable*/) const {}

  // Fills a tensor of `shape`, which for a row is [width]. The result must be a pure function of
  // the arguments, and the call safe from several threads.
  virtual void Fill(math::RandomStream random, const Shape& shape, float* out) const = 0;
};

ComponentRegistry<Initializer>& Initializers();

// The stream from which a variable's initial values are drawn. A table forks it by key.
math::RandomStream VariableStream(uint64_t seed, std::string_view name);
// The same from the cpu::HashName of the name.
math::RandomStream VariableStream(uint64_t seed, uint64_t name_hash);

}  // namespace hedgerow

#define HEDGEROW_REGISTER_INITIALIZER(type, ...) \
  HEDGEROW_AT_LOAD(type, ::hedgerow::Initializers().Add<__VA_ARGS__>(type))
