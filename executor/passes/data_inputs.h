#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/batch.h"
#include "executor/passes/graph.h"

// What the passes make of a program's `data` block. `data` is what a reader gives, if there is one.
namespace hedgerow {

// Without a reader, the variables are as declared, or else as for a Criteo log; a group then has
// one field and one number.
void DeclareColumns(const DataDesc& binding, const std::optional<BatchMeta>& data, Graph& graph);

// Where values or weights are all 1, removes the products with them and leaves out the optional
// inputs that are given them, which changes no bit. Without a reader they are 1 unless declared.
void DropOnes(const std::optional<BatchMeta>& data, const std::vector<std::string>& fetches,
              Program& program);

// Returns the feed that has all the keys of a variable, or "". Views, and the operators that
// compiler passes add, only choose among the keys of their first input.
std::string SourceFeed(const Graph& graph, std::string name);

}  // namespace hedgerow
