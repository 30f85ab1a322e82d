#pragma once

#include <chrono>
#include <cstdint>

// A clock for each thread, which moves only when that thread says so.
namespace hedgerow::testing {

inline thread_local std::chrono::nanoseconds fake_time{};

inline std::chrono::nanoseconds FakeTime() { return fake_time; }
inline void Spend(int64_t nanoseconds) { fake_time += std::chrono::nanoseconds(nanoseconds); }

}  // namespace hedgerow::testing
