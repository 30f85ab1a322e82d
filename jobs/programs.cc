// The jobs `check` and `graph`.
#include <map>

#include "executor/program/program_io.h"
#include "jobs/interface/jobs.h"
#include "jobs/setup/model_state.h"

namespace hedgerow::jobs {
namespace {

// A quoted Graphviz string of these lines. Escaping keeps users' text from being read as syntax,
// as an escape such as \N, or as an entity.
std::string Label(const std::vector<std::string>& lines) {
  std::string label;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    if (!label.empty()) label += "\\n";
    for (const char c : Printable(line)) {
      if (c == '"' || c == '\\') label += '\\';
      label += c;
      if (c == '&') label += "amp;";
    }
  }
  return StrCat("\"", label, "\"");
}

const char* StyleOf(const GraphVar& var) {
  if (var.role == Role::kTemporary) return "shape=plaintext";
  if (var.role == Role::kFeed) return "shape=ellipse style=filled fillcolor=palegreen";
  return var.meta.kind == VarKind::kTable ? "shape=cylinder style=filled fillcolor=khaki"
                                          : "shape=ellipse style=filled fillcolor=khaki";
}

// Nodes have numbers for names, so users' text appears only in labels.
std::string Draw(const std::string& title, const Graph& graph, std::span<const OpDesc> ops) {
  std::string dot = StrCat("digraph {\n  label=", Label({title}), "\n");
  std::map<std::string, size_t> numbers;
  const auto node = [&](const std::string& name) {
    const auto [entry, added] = numbers.emplace(name, numbers.size());
    if (added) {
      const GraphVar& var = graph.Var(name);
      dot += StrCat("  v", entry->second, " [label=", Label({name, StrCat(var.meta.shape)}), " ",
                    StyleOf(var), "]\n");
    }
    return StrCat("v", entry->second);
  };
  for (size_t n = 0; n < ops.size(); ++n) {
    const OpDesc& op = ops[n];
    dot += StrCat("  op", n, " [label=", Label({op.type, op.name}), " shape=box]\n");
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      if (op.inputs[i].empty()) continue;
      const std::string from = node(op.inputs[i]);
      dot += StrCat("  ", from, " -> op", n, MakerOf(op).input(i).changed ? " [dir=both]\n" : "\n");
    }
    for (const std::string& output : op.outputs) {
      if (output.empty()) continue;
      const std::string to = node(output);
      dot += StrCat("  op", n, " -> ", to, "\n");
    }
  }
  return dot + "}\n";
}

std::string Summary(const std::string& path, const Program& program, const Graph& graph) {
  int64_t tables = 0;
  int64_t weights = 0;
  for (const auto& [name, var] : graph.vars()) {
    if (var.role != Role::kState) continue;
    if (var.meta.kind == VarKind::kTable) {
      ++tables;
    } else {
      weights += var.meta.shape.elements();
    }
  }
  return StrCat(Printable(path), " is valid. Operators: ", Grouped(std::ssize(program.ops)),
                ". Tables: ", tables, ". Dense weights: ", Grouped(weights), ".\n");
}

}  // namespace

Report Check(const std::string& program, const CheckOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    const Program read = ProgramChoice{program}.Read(options.set);
    // Dead operators stay, so that each is known to have a kernel.
    const Plan plan = Compile(read, {.disabled_passes = {"dead_code"}});
    for (const OpDesc& op : plan.graph.ops()) ChooseKernel(plan, op);
    job.Emit(
        {options.expand ? PrintProgram(ExpandProgram(read)) : Summary(program, read, plan.graph)});
  });
}

Report DrawGraph(const std::string& program, const GraphOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    Program read = ProgramChoice{program}.Read(options.set);
    CompileOptions compile = job.Compiling();
    if (options.plan) {
      if (!read.Trains() && read.predict) compile.fetches = {read.predict->output};
      const Graph graph = Compile(read, compile).graph;
      return job.Emit({Draw(read.name, graph, graph.ops())});
    }
    compile.keeps_ones = true;
    const Graph graph = BuildGraph(read, compile);
    // The operators as the user wrote them, with the names that the graph knows.
    CheckNames(read);
    job.Emit({Draw(read.name, graph, options.expand ? graph.ops() : read.ops)});
  });
}

}  // namespace hedgerow::jobs
