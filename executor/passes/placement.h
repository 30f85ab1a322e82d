#pragma once

#include <map>
#include <string>
#include <vector>

#include "executor/passes/graph.h"

namespace hedgerow {

// Whether any part of the program names the GPU.
bool AsksForGpu(const Program& program);

// Puts everything on the CPU, whatever places the program asks for.
void PlaceOnCpu(Graph& graph);

// Gives each operator, parameter and table its place: the one that it asks for, or else `usual`, if
// there are kernels for that. Returns a line for the user on each kind of thing that had to stay on
// the CPU. `timed` is as in BatchMeta.
std::vector<std::string> ChoosePlaces(Device usual, bool timed, Graph& graph);

// Adds a copy wherever an operator reads from the other place. Returns the name of the host's copy
// of each of `fetches` that is computed on the GPU.
std::map<std::string, std::string> InsertTransfers(const std::vector<std::string>& fetches,
                                                   Graph& graph);

// Where a variable's memory is.
Device HomeOf(const Graph& graph, const std::string& name);

// The type by which an operator's kernel is chosen.
DataType KernelType(const Graph& graph, const OpDesc& op);
// Null if there is none.
inline KernelFactory KernelFor(const Graph& graph, const OpDesc& op, Device device) {
  return FindKernel(op.type, device, KernelType(graph, op));
}

}  // namespace hedgerow
