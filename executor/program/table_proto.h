#pragma once

#include "framework/table/table_options.h"
#include "proto/program.pb.h"

// A variable's `table` block, to and from its message.
namespace hedgerow {

// Refuses settings that are out of range or that contradict each other.
TableOptions ReadTable(const proto::TableDesc& message);
// Leaves out the defaults.
void WriteTable(const TableOptions& table, proto::TableDesc& message);

}  // namespace hedgerow
