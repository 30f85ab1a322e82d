#pragma once

#include "data/dataset.h"
#include "jobs/setup/job.h"

// The side tables that a job's RunOptions name, and those that its model holds.
namespace hedgerow::jobs {

// The joins of a model that has this schema and these tables, with the job's tables in place of
// those that they replace. Null if it has none. `like` is how the job's data is read.
std::shared_ptr<const TableJoins> OpenJoins(Job& job, const proto::DataSchema& schema,
                                            const Attachments& held, const FileOptions& like = {});

// For making a schema: gives the data the job's tables with all their columns, and those of a
// warm start's `donor` that have other keys. Null is no donor. See ReadWholeTable for `is_strict`.
void JoinWholeTables(Job& job, const SavedModel* donor, bool is_strict, Dataset& data);
// Then leaves it what a model with that schema keeps of them.
void KeepJoinedColumns(Job& job, const SavedModel* donor, const proto::DataSchema& schema,
                       Dataset& data);

// What a model saves of them.
Attachments AttachmentsOf(const std::shared_ptr<const TableJoins>& joins);
// Who may read all of the job's tables.
Readers ReadersOfJoins(const Job& job);

// Warns of each table that lacked the ids of many examples since the last call.
void WarnOfUnmatched(Job& job, const Dataset& data, Purpose purpose);

}  // namespace hedgerow::jobs
