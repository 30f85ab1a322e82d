#include "tools/cli/training/position.h"

#include "framework/base/error.h"
#include "tools/cli/evaluation.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"

namespace hedgerow::cli {
namespace {

// A position means nothing among other examples, or in another order of them.
void AdoptSampling(const proto::Position& saved, const Course& course, Sampling& sampling) {
  Require(saved.shuffle_buffer() >= 0 && saved.holdout() >= 0 && saved.holdout() < 1,
          "the resumed model's position has an impossible shuffle buffer or held-out share");
  const auto require_same = [](const char* what, bool asked, auto now, auto before) {
    Require(!asked || now == before, what, " is ", now,
            ", but the resumed run is unfinished and had ", before,
            "; finish it, or take its weights with --warm_start");
  };
  require_same("the shuffle buffer", WasGiven("shuffle_buffer"), sampling.shuffle_buffer,
               saved.shuffle_buffer());
  require_same("--holdout", WasGiven("holdout"), sampling.holdout, saved.holdout());
  require_same("--day_per_file", saved.shuffle_buffer() > 0, course.day_per_file,
               saved.day_per_file());
  sampling.shuffle_buffer = saved.shuffle_buffer();
  sampling.holdout = saved.holdout();
}

}  // namespace

std::vector<uint64_t> Fingerprints(FileSystem& file_system, const std::vector<DataFile>& files) {
  std::vector<uint64_t> fingerprints;
  if (FindStream(files) != nullptr) return fingerprints;
  for (const DataFile& file : files) fingerprints.push_back(Fingerprint(file_system, file));
  return fingerprints;
}

proto::Position DescribeRun(const Dataset& source, const Course& course, int64_t patience) {
  proto::Position position;
  for (const uint64_t file : Fingerprints(*source.file_system, source.files)) {
    position.add_file(file);
  }
  position.set_epochs(course.epochs);
  position.set_batch_size(source.batch_size);
  position.set_day_per_file(course.day_per_file);
  position.set_end_day(course.end_day);
  const Sampling& sampling = source.sampling;
  if (sampling.shuffle_buffer > 0) position.set_shuffle_buffer(sampling.shuffle_buffer);
  if (sampling.holdout > 0) position.set_holdout(sampling.holdout);
  if (patience > 0) position.set_patience(patience);
  return position;
}

proto::Position WithPlace(proto::Position run, const TrainProgress& progress) {
  run.set_epoch(progress.epoch);
  run.set_file_index(progress.position.file);
  run.set_examples(progress.position.examples);
  run.set_shuffle_seed(progress.position.shuffle_seed);
  return run;
}

void AdoptPosition(const proto::Position& saved, Dataset& source, Course& course,
                   int64_t& patience) {
  Require(saved.epoch() >= 0 && saved.epoch() < saved.epochs() && saved.examples() >= 0 &&
              saved.patience() >= 0 && saved.file_index() >= 0 &&
              saved.file_index() <= saved.file_size(),
          "the resumed model's position is not one in its files");
  if (!WasGiven("epochs")) course.epochs = saved.epochs();
  if (!WasGiven("batch_size")) source.batch_size = saved.batch_size();
  if (!WasGiven("day_per_file")) course.day_per_file |= saved.day_per_file();
  if (!WasGiven("end_day")) course.end_day |= saved.end_day();
  if (!WasGiven("patience")) patience = saved.patience();
  Require(course.epochs > saved.epoch(), "--epochs is ", course.epochs,
          ", but the resumed run is in epoch ", saved.epoch() + 1);
  course.first_epoch = saved.epoch();
  AdoptSampling(saved, course, source.sampling);
  source.start = {saved.file_index(), saved.examples(), saved.shuffle_seed()};
  Note(StrCat("Carrying on in epoch ", saved.epoch() + 1, " of ", course.epochs, ", after ",
              Grouped(saved.examples()),
              saved.shuffle_buffer() > 0 ? " shuffled examples"
                                         : StrCat(" examples of file ", saved.file_index() + 1)));
}

}  // namespace hedgerow::cli
