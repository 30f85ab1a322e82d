#pragma once

#include <google/protobuf/text_format.h>

#include <string>
#include <string_view>

#include "executor/program/program.h"
#include "framework/registry/op_desc.h"
#include "framework/table/table_options.h"
#include "proto/program.pb.h"

// Programs and their parts, to and from their protobuf messages.
namespace hedgerow {

using TextLocations = google::protobuf::TextFormat::ParseInfoTree;

// Refuses values that no program may hold; whether the parts fit together is for Compile.
// `locations` gives the lines of a program that was read from text.
Program FromProto(const proto::ProgramDesc& message, const std::string& file,
                  const TextLocations* locations = nullptr);

proto::ProgramDesc ToProto(const Program& program);

// attr_proto.cc: refuses an attribute with no name, with two values, or that `attrs` already has.
void ReadAttr(const proto::Attr& message, Attributes& attrs);
void WriteAttr(const Attribute& attribute, proto::Attr& message);

// `message` is an InitializerDesc, an OptimizerDesc or a HookDesc, whose fields other than `type`
// are shorthand for attributes.
ComponentDesc ReadComponent(const google::protobuf::Message& message, const std::string& location);
void WriteComponent(const ComponentDesc& component, google::protobuf::Message& message);

// data_proto.cc: a program's `data` block.
DataDesc DataFromProto(const proto::DataDesc& message, const std::string& location);
proto::DataDesc DataToProto(const DataDesc& data);

// train_proto.cc: a program's `train` block, but for its optimizer.
TrainDesc TrainFromProto(const proto::TrainDesc& message, const std::string& location);
proto::TrainDesc TrainToProto(const TrainDesc& train);

// table_proto.cc: a variable's `table` block. Refuses settings that are out of range or that
// contradict each other.
TableOptions ReadTable(const proto::TableDesc& message);
// Leaves out the defaults.
void WriteTable(const TableOptions& table, proto::TableDesc& message);

// overrides.cc: applies one "PATH=VALUE" of --set, as docs/reference/programs.md describes.
void ApplyOverride(std::string_view assignment, proto::ProgramDesc& program);

}  // namespace hedgerow
