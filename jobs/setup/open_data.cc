#include "jobs/setup/open_data.h"

#include <algorithm>
#include <filesystem>

#include "data/features/time_format.h"
#include "data/formats/format.h"
#include "jobs/setup/column_table.h"
#include "jobs/setup/data_setup.h"

namespace hedgerow::jobs {
namespace {

// Refuses streams, and ranks whose files differ in anything but their names.
void RequireSameFiles(Cluster& ranks, const char* option, const std::vector<DataFile>& files) {
  if (ranks.alone()) return;
  if (const DataFile* stream = FindStream(files)) {
    Refuse(option, ": ", Quoted{stream->path},
           " is a stream, but each rank must be able to read all of the data");
  }
  ranks.RequireSame(StrCat("the number of files of ", option), StrCat(files.size()));
  for (const DataFile& file : files) {
    ranks.RequireSame(StrCat("the file ", Quoted{file.path}, " of ", option),
                      StrCat(Grouped(file.size.value_or(0)), " bytes with the checksum ",
                             Fingerprint(LocalFileSystem(), file)));
  }
}

}  // namespace

FileOptions FileOptionsOf(const Files& files) {
  const char separator = files.separator.value_or(',');
  Require(separator == '\t' || (separator >= ' ' && separator <= '~' && separator != '"'),
          "--separator must be tab, space or one ASCII character other than a quote");
  const char decimal = files.decimal.value_or('.');
  Require(decimal == '.' || decimal == ',', "--decimal must be '.' or ','");
  Require(files.max_bad_lines >= 0, "--max_bad_lines must be at least 0");
  if (!files.format.empty()) WithContext("--format", [&] { FormatNamed(files.format); });
  if (!files.time_format.empty())
    WithContext("--time_format", [&] { CheckTimeFormat(files.time_format); });
  return {.format = files.format,
          .encoding = files.encoding,
          .header = files.header,
          .separator = files.separator,
          .decimal = files.decimal,
          .max_bad_lines = files.max_bad_lines,
          .cache = files.cache,
          .time_format = files.time_format};
}

std::vector<DataFile> ListPaths(const char* option, const std::vector<std::string>& paths) {
  return WithContext(option, [&] {
    Require(!paths.empty(), "the list of files is empty");
    std::vector<DataFile> files;
    for (const std::string& path : paths) {
      // A comma separates paths, unless it is part of a file's name.
      std::error_code error;
      if (path.contains(',') && std::filesystem::is_regular_file(path, error)) {
        files.push_back({path, LocalFileSystem().Stat(path).size});
      } else {
        std::ranges::move(ListDataFiles(LocalFileSystem(), path), std::back_inserter(files));
      }
    }
    return files;
  });
}

Dataset ListData(Job& job, const char* option, const Data& data, const proto::DataSchema& schema,
                 bool keeps_copies) {
  Dataset listed{.files = {}, .schema = schema, .stop = job.run().cancel};
  listed.batch_size = job.run().batch_size.value_or(listed.batch_size);
  if (const Files* files = data.files()) {
    listed.files = ListPaths(option, files->paths);
    listed.options = FileOptionsOf(*files);
    listed.options.helpers = job.helpers();
    RequireSameFiles(job.ranks(), option, listed.files);
  } else {
    const std::string& format = schema.format();
    Require(format.empty() || FormatNamed(format).family == DataFormat::Family::kTable,
            "the model reads ", Quoted{format}, " files, and not columns");
    listed.files = {FileOfFrame(FrameOf(data))};
  }
  listed.options.note = [&job](const std::string& text) { job.Warn(text); };
  // The writer of a pipe that is read after training may not have started.
  SiftFiles(option, /*peeks=*/option != std::string_view("--eval"), listed, keeps_copies);
  return listed;
}

Dataset OpenData(Job& job, const char* option, const Data& data, const proto::DataSchema& schema) {
  Dataset opened = ListData(job, option, data, schema);
  DescribeIfUnknown(opened);
  return opened;
}

SchemaRequest RequestFor(const Dataset& data, const Schema& schema, const Program* program) {
  SchemaRequest request{*data.file_system, data.files, data.options};
  request.batch_size = data.batch_size;
  request.holdout = data.sampling.holdout;
  request.stop = data.stop;
  if (program != nullptr) request.model = NeedsOf(*program);
  request.given = GivenSchema(schema.file, program);
  request.flags = {.label = schema.label,
                   .weight = schema.weight,
                   .time = schema.time,
                   .ignore = schema.ignore,
                   .dense = schema.dense,
                   .standardise = schema.standardise,
                   .id = schema.id,
                   .list = schema.list,
                   .buckets = schema.buckets,
                   .hour = schema.hour,
                   .weekday = schema.weekday,
                   .categorical = schema.categorical,
                   .crosses = schema.cross,
                   .positive = schema.positive,
                   .positive_from = schema.positive_from,
                   .negative_rate = schema.negative_rate};
  for (const auto& [name, columns] : schema.group) request.flags.groups.push_back({name, columns});
  return request;
}

Dataset HeldOutPart(Dataset data, double share) {
  data.sampling = {.holdout = share, .only_held_out = share > 0};
  return data;
}

const DataFile* FindStream(const std::vector<DataFile>& files) {
  const auto stream = std::ranges::find_if(files, [](const DataFile& file) { return !file.size; });
  return stream != files.end() ? &*stream : nullptr;
}

std::string DescribeFiles(const std::vector<DataFile>& files) {
  const std::string& first = files.front().path;
  if (files.size() == 1) return first == kStandardInputPath ? "standard input" : first;
  if (files.size() == 2) return StrCat(first, " and ", files.back().path);
  return StrCat(first, " and ", files.size() - 1, " more files");
}

}  // namespace hedgerow::jobs
