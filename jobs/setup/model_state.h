#pragma once

#include <map>
#include <memory>

#include "executor/state/model.h"
#include "jobs/scoring/frame_scorer.h"
#include "jobs/setup/job.h"

namespace hedgerow::jobs {

// The program that a user asks for. A resumed model may add overrides to it, or stand in for it.
struct ProgramChoice {
  // A file or a shipped name. It is empty for a program that came as text.
  std::string name = {};
  Overrides set = {};
  // What those two give, if that has been read already.
  std::shared_ptr<const Program> read = nullptr;
  // It means the program that the model has stored.
  bool is_stored = false;

  Program Read(const Overrides& overrides) const;
};

// A model between jobs. It is new, or a saved model that is read as it is needed, or all in memory.
// A copy shares the weights. Threads may share the const calls.
struct ModelState {
  // Opens a saved model. `may_train` lets the overrides change its optimizers.
  static ModelState Open(const std::string& folder, const Overrides& overrides, bool may_train);

  bool is_new() const { return !saved && !weights; }
  // The folder that it is read from. It is empty if there is none, or if that is gone, as the
  // private copy of an edit or a pickle is.
  std::string Folder() const;
  // For messages.
  std::string Name() const;
  void RequireTrained() const { Require(!is_new(), "the model has not been trained"); }

  // Drops all that it has learned, and stands for `model` in its place.
  void Take(SavedModel model);

  // Starts the manifest of a run that goes on from this state or, if that is new, from the `donor`
  // of a warm start. Lets `writer` replace that model, and refuses a folder that holds another
  // which may not be replaced. Either pointer may be null.
  void HandOver(const Job& job, const SavedModel* donor, ModelWriter* writer,
                proto::Manifest& next);
  // Gives it weights for the plan, unless it has them: the saved ones, or new ones with what fits
  // of the donor's.
  void Start(Job& job, const Plan& plan, const SavedModel* donor);
  // For a run that goes on from it, whose pruning masks and patterns stay in force.
  CompileOptions Compiling(const Job& job, const Program* follow) const;

  // Saves its weights, which must be in memory, with its manifest.
  SaveResult SaveWith(ModelWriter& writer, SaveKind kind);
  void Save(const std::string& folder, const SaveOptions& save);

  // Runs a job that needs a folder, on a private copy. If it `edits`, this becomes what the job
  // leaves there.
  Report OnCopy(bool edits, FunctionRef<Report(const std::string& folder)> job);

  // The columns that hold labels. For a new model, those that its options or its warm start name.
  Names Labels() const;

  // One for each join of its schema. Those of a saved model are read once.
  Attachments SideTables() const;

  // Each way of scoring is compiled once.
  std::shared_ptr<const Scorer> ScorerFor(const Job& job, const proto::DataSchema& schema,
                                          const Names& fetches) const;
  // Of a saved model, it loads only what the scoring plan reads.
  std::shared_ptr<Model> WeightsFor(Job& job, const Plan& plan) const;

  // What the next run of training starts from if the state is new, or is resumed from a folder.
  ProgramChoice choice = {};
  ModelOptions options = {};
  // The caller uses the model after the job, so a run must leave it whole even without `out`.
  bool is_kept = false;

  // These are set unless it is new. `manifest` is what a save holds beside the variables.
  std::shared_ptr<const Program> program = nullptr;
  proto::Manifest manifest = {};
  // At most one of these is set.
  std::shared_ptr<const SavedModel> saved = nullptr;
  std::shared_ptr<Model> weights = nullptr;
  // If there are none, SideTables asks `saved`.
  Attachments side_tables = {};

  // The id of the model whose folder it may replace, and that of the save since which its tables
  // have marked their changes, which a delta may follow.
  std::optional<uint64_t> origin = {};
  std::optional<uint64_t> last_save = {};
  // It has learned something that no folder of the user's holds.
  bool is_unsaved = false;
  // Who may read all that it is made from.
  Readers readers = {};
  Densities densities = {};
  Names masked = {};

  struct ScoringCache {
    std::mutex mutex;
    std::map<Names, std::shared_ptr<const Scorer>> scorers;
    // A plan keeps only the variables that it reads, so one set may not serve all plans.
    std::vector<std::shared_ptr<Model>> loaded;
    Attachments side_tables;
    // Those that no thread is using.
    std::multimap<const Scorer*, std::unique_ptr<FrameScorer>> frame_scorers;
  };
  std::shared_ptr<ScoringCache> cache = std::make_shared<ScoringCache>();
};

// Nothing for an empty path. Refuses ranks that open different models.
std::optional<SavedModel> OpenModel(const Job& job, const std::string& path);
void RequireSameModel(const Job& job, const proto::Manifest& manifest);

// A model for the graph with the saved variables and counters. It warns of variables that are
// missing, where the job allows that. `only` is as in SavedModel::LoadInto.
std::unique_ptr<Model> LoadModel(Job& job, const SavedModel& saved, const Graph& graph,
                                 SavedModel::Parts parts, std::optional<uint64_t> seed = {},
                                 const KeySelection* only = nullptr);

// A place for a model in TMPDIR, which goes with this object. It lies inside a private folder, so
// its own permissions can say who may read what is made from it.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::string path() const { return JoinPath(root_, "model"); }

 private:
  std::string root_;
};

}  // namespace hedgerow::jobs
