#include "framework/cluster/cluster.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "framework/base/error.h"
#include "kernels/cpu/key_routes.h"

namespace hedgerow {
namespace {

// AllReduce takes one round, in which every rank adds up all floats, if ranks x floats is at most
// this.
constexpr int64_t kFloatsForOneRound = 8192;

template <typename Item>
std::span<const std::byte> RunToSend(const Item* items, int64_t n) {
  return std::as_bytes(std::span(items, static_cast<size_t>(n)));
}

template <typename Item>
std::span<std::byte> RunToFill(Item* items, int64_t n) {
  return std::as_writable_bytes(std::span(items, static_cast<size_t>(n)));
}

}  // namespace

Cluster::Cluster(std::unique_ptr<Network> network)
    : network_(std::move(network)),
      rank_(network_->rank()),
      ranks_(network_->ranks()),
      sent_(ranks_),
      received_(ranks_),
      numbers_(ranks_) {}

Cluster& Cluster::Alone() {
  static Cluster alone;
  return alone;
}

void Cluster::Swap() {
  if (!sent_[rank_].empty()) std::ranges::copy(sent_[rank_], received_[rank_].begin());
  sent_[rank_] = received_[rank_] = {};
  for (const std::span<const std::byte> run : sent_) sent_bytes_ += std::ssize(run);
  const bool done = !failure_ && network_->Swap(sent_, received_);
  std::ranges::fill(sent_, std::span<const std::byte>());
  std::ranges::fill(received_, std::span<std::byte>());
  if (done) return;
  if (!failure_) failure_ = AgreeOnFailure(std::nullopt);
  throw Error("another rank has failed");
}

void Cluster::Together(FunctionRef<void()> work) {
  if (alone()) return work();
  // The barrier keeps an earlier failure from being reported as one of `work`.
  Barrier();
  std::optional<Failure> own;
  try {
    work();
    return Barrier();
  } catch (const InputError& error) {
    own = {true, error.what()};
  } catch (const std::bad_alloc&) {
    own = {false, "out of memory"};
  } catch (const std::exception& error) {
    own = {false, error.what()};
  }
  if (!failure_) {
    network_->GiveUp();
    failure_ = AgreeOnFailure(own);
  }
  const Failure failure = *std::exchange(failure_, std::nullopt);
  if (failure.is_input) throw InputError(failure.message);
  throw Error(failure.message);
}

Cluster::Failure Cluster::AgreeOnFailure(const std::optional<Failure>& own) {
  const std::vector<std::string> reports =
      AllGather(own ? StrCat(own->is_input ? "I" : "E", own->message) : "");
  const auto first = std::ranges::find_if_not(reports, &std::string::empty);
  const bool everywhere = std::ranges::count(reports, *first) == ranks_;
  return {first->front() == 'I',
          (everywhere ? "" : StrCat("rank ", first - reports.begin(), ": ")) + first->substr(1)};
}

void Cluster::SwapCounts(std::span<const int64_t> sent, std::span<int64_t> received) {
  if (alone()) return static_cast<void>(received[0] = sent[0]);
  for (int peer = 0; peer < ranks_; ++peer) {
    sent_[peer] = RunToSend(&sent[peer], 1);
    received_[peer] = RunToFill(&received[peer], 1);
  }
  Swap();
}

void Cluster::AllToAll(const void* sent, std::span<const int64_t> sent_counts, void* received,
                       std::span<const int64_t> received_counts, int64_t item_bytes) {
  const auto* from = static_cast<const std::byte*>(sent);
  auto* to = static_cast<std::byte*>(received);
  if (alone()) return static_cast<void>(std::copy_n(from, sent_counts[0] * item_bytes, to));
  for (int peer = 0; peer < ranks_; ++peer) {
    sent_[peer] = RunToSend(from, sent_counts[peer] * item_bytes);
    received_[peer] = RunToFill(to, received_counts[peer] * item_bytes);
    from += sent_[peer].size();
    to += received_[peer].size();
  }
  Swap();
}

// Each rank adds up one part of the floats, and hands the sums to all.
void Cluster::AllReduce(const float* values, int64_t n, float* sum) {
  if (alone()) return static_cast<void>(std::memmove(sum, values, n * sizeof(float)));
  const bool in_one_round = n * ranks_ <= kFloatsForOneRound;
  const auto begin = [&](int rank) { return in_one_round ? 0 : n * rank / ranks_; };
  const auto size = [&](int rank) { return in_one_round ? n : begin(rank + 1) - begin(rank); };
  const int64_t own = size(rank_);
  if (std::ssize(addends_) < own * ranks_) addends_.resize(own * ranks_);
  for (int peer = 0; peer < ranks_; ++peer) {
    sent_[peer] = RunToSend(values + begin(peer), size(peer));
    received_[peer] = RunToFill(addends_.data() + peer * own, own);
  }
  Swap();
  cpu::AddRuns(addends_.data(), ranks_, own, sum + begin(rank_));
  if (in_one_round) return;
  for (int peer = 0; peer < ranks_; ++peer) {
    if (peer == rank_) continue;
    sent_[peer] = RunToSend(sum + begin(rank_), own);
    received_[peer] = RunToFill(sum + begin(peer), size(peer));
  }
  Swap();
}

int64_t Cluster::Sum(int64_t own) {
  if (alone()) return own;
  for (int peer = 0; peer < ranks_; ++peer) {
    sent_[peer] = RunToSend(&own, 1);
    received_[peer] = RunToFill(&numbers_[peer], 1);
  }
  Swap();
  return std::accumulate(numbers_.begin(), numbers_.end(), int64_t{0});
}

std::vector<std::string> Cluster::Collect(std::string_view own, bool for_all) {
  if (alone()) return {std::string(own)};
  // This call puts each rank's length in numbers_.
  Sum(std::ssize(own));
  std::vector<std::string> all(for_all || leads() ? ranks_ : 0);
  for (size_t peer = 0; peer < all.size(); ++peer) all[peer].resize(numbers_[peer]);
  for (size_t peer = 0; peer < all.size(); ++peer) {
    received_[peer] = RunToFill(all[peer].data(), numbers_[peer]);
  }
  std::fill_n(sent_.begin(), for_all ? ranks_ : 1, RunToSend(own.data(), std::ssize(own)));
  Swap();
  return all;
}

std::vector<std::string> Cluster::AllGather(std::string_view own) { return Collect(own, true); }
std::vector<std::string> Cluster::Gather(std::string_view own) { return Collect(own, false); }

void Cluster::BroadcastBytes(std::span<std::byte> bytes) {
  if (alone()) return;
  if (leads()) {
    std::fill(sent_.begin() + 1, sent_.end(), bytes);
  } else {
    received_[0] = bytes;
  }
  Swap();
}

std::string Cluster::BroadcastText(std::string_view own) {
  std::string text(own);
  text.resize(Broadcast(text.size()));
  BroadcastBytes(RunToFill(text.data(), std::ssize(text)));
  return text;
}

void Cluster::RequireSame(std::string_view what, std::string_view own) {
  const std::vector<std::string> all = AllGather(own);
  for (int peer = 1; peer < ranks_; ++peer) {
    Require(all[peer] == all[0], "the ranks disagree on ", what, ": rank 0 has ", all[0],
            ", and rank ", peer, " has ", all[peer]);
  }
}

}  // namespace hedgerow
