#pragma once

#include "data/dataset.h"
#include "data/schema/request.h"
#include "jobs/setup/job.h"

// From the data that a user names to a Dataset. `option`, such as "--train", names it in messages.
namespace hedgerow::jobs {

FileOptions FileOptionsOf(const Files& files);
std::vector<DataFile> ListPaths(const char* option, const std::vector<std::string>& paths);

// The result must not outlive the job. Finding copies among the files takes reading them, so
// `daily`, which knows them anyway, `keeps_copies`.
Dataset ListData(Job& job, const char* option, const Data& data, const proto::DataSchema& schema,
                 bool keeps_copies = false);
// The same for scoring, where a schema with no columns gets those that the format settles.
Dataset OpenData(Job& job, const char* option, const Data& data, const proto::DataSchema& schema);

// With the schema's file, or else the program's schema. It refers to `data`; `program` may be null.
SchemaRequest RequestFor(const Dataset& data, const Schema& schema, const Program* program);

// The same files, but only what training with that share leaves out. For 0, all of them.
Dataset HeldOutPart(Dataset data, double share);

// The first of the files that can be read only once, or null.
const DataFile* FindStream(const std::vector<DataFile>& files);
// "a.csv", or "a.csv and 3 more files".
std::string DescribeFiles(const std::vector<DataFile>& files);

}  // namespace hedgerow::jobs
