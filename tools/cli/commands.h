#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/registry/registry.h"

namespace hedgerow::cli {

// The headings of the help, in order.
enum class Group : uint8_t { kComputing, kPrograms, kModels };

using Operands = std::vector<std::string>;

struct Command {
  Group group;
  std::string name;
  // What its positional arguments are called. The last may be "[NAME]", which is optional, or
  // "NAME...", which is one or more.
  std::vector<std::string> operands;
  std::string summary;
  std::string example;
  std::vector<std::string> required_flags;
  std::vector<std::string> optional_flags;
  void (*run)(const Operands&);
};

// By group, and then by name.
const std::vector<Command>& Commands();
void AddCommand(Command command);

// The required ones, and then the optional.
std::vector<std::string> FlagsOf(const Command& command);

// Adds the flags of every command that runs a program.
std::vector<std::string> Computing(std::vector<std::string> flags);

}  // namespace hedgerow::cli

// A command is one file, which ends with this and the fields of its Command.
#define HEDGEROW_COMMAND(...) \
  HEDGEROW_AT_LOAD("command", ::hedgerow::cli::AddCommand({__VA_ARGS__}))
