#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

// Marks a function that only kernels call.
#ifdef __CUDACC__
#define HEDGEROW_DEVICE __device__ __forceinline__
#else
#define HEDGEROW_DEVICE inline
#endif

namespace hedgerow::gpu {

// A GPU as the rest of the code sees it. The CUDA module implements these classes, so nothing that
// includes this needs CUDA. A failed call throws std::runtime_error.

// Pinned memory is the host's, and a GPU can read and write it too.
enum class Memory : uint8_t { kDevice, kPinned };

// A point in a queue's work. One that has never been recorded counts as passed.
class Event {
 public:
  virtual ~Event() = default;
  virtual void Wait() = 0;
};

class Gpu;

// Work that a GPU does in order, while the host goes on. One thread uses a queue at a time.
// Destroying it waits for its work.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual Gpu& gpu() const = 0;

  // Between any two of device and pinned memory.
  virtual void Copy(void* to, const void* from, int64_t bytes) = 0;
  virtual void Fill(void* to, uint8_t byte, int64_t bytes) = 0;
  // From any host memory, which may be reused as soon as this returns.
  virtual void Upload(void* to, const void* from, int64_t bytes) = 0;
  // To any host memory. It waits for the queue.
  virtual void Download(void* to, const void* from, int64_t bytes) = 0;
  virtual void Wait() = 0;

  virtual void Record(Event& event) = 0;
  // Holds back later work, but not the host.
  virtual void WaitFor(Event& event) = 0;

  // Work between these two is held, and then started as a whole. If an earlier step had the same
  // work, apart from the arguments of kernels, that takes a single call to the driver.
  virtual void BeginStep() = 0;
  virtual void EndStep() = 0;
  // Within a step, starts a branch of work that may overlap with the other branches since the last
  // Join.
  virtual void Branch() = 0;
  virtual void Join() = 0;
};

struct QueueOptions {
  // Lets matrix products and convolutions round their inputs to TensorFloat-32.
  bool tf32 = false;
  bool graphs = true;
};

// Safe to use from several threads. It lasts as long as the process.
class Gpu {
 public:
  virtual ~Gpu() = default;

  // "gpu:0 (NVIDIA H100)"
  virtual const std::string& name() const = 0;
  virtual int64_t FreeBytes() = 0;

  // Aligned for any load, never null, and holding arbitrary bytes.
  virtual std::byte* Allocate(int64_t bytes, Memory memory) = 0;
  // The calling thread's current queue may still have work on the memory, but no other queue may.
  virtual void Free(std::byte* memory) noexcept = 0;

  virtual std::unique_ptr<Queue> NewQueue(QueueOptions options) = 0;
  virtual std::unique_ptr<Event> NewEvent() = 0;
};

// Makes a queue the one that this thread's kernels go to, for as long as this object lasts.
class UseQueue {
 public:
  explicit UseQueue(Queue* queue);
  ~UseQueue();
  UseQueue(const UseQueue&) = delete;
  UseQueue& operator=(const UseQueue&) = delete;

 private:
  Queue* before_;
};

// This thread's queue. The first function throws if there is none.
Queue& CurrentQueue();
Queue* CurrentQueueOrNull();

// A number of rows that only the GPU may know, such as a batch's distinct keys. The host sizes
// memory and launches by the capacity, and so need not wait.
struct Extent {
  int64_t capacity = 0;
  // On the GPU. Null means all of the capacity.
  const int32_t* count = nullptr;

  HEDGEROW_DEVICE int64_t Get() const { return count != nullptr ? *count : capacity; }
};

}  // namespace hedgerow::gpu
