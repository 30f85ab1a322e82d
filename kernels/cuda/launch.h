#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "kernels/cpu/function_ref.h"
#include "kernels/gpu/gpu.h"

// How .cu files start work on the current queue. A body is what one thread does. Threads share no
// memory and never wait for each other, so the tests can run the same bodies on the host, in any
// order.
#ifdef __CUDACC__
#define HEDGEROW_BODY [=] __device__
#else
#define HEDGEROW_BODY [=]
#endif

namespace hedgerow::gpu {
namespace detail {

inline constexpr int kBlockThreads = 256;

// Queues a kernel that takes one argument, and that loops if it gets fewer than `threads`.
void QueueKernel(const void* kernel, int64_t threads, const void* argument, size_t bytes);
// Only the tests define this.
void RunOnHost(int64_t threads, FunctionRef<void(int64_t)> body);

template <typename Body>
struct Work {
  Extent rows;
  int64_t parts;
  Body body;
};

#ifdef __CUDACC__
template <typename Body>
__global__ void __launch_bounds__(kBlockThreads) RunWork(const Work<Body> work) {
  const int64_t threads = work.rows.Get() * work.parts;
  const int64_t stride = int64_t{gridDim.x} * kBlockThreads;
  for (int64_t i = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x; i < threads; i += stride) {
    // Dividing in 64 bits takes several times as long.
    const int64_t row = threads <= UINT32_MAX
                            ? static_cast<uint32_t>(i) / static_cast<uint32_t>(work.parts)
                            : i / work.parts;
    work.body(row, i - row * work.parts);
  }
}
#endif

template <typename Body>
struct WholeRows {
  Body body;
  HEDGEROW_DEVICE void operator()(int64_t row, int64_t /*part*/) const { body(row); }
};

}  // namespace detail

// Runs body(row, part) for each part of each row. Neighbouring threads have neighbouring parts.
template <typename Body>
void Launch(Extent rows, int64_t parts, const Body& body) {
  if (rows.capacity == 0 || parts == 0) return;
#ifdef __CUDACC__
  const detail::Work<Body> work{rows, parts, body};
  detail::QueueKernel(reinterpret_cast<const void*>(&detail::RunWork<Body>), rows.capacity * parts,
                      &work, sizeof work);
#else
  detail::RunOnHost(rows.Get() * parts, [&](int64_t i) { body(i / parts, i % parts); });
#endif
}

// Runs body(row) for each row.
template <typename Body>
void Launch(Extent rows, const Body& body) {
  Launch(rows, 1, detail::WholeRows<Body>{body});
}

// A Pack is the floats of one load or store. The widest has kWide.
inline constexpr int kWide = 4;
template <int kLanes>
struct alignas(kLanes * sizeof(float)) Pack {
  float lane[kLanes];
};

template <int kLanes>
HEDGEROW_DEVICE Pack<kLanes> Load(const float* from) {
  return *reinterpret_cast<const Pack<kLanes>*>(from);
}

template <int kLanes>
HEDGEROW_DEVICE void Store(float* to, const Pack<kLanes>& pack) {
  *reinterpret_cast<Pack<kLanes>*>(to) = pack;
}

// Whether wide packs suit these addresses, and these widths and offsets in floats.
inline bool IsAlignedForWidePacks(std::initializer_list<const void*> addresses,
                                  std::initializer_list<int64_t> floats) {
  uint64_t bytes = 0;
  for (const void* address : addresses) bytes |= reinterpret_cast<uintptr_t>(address);
  for (const int64_t count : floats) bytes |= static_cast<uint64_t>(count) * sizeof(float);
  return bytes % sizeof(Pack<kWide>) == 0;
}

// Each returns the old value. They are for integers only, as float sums depend on the order.
#ifdef __CUDACC__
HEDGEROW_DEVICE int32_t AtomicAdd(int32_t* at, int32_t more) { return atomicAdd(at, more); }
HEDGEROW_DEVICE uint32_t AtomicMin(uint32_t* at, uint32_t value) { return atomicMin(at, value); }
HEDGEROW_DEVICE uint32_t CompareAndSwap(uint32_t* at, uint32_t expected, uint32_t value) {
  return atomicCAS(at, expected, value);
}
#else
inline int32_t AtomicAdd(int32_t* at, int32_t more) { return (*at += more) - more; }
inline uint32_t AtomicMin(uint32_t* at, uint32_t value) {
  const uint32_t before = *at;
  if (value < before) *at = value;
  return before;
}
inline uint32_t CompareAndSwap(uint32_t* at, uint32_t expected, uint32_t value) {
  const uint32_t before = *at;
  if (before == expected) *at = value;
  return before;
}
#endif

}  // namespace hedgerow::gpu
