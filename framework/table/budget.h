#pragma once

#include <cstdint>

#include "framework/cluster/cluster.h"
#include "framework/table/table.h"

namespace hedgerow {

// What max_bytes limits: the rows, those of the table's parts, and each key's share of the index.
// Unlike the memory that is mapped, it depends only on the contents.
int64_t BudgetedBytes(const Table& table);

// If the table is over max_keys or max_bytes, evicts its least valuable keys until it is a
// twentieth under, so that few steps need to evict. The choice depends only on the contents.
// The budget is for the shares of all ranks together, and so is the result.
Removal EnforceBudget(Table& table, Cluster& cluster = Cluster::Alone());

}  // namespace hedgerow
