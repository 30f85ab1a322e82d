#pragma once

#include <mutex>
#include <set>

#include "data/formats/helper_process.h"
#include "executor/passes/compile.h"
#include "framework/checkpoint/model_writer.h"
#include "jobs/options/declarations.h"
#include "jobs/text/plain_text.h"

namespace hedgerow::jobs {

// One running job: its RunOptions in the executor's terms, and its way to the observer.
class Job {
 public:
  // `run` must outlive this object.
  explicit Job(const RunOptions& run) : run_(&run) {}

  // Runs `body` on the job's threads, and gives what it has reported. Once the job is cancelled,
  // this throws Cancelled in place of whatever `body` makes of data that was cut short.
  Report Run(FunctionRef<void()> body);
  void ThrowIfCancelled() const;

  const RunOptions& run() const { return *run_; }
  Cluster& ranks() const { return run_->cluster != nullptr ? *run_->cluster : Cluster::Alone(); }

  // For all the files that the job reads.
  const std::shared_ptr<HelperPool>& helpers() const { return helpers_; }

  // Each text is passed on once, since every epoch meets the same things. Any thread may call it.
  void Warn(const std::string& text);
  void Say(const std::string& line) const;
  void Emit(const Report& piece);

  // Without a place in the options, the places are those that `follow` asks for, or else the CPU.
  // The plan must not outlive this object, unless the observer takes no status.
  CompileOptions Compiling(const Program* follow = nullptr) const;
  hedgerow::SaveOptions Saving(const SaveOptions& options) const;
  MissingParameter Missing(MissingParameter by_default = MissingParameter::kFail) const;
  // 1 for none. For 0 it draws one, and says so.
  uint64_t ChooseSeed(std::optional<uint64_t> seed) const;

  // Refuses ranks whose `content` differs. It may be long.
  void RequireSameContent(std::string_view what, std::string_view content) const;

 private:
  std::string Spelt(const std::string& text) const {
    return run_->names_flags ? text : AsKeywords(text);
  }

  const RunOptions* run_;
  std::shared_ptr<HelperPool> helpers_ = std::make_shared<HelperPool>();
  Report report_;
  std::mutex warning_;
  std::set<std::string> warned_;
};

// Checks the options, and runs `body` as a job.
template <typename Options>
Report RunJob(const Options& options, const RunOptions& run, FunctionRef<void(Job&)> body) {
  try {
    RequireValidOptions(options, run);
    Job job(run);
    return job.Run([&] { body(job); });
  } catch (const Error&) {
    if (run.names_flags) throw;
    RethrowAsKeywords();
  }
}

// Refuses the first of the options that is given, with that reason after its name.
void RefuseGiven(std::initializer_list<std::pair<const char*, bool>> options,
                 std::string_view reason);

}  // namespace hedgerow::jobs
