#pragma once

#include <string>
#include <vector>

namespace hedgerow::cli {

struct Command {
  std::string name;
  // What its one positional argument is called: "PROGRAM", "[NAME]" if optional, or "" for none.
  std::string operand;
  std::string summary;
  std::string example;
  std::vector<std::string> required_flags;
  std::vector<std::string> optional_flags;
  void (*run)(const std::string& operand);
};

const std::vector<Command>& Commands();

void Train(const std::string& program_path);
void Eval(const std::string& model_path);
void Predict(const std::string& model_path);
void Run(const std::string& program_path);
void Check(const std::string& program_path);
void DrawGraph(const std::string& program_path);
void Inspect(const std::string& model_path);
void ListOps(const std::string& name);
void Synth(const std::string& unused);

}  // namespace hedgerow::cli
