#include <map>

#include "framework/base/error.h"
#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/setup.h"

namespace hedgerow::cli {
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

void DrawGraph(const Operands& operands) {
  const std::string& program_path = operands[0];
  Program program = ReadProgramFile(program_path);
  CompileOptions options = CompileFlags();
  if (FLAGS_plan) {
    if (!program.Trains() && program.predict) options.fetches = {program.predict->output};
    const Graph graph = Compile(program, options).graph;
    return Print(Draw(program.name, graph, graph.ops()));
  }
  options.keeps_ones = true;
  const Graph graph = BuildGraph(program, options);
  // The operators as the user wrote them, with the names that the graph knows.
  CheckNames(program);
  Print(Draw(program.name, graph, FLAGS_expand ? graph.ops() : program.ops));
}

HEDGEROW_COMMAND(Group::kPrograms, "graph", {"PROGRAM"}, "Print a program as a Graphviz graph.",
                 "graph models/fm.pbtxt | dot -Tsvg > fm.svg", {},
                 {"expand", "plan", "set", "plugin", "place", "disable_passes"}, &DrawGraph);

}  // namespace
}  // namespace hedgerow::cli
