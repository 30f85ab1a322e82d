#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framework/io/file_system.h"

namespace hedgerow {

// The path of a program that comes with this library.
std::optional<std::string> FindHelper(std::string_view name);

// Starts `command`, without a shell, with the file `input` as its standard input. The result is its
// standard output under the name of that file; at its end it throws unless the helper succeeded.
// Destroying it ends the helper.
//
// The helper does not hear SIGINT or SIGTERM, which often go to a whole group of processes, so that
// a job can still finish its step and save. If this process dies, SIGPIPE ends the helper.
std::unique_ptr<ReadableFile> StartHelper(std::vector<std::string> command,
                                          const std::string& input);

}  // namespace hedgerow
