#pragma once

#include <cstdint>
#include <string>

#include "framework/base/error.h"

namespace hedgerow {

// The job asks for more than a tensor or the memory can hold. A caller that knows which setting
// would shrink it adds that to the message.
class TooLarge : public InputError {
 public:
  using InputError::InputError;
};

// The most bytes that this process may have, by the machine, its container and `ulimit -v`.
int64_t MemoryLimit();

// Throws TooLarge unless that many more bytes fit beside what the process has. Small requests pass
// unchecked, as finding out takes a call to the system.
void RequireFitsInMemory(int64_t bytes);

// As "1.25 GB".
std::string Gigabytes(int64_t bytes);

}  // namespace hedgerow
