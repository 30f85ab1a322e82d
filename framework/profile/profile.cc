#include "framework/profile/profile.h"

#include "framework/base/text.h"

namespace hedgerow {
namespace {

int RowOfStage(PassKind pass, Stage stage) {
  if (stage < Stage::kPass) pass = PassKind::kNone;
  return static_cast<int>(pass) * kStages + static_cast<int>(stage);
}

// What the operator computes, or else changes.
std::string SubjectOf(const OpDesc& op) {
  for (const std::vector<std::string>* ports : {&op.outputs, &op.inputs}) {
    for (const std::string& name : *ports) {
      if (!name.empty()) return name;
    }
  }
  return op.type;
}

// Most operators have no name, and a layer gives its own to all of its parts and gradients.
std::string ShownName(const OpDesc& op) {
  return op.name.empty() ? SubjectOf(op) : StrCat(op.name, ": ", SubjectOf(op));
}

}  // namespace

const char* NameOf(PassKind pass) {
  constexpr std::array kNames = {"command", "training", "evaluation", "prediction", "run"};
  static_assert(kNames.size() == kPassKinds.size());
  return kNames[static_cast<size_t>(pass)];
}

const char* NameOf(Stage stage) {
  constexpr std::array kNames = {"start-up and exit",
                                 "compiling",
                                 "loading",
                                 "saving",
                                 "set-up",
                                 "reading",
                                 "parsing",
                                 "read-ahead operators",
                                 "waiting to read",
                                 "waiting for a batch",
                                 "first step",
                                 "step",
                                 "waiting for the GPU",
                                 "metrics",
                                 "printing",
                                 "final metrics"};
  static_assert(kNames.size() == kStages);
  return kNames[static_cast<size_t>(stage)];
}

bool IsWait(Stage stage) {
  return stage == Stage::kWaitToRead || stage == Stage::kWaitForBatch ||
         stage == Stage::kWaitForGpu;
}

bool RunsAhead(PassKind pass, Stage stage) {
  return pass != PassKind::kRun &&
         (stage == Stage::kRead || stage == Stage::kParse || stage == Stage::kReadAhead);
}

std::atomic<Profile*> Profile::active_ = nullptr;

Profile::Profile(int64_t most_events, cpu::Recorder::Clock clock) : recorder_(most_events, clock) {
  rows_.reserve(kPassKinds.size() * kStages);
  for (const PassKind pass : kPassKinds) {
    for (int number = 0; number < kStages; ++number) {
      const auto stage = static_cast<Stage>(number);
      rows_.push_back({pass, stage, NameOf(stage)});
    }
  }
  active_ = this;
}

Profile::~Profile() { active_ = nullptr; }

int Profile::AddOperator(const OpDesc& op, Stage stage) {
  const std::lock_guard lock(mutex_);
  used_gpu_ = used_gpu_ || op.place == Device::kGpu;
  const Row row{pass_, stage, ShownName(op), op.type};
  const auto [entry, is_new] = operator_rows_.try_emplace({row.pass, &op, row.name, row.type},
                                                          static_cast<int>(rows_.size()));
  if (is_new) rows_.push_back(row);
  return entry->second;
}

cpu::Recorder::Totals Profile::TotalsOf(PassKind pass, Stage stage) const {
  return recorder_.TotalsOf(RowOfStage(pass, stage));
}

void Timed::Begin(Profile& profile, Stage stage) {
  using Kind = cpu::Recorder::Kind;
  const PassKind pass = profile.pass_;
  // A look at the data before any pass is part of the stage that takes it.
  if (pass == PassKind::kNone && stage > Stage::kPass) return;
  if (stage == Stage::kStep && !profile.has_stepped_.exchange(true)) stage = Stage::kFirstStep;
  frame_.emplace(profile.recorder_, IsWait(stage) ? Kind::kWait : Kind::kStage,
                 RowOfStage(pass, stage));
}

TimedPass::TimedPass(PassKind pass) {
  Profile* profile = Profile::Active();
  if (profile == nullptr) return;
  profile->pass_ = pass;
  profile->has_stepped_ = false;
  timed_.emplace(Stage::kPass);
}

TimedPass::~TimedPass() {
  if (timed_) Profile::Active()->pass_ = PassKind::kNone;
}

}  // namespace hedgerow
