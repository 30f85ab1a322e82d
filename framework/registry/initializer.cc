#include "framework/registry/initializer.h"

#include "kernels/cpu/text_hash.h"

namespace hedgerow {

ComponentRegistry<Initializer>& Initializers() {
  static ComponentRegistry<Initializer> registry("initializer");
  return registry;
}

math::RandomStream VariableStream(uint64_t seed, std::string_view name) {
  return VariableStream(seed, cpu::HashName(name));
}

math::RandomStream VariableStream(uint64_t seed, uint64_t name_hash) {
  return math::RandomStream(seed).Fork(name_hash);
}

}  // namespace hedgerow
