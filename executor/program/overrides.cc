#include <google/protobuf/text_format.h>

#include <algorithm>
#include <charconv>

#include "executor/program/program_proto.h"
#include "framework/io/text_errors.h"
#include "framework/operator.h"

namespace hedgerow {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Removes the first step of a dotted path, and returns it.
std::string TakeStep(std::string_view& path) {
  const size_t dot = std::min(path.find('.'), path.size());
  std::string step(path.substr(0, dot));
  path.remove_prefix(std::min(dot + 1, path.size()));
  return step;
}

bool IsQuoted(std::string_view text) { return text.starts_with('"') || text.starts_with('\''); }

// protobuf would read 010 as 8.
std::string WithoutLeadingZeros(std::string_view numbers) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::string plain;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const bool starts = plain.empty() || std::string_view(", -").contains(plain.back());
    const bool leads =
        starts && numbers[i] == '0' && i + 1 < numbers.size() && is_digit(numbers[i + 1]);
    if (!leads) plain += numbers[i];
  }
  return plain;
}

// Brackets around a list and quotes around a string are optional. No value clears the field.
void SetField(Message& message, const FieldDescriptor& field, std::string_view value) {
  const auto& reflection = *message.GetReflection();
  reflection.ClearField(&message, &field);
  if (value.empty()) return;
  const bool list = field.is_repeated();
  if (list && value.starts_with('[') && value.ends_with(']')) {
    value = Trim(value.substr(1, value.size() - 2));
    if (value.empty()) return;
  }
  if (field.type() == FieldDescriptor::TYPE_STRING && !IsQuoted(value)) {
    if (!list) return reflection.SetString(&message, &field, std::string(value));
    for (const std::string& element : Split(value, ',')) {
      reflection.AddString(&message, &field, std::string(Trim(element)));
    }
    return;
  }
  TextErrors errors;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  parser.SetRecursionLimit(limits::kNesting);
  const bool numeric =
      field.message_type() == nullptr && field.type() != FieldDescriptor::TYPE_STRING;
  const std::string text =
      StrCat(field.name(), list ? ": [" : ": ",
             numeric ? WithoutLeadingZeros(value) : std::string(value), list ? "]" : "");
  Require(parser.MergeFromString(text, &message), errors.message());
}

// What the registry declares for an operator, an initializer, an optimizer or a hook.
const AttrMaker& AttrMakerOf(const Message& message) {
  const std::string type =
      message.GetReflection()->GetString(message, message.GetDescriptor()->FindFieldByName("type"));
  const auto* kind = message.GetDescriptor();
  if (kind == proto::InitializerDesc::descriptor()) return Initializers().MakerOf(type);
  if (kind == proto::OptimizerDesc::descriptor()) return Optimizers().MakerOf(type);
  if (kind == proto::HookDesc::descriptor()) return Hooks().MakerOf(type);
  return Operators().Get(type).maker;
}

void SetAttr(Message& message, const FieldDescriptor& attrs, const std::string& name,
             std::string_view value) {
  const auto& reflection = *message.GetReflection();
  for (int i = reflection.FieldSize(message, &attrs) - 1; i >= 0; --i) {
    const Message& attr = reflection.GetRepeatedMessage(message, &attrs, i);
    if (dynamic_cast<const proto::Attr&>(attr).name() != name) continue;
    reflection.SwapElements(&message, &attrs, i, reflection.FieldSize(message, &attrs) - 1);
    reflection.RemoveLast(&message, &attrs);
    if (value.empty()) return;
  }
  const AttrType type = AttrMakerOf(message).attr(name).type;
  if (value.empty()) return;
  auto& attr = dynamic_cast<proto::Attr&>(*reflection.AddMessage(&message, &attrs));
  attr.set_name(name);
  SetField(attr, *proto::Attr::descriptor()->FindFieldByName(std::string(FieldOf(type))), value);
}

// The element of a repeated field that the path numbers from 0, or else its only one.
Message& TakeElement(Message& message, const FieldDescriptor& field, std::string_view& path) {
  const auto& reflection = *message.GetReflection();
  const int size = reflection.FieldSize(message, &field);
  std::string_view rest = path;
  const std::string step = TakeStep(rest);
  int index = 0;
  if (!step.empty() && step.find_first_not_of("0123456789") == std::string::npos) {
    const std::errc error = std::from_chars(step.data(), step.data() + step.size(), index).ec;
    Require(error == std::errc() && index <= size, "there are only ", size, " of ",
            Quoted{field.name()});
    path = rest;
  } else {
    Require(size <= 1, "there are ", size, " of ", Quoted{field.name()},
            "; choose one by its number from 0, as in ", field.name(), ".0");
  }
  return index == size ? *reflection.AddMessage(&message, &field)
                       : *reflection.MutableRepeatedMessage(&message, &field, index);
}

void SetPath(Message& root, std::string_view path, std::string_view value) {
  for (Message* message = &root;;) {
    const std::string step = TakeStep(path);
    const auto& type = *message->GetDescriptor();
    const FieldDescriptor* field = type.FindFieldByName(step);
    if (field == nullptr) {
      const FieldDescriptor* attrs = type.FindFieldByName("attr");
      if (attrs != nullptr && path.empty()) return SetAttr(*message, *attrs, step, value);
      Refuse(type.name(), " has no field ", Quoted{step}, Suggest(step, FieldNames(type)));
    }
    if (path.empty()) return SetField(*message, *field, value);
    Require(field->message_type() != nullptr, Quoted{step}, " has no fields");
    message = field->is_repeated() ? &TakeElement(*message, *field, path)
                                   : message->GetReflection()->MutableMessage(message, field);
  }
}

struct Named {
  std::string name;
  Message* message;
};

// An operator with no name goes by its first output.
std::vector<Named> NamedParts(proto::ProgramDesc& program) {
  std::vector<Named> parts;
  for (proto::VarDesc& var : *program.mutable_var()) parts.push_back({var.name(), &var});
  for (proto::OpDesc& op : *program.mutable_op()) {
    if (op.has_name()) parts.push_back({op.name(), &op});
  }
  for (proto::OpDesc& op : *program.mutable_op()) {
    if (!op.has_name() && op.output_size() > 0) parts.push_back({op.output(0), &op});
  }
  return parts;
}

// The variable or operator whose name starts the path. Names may hold dots, so the longest wins.
const Named* FindPart(const std::vector<Named>& parts, std::string_view path) {
  const Named* best = nullptr;
  size_t best_rank = 0;
  for (const Named& part : parts) {
    if (!path.starts_with(part.name + ".")) continue;
    std::string_view rest = path.substr(part.name.size() + 1);
    // Where a variable and an operator share a name, the next step tells them apart.
    const auto* type = part.message->GetDescriptor();
    const bool fits =
        type == proto::OpDesc::descriptor() || type->FindFieldByName(TakeStep(rest)) != nullptr;
    const size_t rank = 2 * part.name.size() + (fits ? 1 : 0);
    if (rank > best_rank) {
      best = &part;
      best_rank = rank;
    }
  }
  return best;
}

// A layer's parameters need no declaration until a path such as fc1.w.param... sets one up.
Message& Target(const Named& part, std::string_view& path, proto::ProgramDesc& program) {
  path.remove_prefix(part.name.size() + 1);
  const auto* op = dynamic_cast<const proto::OpDesc*>(part.message);
  std::string_view rest = path;
  const std::string suffix = TakeStep(rest);
  const OpInfo* info = op != nullptr ? Operators().Find(op->type()) : nullptr;
  if (info == nullptr || !info->is_layer || !rest.starts_with("param.")) return *part.message;
  path = rest;
  proto::VarDesc& var = *program.add_var();
  var.set_name(part.name + "." + suffix);
  return var;
}

}  // namespace

void ApplyOverride(std::string_view assignment, proto::ProgramDesc& program) {
  WithContext(StrCat("--set=", Quoted{assignment}), [&] {
    const size_t equals = assignment.find('=');
    Require(equals != std::string_view::npos, "write PATH=VALUE");
    const std::string_view path = Trim(assignment.substr(0, equals));
    const std::string_view value = Trim(assignment.substr(equals + 1));
    std::string_view rest = path;
    const std::string first = TakeStep(rest);
    const FieldDescriptor* field = proto::ProgramDesc::descriptor()->FindFieldByName(first);
    const std::vector<Named> parts = NamedParts(program);
    const Named* part = FindPart(parts, path);
    const bool is_section = field != nullptr && !field->is_repeated() &&
                            field->message_type() != nullptr &&
                            field->message_type()->FindFieldByName(TakeStep(rest)) != nullptr;
    if (part != nullptr && !is_section) {
      std::string_view inner = path;
      Message& target = Target(*part, inner, program);
      return SetPath(target, inner, value);
    }
    if (field != nullptr) return SetPath(program, path, value);
    std::vector<std::string> known = NamesOf(parts);
    Require(!std::ranges::contains(known, path), "name a field or an attribute of ", Quoted{path});
    known.insert(known.end(), {"name", "data", "train", "predict"});
    Refuse("the program has no field, variable or operator ", Quoted{first}, Suggest(first, known));
  });
}

}  // namespace hedgerow
