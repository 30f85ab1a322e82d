#pragma once

#include <string>

#include "executor/program/program.h"
#include "proto/program.pb.h"

// A program's `data` block, to and from its message.
namespace hedgerow {

DataDesc DataFromProto(const proto::DataDesc& message, const std::string& location);
proto::DataDesc DataToProto(const DataDesc& data);

}  // namespace hedgerow
