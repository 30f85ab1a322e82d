#include "executor/program/program_io.h"

#include <google/protobuf/unknown_field_set.h>

#include "executor/program/program_proto.h"
#include "framework/base/error.h"
#include "framework/io/text_errors.h"

namespace hedgerow {
namespace {

using google::protobuf::Message;
using google::protobuf::TextFormat;

Program Finish(proto::ProgramDesc& message, const std::string& file, const TextLocations* locations,
               const std::vector<std::string>& overrides) {
  auto plain = overrides.empty() ? nullptr : std::make_shared<proto::ProgramDesc>(message);
  for (const std::string& assignment : overrides) ApplyOverride(assignment, message);
  Program program = FromProto(message, file, locations);
  program.overrides = overrides;
  program.plain = std::move(plain);
  return program;
}

Program ParseBinary(const std::string& bytes, const std::string& file,
                    const std::vector<std::string>& overrides) {
  proto::ProgramDesc message;
  Require(message.ParseFromString(bytes), file,
          ": it is not a binary ProgramDesc; the name of a text program must not end in .pb");
  const size_t size = message.ByteSizeLong();
  message.DiscardUnknownFields();
  Require(message.ByteSizeLong() == size, file,
          ": it has fields that this release does not know, so it is newer or is not a program");
  return Finish(message, file, nullptr, overrides);
}

}  // namespace

Program ParseProgram(std::string_view text, const std::string& file,
                     const std::vector<std::string>& overrides) {
  TextLocations locations;
  proto::ProgramDesc message;
  ParseText(text, file, message, locations);
  return Finish(message, file, &locations, overrides);
}

Program ReadProgram(FileSystem& files, const std::string& path,
                    const std::vector<std::string>& overrides) {
  const std::string bytes = ReadWholeFile(files, path, limits::kProgramBytes);
  return path.ends_with(".pb") ? ParseBinary(bytes, path, overrides)
                               : ParseProgram(bytes, path, overrides);
}

Program ProgramOf(proto::ProgramDesc message, const std::string& file,
                  const std::vector<std::string>& overrides) {
  return Finish(message, file, nullptr, overrides);
}

std::string PrintProgram(const Program& program) { return PrintProgram(ToProto(program)); }

std::string PrintProgram(const proto::ProgramDesc& message) {
  TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseShortRepeatedPrimitives(true);
  std::string text;
  const auto add = [&](const char* field, const Message& part) {
    std::string line;
    printer.PrintToString(part, &line);
    text += StrCat(field, " { ", line, "}\n");
  };
  if (message.has_name()) {
    std::string name;
    printer.PrintFieldValueToString(
        message, proto::ProgramDesc::descriptor()->FindFieldByName("name"), -1, &name);
    text += StrCat("name: ", name, "\n");
  }
  if (message.has_data()) add("data", message.data());
  for (const proto::VarDesc& var : message.var()) add("var", var);
  for (const proto::OpDesc& op : message.op()) add("op", op);
  if (message.has_train()) add("train", message.train());
  if (message.has_predict()) add("predict", message.predict());
  return text;
}

}  // namespace hedgerow
