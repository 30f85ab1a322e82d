#include <limits>

#include "executor/program/program_proto.h"
#include "framework/base/error.h"

namespace hedgerow {
namespace {

std::optional<double> AboveZero(const char* name, bool is_given, double value) {
  if (!is_given) return std::nullopt;
  Require(value > 0 && value <= std::numeric_limits<float>::max(), Quoted{name}, " is ", value,
          ", but must be a finite FP32 number above 0");
  return value;
}

ScheduleDesc ReadSchedule(const proto::TrainDesc::Schedule& message) {
  for (const int64_t count :
       {message.batch_size(), message.epochs(), message.patience(), message.anneal_epochs()}) {
    Require(count >= 0 && count <= INT32_MAX, "a schedule's batch size, epochs and patience must ",
            "be from 0 to ", INT32_MAX, ", but one is ", count);
  }
  Require(message.holdout() >= 0 && message.holdout() < 1, "a schedule's 'holdout' is ",
          message.holdout(), ", but must be at least 0 and below 1");
  return {message.from_examples(), message.batch_size(),
          message.epochs(),        message.holdout(),
          message.patience(),      {message.set().begin(), message.set().end()},
          message.anneal_epochs(), message.with_patience()};
}

void WriteSchedule(const ScheduleDesc& schedule, proto::TrainDesc::Schedule& message) {
  if (schedule.from_examples != 0) message.set_from_examples(schedule.from_examples);
  if (schedule.batch_size != 0) message.set_batch_size(schedule.batch_size);
  if (schedule.epochs != 0) message.set_epochs(schedule.epochs);
  if (schedule.holdout != 0) message.set_holdout(schedule.holdout);
  if (schedule.patience != 0) message.set_patience(schedule.patience);
  if (schedule.anneal_epochs != 0) message.set_anneal_epochs(schedule.anneal_epochs);
  if (schedule.with_patience) message.set_with_patience(true);
  message.mutable_set()->Assign(schedule.set.begin(), schedule.set.end());
}

}  // namespace

TrainDesc TrainFromProto(const proto::TrainDesc& message, const std::string& location) {
  TrainDesc train{message.loss(), std::nullopt, location};
  train.stop_on = message.stop_on();
  train.anneal_steps = message.anneal_steps();
  WithContext(location, [&] {
    Require(train.anneal_steps >= 0, "'anneal_steps' is ", train.anneal_steps,
            ", but must be 0 or more");
    Require(!train.loss.empty(), "`train` names no loss");
    train.clip_global_norm =
        AboveZero("clip_global_norm", message.has_clip_global_norm(), message.clip_global_norm());
    train.rate_multiplier =
        AboveZero("rate_multiplier", message.has_rate_multiplier(), message.rate_multiplier());
    train.average = AboveZero("average", message.has_average(), message.average());
    Require(message.average() <= 1, "'average' is ", message.average(), ", but must be at most 1");
    for (const proto::TrainDesc::Schedule& schedule : message.schedule()) {
      Require(train.schedules.empty() ||
                  schedule.from_examples() > train.schedules.back().from_examples,
              "the schedules must be in rising order of 'from_examples'");
      train.schedules.push_back(ReadSchedule(schedule));
    }
  });
  return train;
}

proto::TrainDesc TrainToProto(const TrainDesc& train) {
  proto::TrainDesc message;
  message.set_loss(train.loss);
  if (train.clip_global_norm) message.set_clip_global_norm(*train.clip_global_norm);
  if (train.rate_multiplier) message.set_rate_multiplier(*train.rate_multiplier);
  if (train.average) message.set_average(*train.average);
  if (!train.stop_on.empty()) message.set_stop_on(train.stop_on);
  if (train.anneal_steps != 0) message.set_anneal_steps(train.anneal_steps);
  for (const ScheduleDesc& schedule : train.schedules)
    WriteSchedule(schedule, *message.add_schedule());
  return message;
}

}  // namespace hedgerow
