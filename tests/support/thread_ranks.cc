#include "tests/support/thread_ranks.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "kernels/cpu/parallel.h"

namespace hedgerow::testing {
namespace {

// As a real network does when a rank is lost.
[[noreturn]] void EndThreadRanks(const char* why) {
  std::fprintf(stderr, "the ranks are out of step: %s\n", why);
  std::abort();
}

class PostOffice {
 public:
  explicit PostOffice(int ranks) : ranks_(ranks), gave_up_(ranks) { Clear(); }

  int ranks() const { return ranks_; }

  bool Swap(int rank, std::span<const std::span<const std::byte>> sent,
            std::span<const std::span<std::byte>> received) {
    std::unique_lock lock(mutex_);
    for (int peer = 0; peer < ranks_; ++peer) {
      if (!sent[peer].empty())
        boxes_[peer][rank].emplace_back(sent[peer].begin(), sent[peer].end());
    }
    changed_.notify_all();
    for (int peer = 0; peer < ranks_; ++peer) {
      if (received[peer].empty()) continue;
      Box& box = boxes_[rank][peer];
      Await(lock, [&] { return !box.empty() || gave_up_[peer]; });
      if (box.empty()) {
        lock.unlock();
        GiveUp(rank);
        return false;
      }
      if (box.front().size() != received[peer].size()) EndThreadRanks("a run has another length");
      std::ranges::copy(box.front(), received[peer].begin());
      box.pop_front();
    }
    return true;
  }

  void GiveUp(int rank) {
    std::unique_lock lock(mutex_);
    const int64_t before = clearances_;
    gave_up_[rank] = true;
    if (std::ranges::count(gave_up_, true) == ranks_) Clear();
    changed_.notify_all();
    Await(lock, [&] { return clearances_ != before; });
  }

 private:
  using Box = std::deque<std::vector<std::byte>>;

  void Clear() {
    boxes_.assign(ranks_, std::vector<Box>(ranks_));
    gave_up_.assign(ranks_, false);
    ++clearances_;
  }

  void Await(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done) {
    constexpr std::chrono::seconds kPatience(240);
    if (!changed_.wait_for(lock, kPatience, done)) EndThreadRanks("one has waited in vain");
  }

  int ranks_;
  std::mutex mutex_;
  std::condition_variable changed_;
  // By receiver, and then by sender.
  std::vector<std::vector<Box>> boxes_;
  std::vector<bool> gave_up_;
  int64_t clearances_ = 0;
};

class ThreadNetwork final : public Network {
 public:
  ThreadNetwork(PostOffice& office, int rank) : office_(&office), rank_(rank) {}

  int rank() const override { return rank_; }
  int ranks() const override { return office_->ranks(); }
  bool Swap(std::span<const std::span<const std::byte>> sent,
            std::span<const std::span<std::byte>> received) override {
    return office_->Swap(rank_, sent, received);
  }
  void GiveUp() override { office_->GiveUp(rank_); }

 private:
  PostOffice* office_;
  int rank_;
};

}  // namespace

void OnRanks(int ranks, const std::function<void(Cluster&)>& work, int threads) {
  PostOffice office(ranks);
  std::vector<std::exception_ptr> errors(ranks);
  const auto run = [&](int rank) {
    Cluster cluster(std::make_unique<ThreadNetwork>(office, rank));
    try {
      cpu::RunWithThreads(threads, [&] { cluster.Together([&] { work(cluster); }); });
    } catch (...) {
      errors[rank] = std::current_exception();
    }
  };
  std::vector<std::jthread> running;
  running.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) running.emplace_back(run, rank);
  running.clear();
  if (errors.front()) std::rethrow_exception(errors.front());
}

}  // namespace hedgerow::testing
