#pragma once

#include <gflags/gflags_declare.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

DECLARE_string(train);
DECLARE_string(eval);
DECLARE_string(data);
DECLARE_string(holdout);
DECLARE_string(group_by);
DECLARE_string(report);
DECLARE_string(out);
DECLARE_string(resume);
DECLARE_string(load);
DECLARE_string(warm_start);
DECLARE_string(feed);
DECLARE_string(fetch);
DECLARE_string(place);
DECLARE_string(disable_passes);
DECLARE_int64(epochs);
DECLARE_int64(batch_size);
DECLARE_int64(threads);
DECLARE_int64(keep);
DECLARE_int64(deltas);
DECLARE_int64(rows);
DECLARE_int64(first_row);
DECLARE_uint64(seed);
DECLARE_bool(overwrite);
DECLARE_bool(json);
DECLARE_bool(expand);
DECLARE_bool(plan);
DECLARE_bool(markdown);

// gflags holds the flags' types, defaults and help. Its own parser is not used: it exits with
// status 1, and keeps only the last of a repeated flag.
namespace hedgerow::cli {

// Refuses a value of the wrong type or out of range, and a second value for most flags.
void SetFlag(const std::string& name, const std::string& value);

// Whether it may be given with no value, which then is "true".
bool IsSwitch(const std::string& name);
bool WasGiven(const std::string& name);
// Every value of --set, --unset, --plugin or --group, in order.
const std::vector<std::string>& RepeatedFlag(const std::string& name);

// Nothing unless all of the text is one number, which may be NaN or infinite.
std::optional<double> ParseDouble(std::string_view text);

// "--name=VALUE".
std::string FlagUsage(const std::string& name);
// The flag's two lines of help.
std::string DescribeFlag(const std::string& name);

}  // namespace hedgerow::cli
