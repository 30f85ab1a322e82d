#pragma once

#include "jobs/interface/options.h"

// The jobs that work on folders and files. Each does what the command of its name does: `model` is
// a model's folder, and `program` a file or a shipped name. Training and scoring are Model's.
namespace hedgerow::jobs {

// A guess at the columns of the data, or the schema of a model if the one path is its folder.
Report DescribeSchema(const Data& data, const Schema& schema = {}, const RunOptions& run = {});
Report Synth(const SynthOptions& options, const RunOptions& run = {});

Report Check(const std::string& program, const CheckOptions& options = {},
             const RunOptions& run = {});
Report DrawGraph(const std::string& program, const GraphOptions& options = {},
                 const RunOptions& run = {});
// Lists the registry if `name` is empty.
Report DescribeOps(const std::string& name = {}, const OpsOptions& options = {},
                   const RunOptions& run = {});
// Reports a line of JSON for each step.
Report Run(const std::string& program, const FeedOptions& options, const RunOptions& run = {});

Report Inspect(const std::string& model, const InspectOptions& options = {},
               const RunOptions& run = {});
Report Diff(const std::string& a, const std::string& b, const RunOptions& run = {});
Report Verify(const std::string& model, const RunOptions& run = {});

Report Export(const std::string& model, const ExportOptions& options, const RunOptions& run = {});
Report Apply(const std::string& model, const std::vector<std::string>& generations,
             const ApplyOptions& options = {}, const RunOptions& run = {});
Report Merge(const std::string& model, const MergeOptions& options = {},
             const RunOptions& run = {});
Report Rollback(const std::string& model, const RollbackOptions& options = {},
                const RunOptions& run = {});

Report Prune(const std::string& model, const PruneOptions& options, const RunOptions& run = {});
Report Erase(const std::string& model, const EraseOptions& options, const RunOptions& run = {});
Report Shrink(const std::string& model, const ShrinkOptions& options = {},
              const RunOptions& run = {});
Report ImportRows(const std::string& model, const ImportRowsOptions& options,
                  const RunOptions& run = {});
Report ExportRows(const std::string& model, const ExportRowsOptions& options,
                  const RunOptions& run = {});
Report ImportLegacy(const std::string& model_or_program, const std::string& path,
                    const ImportLegacyOptions& options = {}, const RunOptions& run = {});
Report ExportLegacy(const std::string& model, const ExportLegacyOptions& options,
                    const RunOptions& run = {});

}  // namespace hedgerow::jobs
