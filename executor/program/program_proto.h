#pragma once

#include <google/protobuf/text_format.h>

#include <string>

#include "executor/program/program.h"
#include "proto/program.pb.h"

namespace hedgerow {

using TextLocations = google::protobuf::TextFormat::ParseInfoTree;

// Refuses values that no program may hold; whether the parts fit together is for Compile.
// `locations` gives the lines of a program that was read from text.
Program FromProto(const proto::ProgramDesc& message, const std::string& file,
                  const TextLocations* locations = nullptr);

proto::ProgramDesc ToProto(const Program& program);

}  // namespace hedgerow
