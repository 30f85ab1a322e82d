#pragma once

#include <map>
#include <memory>

#include "jobs/options/option_set.h"

// The jobs by the names of their commands. The command line and Python are both made from this
// list.
namespace hedgerow::jobs {

struct Call;

struct Command {
  // The headings of the help, in order.
  enum class Group : uint8_t { kComputing, kPrograms, kModels };

  Group group;
  std::string name;
  // What its positional arguments are called. The last may be "[NAME]", which is optional, or
  // "NAME...", which is one or more.
  Names operands;
  std::string summary;
  std::string example;
  Names required_options;
  // Whether its report has JSON that differs from its text.
  bool has_json;
  // Gives a new call its options and its job.
  void (*bind)(Call&);
};

// By group, and then by name.
const std::vector<Command>& Commands();

// One use of a command: set its options and operands, and then run it.
struct Call {
  explicit Call(const Command& command) { command.bind(*this); }

  // A value that lasts as long as this call, for options to set.
  template <typename Value>
  Value& Own() {
    return *static_cast<Value*>(owned.emplace_back(std::make_shared<Value>()).get());
  }
  // What the command line gave that option.
  Names TextsOf(const std::string& name) const {
    return texts.contains(name) ? texts.at(name) : Names();
  }
  Report Run() {
    options.Finish();
    return job();
  }

  OptionSet options;
  RunOptions run;
  Names operands;
  // In place of the operand FILES.
  std::optional<Data> data;
  std::map<std::string, Names> texts;
  std::function<Report()> job;
  std::vector<std::shared_ptr<void>> owned;
};

// The names of the programs that come with Hedgerow.
Names ShippedPrograms();
// Lines on the instruction set, and on which optional parts can be loaded.
std::string DescribeBuild();

}  // namespace hedgerow::jobs
