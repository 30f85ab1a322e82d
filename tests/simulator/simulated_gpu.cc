// GPUs made of host memory, whose queues do their work at once.
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>

#include "kernels/cuda/primitives.h"

namespace hedgerow::gpu {
namespace {

constexpr int kGpus = 4;
constexpr int64_t kMemoryBytes = int64_t{256} << 20;

class SimulatedEvent final : public Event {
 public:
  void Wait() override {}
};

class SimulatedGpu final : public Gpu {
 public:
  explicit SimulatedGpu(int index) : name_("gpu:" + std::to_string(index) + " (simulated)") {}

  const std::string& name() const override { return name_; }
  int64_t FreeBytes() override {
    const std::scoped_lock lock(mutex_);
    return kMemoryBytes - used_;
  }

  // Of the exact size, for AddressSanitizer, and filled with what reads as NaN and as a wild index.
  std::byte* Allocate(int64_t bytes, Memory /*memory*/) override {
    const std::scoped_lock lock(mutex_);
    if (used_ + bytes > kMemoryBytes) {
      throw std::runtime_error("out of memory on " + name_ + ": could not allocate " +
                               std::to_string(bytes) + " bytes");
    }
    void* block = nullptr;
    if (posix_memalign(&block, 256, bytes > 0 ? bytes : 1) != 0) throw std::bad_alloc();
    for (int64_t i = 0; i < bytes; i += 4) {
      constexpr uint32_t kPoison = 0x7fc0dead;
      std::memcpy(static_cast<char*>(block) + i, &kPoison, std::min<int64_t>(4, bytes - i));
    }
    used_ += bytes;
    blocks_[static_cast<std::byte*>(block)] = bytes;
    return static_cast<std::byte*>(block);
  }

  void Free(std::byte* memory) noexcept override {
    const std::scoped_lock lock(mutex_);
    used_ -= blocks_[memory];
    blocks_.erase(memory);
    std::free(memory);
  }

  // The host can reach everything here, so copies check that they were given the right memory.
  void RequireOwn(const void* memory, int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto* begin = static_cast<const std::byte*>(memory);
    const auto after = blocks_.upper_bound(begin);
    if (after == blocks_.begin() ||
        begin + bytes > std::prev(after)->first + std::prev(after)->second) {
      throw std::logic_error("a transfer was given memory that is not of " + name_);
    }
  }

  std::unique_ptr<Queue> NewQueue(QueueOptions options) override;
  std::unique_ptr<Event> NewEvent() override { return std::make_unique<SimulatedEvent>(); }

 private:
  std::string name_;
  std::mutex mutex_;
  std::map<const std::byte*, int64_t> blocks_;
  int64_t used_ = 0;
};

class SimulatedQueue final : public Queue {
 public:
  explicit SimulatedQueue(SimulatedGpu& gpu) : gpu_(&gpu) {}

  Gpu& gpu() const override { return *gpu_; }
  void Copy(void* to, const void* from, int64_t bytes) override {
    if (bytes > 0) gpu_->RequireOwn(from, bytes);
    Upload(to, from, bytes);
  }
  void Fill(void* to, uint8_t byte, int64_t bytes) override {
    if (bytes == 0) return;
    gpu_->RequireOwn(to, bytes);
    std::memset(to, byte, bytes);
  }
  void Upload(void* to, const void* from, int64_t bytes) override {
    if (bytes == 0) return;
    gpu_->RequireOwn(to, bytes);
    std::memcpy(to, from, bytes);
  }
  void Download(void* to, const void* from, int64_t bytes) override {
    if (bytes == 0) return;
    gpu_->RequireOwn(from, bytes);
    std::memcpy(to, from, bytes);
  }
  void Wait() override {}
  void Record(Event& /*event*/) override {}
  void WaitFor(Event& /*event*/) override {}
  void BeginStep() override {}
  void EndStep() override {}
  void Branch() override {}
  void Join() override {}

 private:
  SimulatedGpu* gpu_;
};

std::unique_ptr<Queue> SimulatedGpu::NewQueue(QueueOptions /*options*/) {
  return std::make_unique<SimulatedQueue>(*this);
}

}  // namespace

std::vector<std::string> ListGpus() {
  std::vector<std::string> names(kGpus);
  for (int index = 0; index < kGpus; ++index) names[index] = OpenGpu(index).name();
  return names;
}

Gpu& OpenGpu(int index) {
  static std::mutex mutex;
  static std::map<int, SimulatedGpu> open;
  if (index >= kGpus) throw std::runtime_error("there is no such device");
  const std::scoped_lock lock(mutex);
  return open.try_emplace(index, index).first->second;
}

}  // namespace hedgerow::gpu
