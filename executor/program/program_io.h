#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "executor/program/program.h"
#include "framework/io/file_system.h"
#include "proto/program.pb.h"

// Programs as text and as files. `overrides` are the PATH=VALUE of --set, applied in order.
namespace hedgerow {

// `file` names the program in messages.
Program ParseProgram(std::string_view text, const std::string& file,
                     const std::vector<std::string>& overrides = {});

// Binary if the name ends in .pb, and otherwise text.
Program ReadProgram(FileSystem& files, const std::string& path,
                    const std::vector<std::string>& overrides = {});

// For a message that came from elsewhere, such as a saved model.
Program ProgramOf(proto::ProgramDesc message, const std::string& file,
                  const std::vector<std::string>& overrides = {});

// Text that ParseProgram reads back, with one line for each variable and operator.
std::string PrintProgram(const Program& program);
std::string PrintProgram(const proto::ProgramDesc& message);

}  // namespace hedgerow
