// The network on MPI. It uses messages between pairs and none of MPI's collectives, which cannot be
// left once a rank has failed.
//
// A rank gives up by sending each other one a marker. Messages between two ranks keep their order,
// so all that was under way has arrived once the marker has.
#include <algorithm>
#include <optional>
#include <vector>

#include "framework/cluster/launch.h"
#include "framework/mpi/runtime.h"
#include "framework/registry/registry.h"

namespace hedgerow::mpi {
namespace {

constexpr int kDataTag = 0;
constexpr int kMarkerTag = 1;

class MpiNetwork final : public Network {
 public:
  explicit MpiNetwork(const NetworkOptions& options)
      : message_bytes_(static_cast<size_t>(options.message_bytes)),
        watchdog_(options.timeout_seconds, "MPI has not been able to join the ranks") {
    int provided = 0;
    Check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
    if (provided < MPI_THREAD_SERIALIZED) Die("this MPI cannot be called from several threads");
    Check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    Check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_));
    Check(MPI_Comm_size(MPI_COMM_WORLD, &ranks_));
    Check(MPI_Comm_dup(MPI_COMM_WORLD, &data_));
    Check(MPI_Comm_dup(MPI_COMM_WORLD, &beats_));
    has_marked_.resize(ranks_);
    heartbeat_.emplace(beats_, rank_, ranks_, watchdog_);
  }

  MpiNetwork(const MpiNetwork&) = delete;
  MpiNetwork& operator=(const MpiNetwork&) = delete;
  ~MpiNetwork() override {
    heartbeat_.reset();
    watchdog_.SetMessage("MPI has not been able to end");
    MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int ranks() const override { return ranks_; }

  bool Swap(std::span<const std::span<const std::byte>> sent,
            std::span<const std::span<std::byte>> received) override {
    Post(sent, received);
    bool marked = false;
    PollUntil([&] {
      const bool arrived = TakeArrivals();
      marked = std::ranges::contains(has_marked_, true);
      return marked || (arrived && AreSent());
    });
    if (marked) GiveUp();
    return !marked;
  }

  void GiveUp() override {
    {
      const auto lock = Lock();
      for (int peer = 0; peer < ranks_; ++peer) Send({}, peer, kMarkerTag);
    }
    PollUntil([&] { return DiscardUpToMarkers() && AreSent(); });
    {
      const auto lock = Lock();
      // A receive that a long message has already matched cannot be cancelled, and completes as
      // usual.
      for (Receive& receive : receives_) Check(MPI_Cancel(&receive.request));
    }
    PollUntil([&] {
      std::erase_if(receives_,
                    [](Receive& left) { return IsDone(left.request, MPI_STATUS_IGNORE); });
      return receives_.empty();
    });
    MPI_Request all_ready = MPI_REQUEST_NULL;
    {
      const auto lock = Lock();
      Check(MPI_Ibarrier(data_, &all_ready));
    }
    PollUntil([&] { return IsDone(all_ready, MPI_STATUS_IGNORE); });
    discarded_.clear();
    has_marked_.assign(has_marked_.size(), false);
  }

 private:
  struct Receive {
    int peer;
    int bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  static bool IsDone(MPI_Request& request, MPI_Status* status) {
    int done = 0;
    Check(MPI_Test(&request, &done, status));
    return done != 0;
  }

  template <typename Byte, typename Visit>
  void ForEachMessage(std::span<Byte> run, const Visit& visit) const {
    for (size_t at = 0; at < run.size(); at += message_bytes_) {
      visit(run.subspan(at, std::min(message_bytes_, run.size() - at)));
    }
  }

  void Post(std::span<const std::span<const std::byte>> sent,
            std::span<const std::span<std::byte>> received) {
    const auto lock = Lock();
    for (int peer = 0; peer < ranks_; ++peer) {
      ForEachMessage(received[peer], [&](std::span<std::byte> message) {
        Receive& receive = receives_.emplace_back(Receive{peer, static_cast<int>(message.size())});
        Check(MPI_Irecv(message.data(), receive.bytes, MPI_BYTE, peer, MPI_ANY_TAG, data_,
                        &receive.request));
      });
    }
    // Each starts with its neighbour, so that not all send to the same rank at once.
    for (int step = 1; step <= ranks_; ++step) {
      const int peer = (rank_ + step) % ranks_;
      ForEachMessage(sent[peer],
                     [&](std::span<const std::byte> message) { Send(message, peer, kDataTag); });
    }
  }

  void Send(std::span<const std::byte> message, int peer, int tag) {
    Check(MPI_Isend(message.data(), static_cast<int>(message.size()), MPI_BYTE, peer, tag, data_,
                    &sends_.emplace_back()));
  }

  bool AreSent() {
    int done = 0;
    Check(MPI_Testall(static_cast<int>(sends_.size()), sends_.data(), &done, MPI_STATUSES_IGNORE));
    if (done != 0) sends_.clear();
    return done != 0;
  }

  // Returns whether no receive is left.
  bool TakeArrivals() {
    std::erase_if(receives_, [&](Receive& receive) {
      MPI_Status status;
      if (!IsDone(receive.request, &status)) return false;
      if (status.MPI_TAG == kMarkerTag) {
        has_marked_[receive.peer] = true;
      } else if (BytesIn(status) != receive.bytes) {
        Die("the ranks are out of step: a message has another length than was expected");
      }
      return true;
    });
    return receives_.empty();
  }

  static int BytesIn(const MPI_Status& status) {
    int bytes = 0;
    Check(MPI_Get_count(&status, MPI_BYTE, &bytes));
    return bytes;
  }

  // Returns whether all markers have come.
  bool DiscardUpToMarkers() {
    TakeArrivals();
    discarded_.resize(has_marked_.size());
    for (int peer = 0; peer < ranks_; ++peer) {
      if (has_marked_[peer] || std::ranges::contains(receives_, peer, &Receive::peer)) continue;
      int found = 0;
      MPI_Status status;
      Check(MPI_Iprobe(peer, MPI_ANY_TAG, data_, &found, &status));
      if (found == 0) continue;
      Receive& receive = receives_.emplace_back(Receive{peer, BytesIn(status)});
      discarded_[peer].resize(receive.bytes);
      Check(MPI_Irecv(discarded_[peer].data(), receive.bytes, MPI_BYTE, peer, MPI_ANY_TAG, data_,
                      &receive.request));
    }
    return !std::ranges::contains(has_marked_, false);
  }

  size_t message_bytes_;
  Watchdog watchdog_;
  int rank_ = 0;
  int ranks_ = 0;
  MPI_Comm data_ = MPI_COMM_NULL;
  MPI_Comm beats_ = MPI_COMM_NULL;
  std::vector<MPI_Request> sends_;
  std::vector<Receive> receives_;
  // By rank.
  std::vector<bool> has_marked_;
  std::vector<std::vector<std::byte>> discarded_;
  std::optional<Heartbeat> heartbeat_;
};

std::unique_ptr<Network> Open(const NetworkOptions& options) {
  return std::make_unique<MpiNetwork>(options);
}

HEDGEROW_AT_LOAD("the MPI module", InstallNetwork(&Open));

}  // namespace
}  // namespace hedgerow::mpi
