#pragma once

#include <map>
#include <string>

#include "executor/passes/graph.h"

// The passes for CSR and CSC parameters. Until the first of them, the graph treats such a parameter
// as dense.
namespace hedgerow {

// By the name of the parameter: the share of its elements that it stores.
using Densities = std::map<std::string, double>;

inline bool IsSparse(const VarDesc& var) { return var.param && var.param->sparse; }
bool HasSparseParameter(const Graph& graph);

// Makes each reader of a sparse parameter read a dense copy, and gives its optimizer only the
// entries of the gradient. Refuses any other operator that changes it. What this leaves unused
// stays, for RemoveDeadCode.
void LowerSparseParameters(Graph& graph);

// sparse_kernels.cc: replaces products with those copies, and their gradients, by sparse ones
// wherever the shape and the density make that faster. `loaded` overrides the declared densities.
void ChooseSparseKernels(const Densities& loaded, Graph& graph);

// For scoring, once dead code is gone: joins each sparse product to the one whose result only it
// reads. The parts stay, for RemoveDeadCode.
void JoinSparseLayers(const std::vector<std::string>& fetches, Graph& graph);

}  // namespace hedgerow
