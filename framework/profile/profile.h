#pragma once

#include <array>
#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "framework/registry/op_desc.h"
#include "kernels/cpu/recorder.h"

namespace hedgerow {

// What a pass over data is for. Passes do not overlap, and those of one kind are summed.
enum class PassKind : uint8_t { kNone, kTraining, kEvaluation, kPrediction, kRun };
inline constexpr std::array kPassKinds = {PassKind::kNone, PassKind::kTraining,
                                          PassKind::kEvaluation, PassKind::kPrediction,
                                          PassKind::kRun};

enum class Stage : uint8_t {
  // These belong to no pass.
  kCommand,
  kCompile,
  kLoad,
  kSave,
  // What a pass does besides the stages that follow.
  kPass,
  kRead,
  kParse,
  kReadAhead,
  kWaitToRead,
  kWaitForBatch,
  // It also sizes the buffers, so it is no guide to the others.
  kFirstStep,
  kStep,
  kWaitForGpu,
  kMetrics,
  kPrint,
  kFinalMetrics,
};
inline constexpr int kStages = static_cast<int>(Stage::kFinalMetrics) + 1;

const char* NameOf(PassKind pass);
const char* NameOf(Stage stage);
bool IsWait(Stage stage);
// Whether later batches go through it on other threads while a step runs.
bool RunsAhead(PassKind pass, Stage stage);

// Names the rows of a recorder: the stages and operators of each kind of pass. There is one at a
// time, and it must outlive all that it times.
class Profile {
 public:
  struct Row {
    PassKind pass;
    // For an operator, kReadAhead or kStep.
    Stage stage;
    std::string name;
    // Empty for a stage.
    std::string type = {};
  };

  explicit Profile(int64_t most_events, cpu::Recorder::Clock clock = &cpu::Recorder::SteadyTime);
  ~Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  // Null unless something is being profiled.
  static Profile* Active() { return active_.load(std::memory_order_acquire); }

  // The operator's row in the present pass, which is the same each time that it is bound.
  int AddOperator(const OpDesc& op, Stage stage);

  // These are for when all that is timed has ended.
  const std::vector<Row>& rows() const { return rows_; }
  const cpu::Recorder& recorder() const { return recorder_; }
  cpu::Recorder::Totals TotalsOf(PassKind pass, Stage stage) const;
  bool used_gpu() const { return used_gpu_; }

 private:
  friend class Timed;
  friend class TimedPass;

  static std::atomic<Profile*> active_;

  cpu::Recorder recorder_;
  std::atomic<PassKind> pass_ = PassKind::kNone;
  std::atomic<bool> has_stepped_ = false;
  std::mutex mutex_;  // guards the members that follow
  std::vector<Row> rows_;
  std::map<std::tuple<PassKind, const OpDesc*, std::string, std::string>, int> operator_rows_;
  bool used_gpu_ = false;
};

// Times its own life if there is a profile, and otherwise costs a branch.
class Timed {
 public:
  explicit Timed(Stage stage) {
    if (Profile* profile = Profile::Active()) [[unlikely]] {
      Begin(*profile, stage);
    }
  }
  // For what AddOperator gave, if there was a profile to ask.
  explicit Timed(std::optional<int> operator_row) {
    if (operator_row) [[unlikely]] {
      frame_.emplace(Profile::Active()->recorder_, cpu::Recorder::Kind::kOperator, *operator_row);
    }
  }

 private:
  void Begin(Profile& profile, Stage stage);

  std::optional<cpu::Recorder::Frame> frame_;
};

// While it lives, stages and operators on all threads belong to that kind of pass.
class TimedPass {
 public:
  explicit TimedPass(PassKind pass);
  ~TimedPass();
  TimedPass(const TimedPass&) = delete;
  TimedPass& operator=(const TimedPass&) = delete;

 private:
  std::optional<Timed> timed_;
};

}  // namespace hedgerow
