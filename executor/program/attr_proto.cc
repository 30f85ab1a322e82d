#include "executor/program/program_proto.h"
#include "framework/base/error.h"
#include "framework/base/limits.h"

namespace hedgerow {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

template <typename List>
auto ToVector(const List& list) {
  return std::vector(list.begin(), list.end());
}

void AddOnce(const std::string& name, AttrValue value, Attributes& attrs) {
  Require(attrs.list().size() < limits::kAttributes, "its attributes are past the limit of ",
          limits::kAttributes);
  Require(attrs.Find(name) == nullptr, "the attribute ", Quoted{name}, " is given twice");
  attrs.Set(name, std::move(value));
}

// Shorthand fields are doubles, lists of doubles, integers and strings.
AttrType ShorthandType(const FieldDescriptor& field) {
  if (field.is_repeated()) return AttrType::kFloats;
  if (field.type() == FieldDescriptor::TYPE_INT64) return AttrType::kInt;
  return field.type() == FieldDescriptor::TYPE_STRING ? AttrType::kString : AttrType::kFloat;
}

AttrValue ReadShorthand(const Message& message, const FieldDescriptor& field) {
  const auto& reflection = *message.GetReflection();
  const AttrType type = ShorthandType(field);
  if (type == AttrType::kInt) return reflection.GetInt64(message, &field);
  if (type == AttrType::kString) return reflection.GetString(message, &field);
  if (type == AttrType::kFloat) return reflection.GetDouble(message, &field);
  const int count = reflection.FieldSize(message, &field);
  std::vector<double> numbers(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i) numbers[i] = reflection.GetRepeatedDouble(message, &field, i);
  return numbers;
}

// Writes the attribute to the field that is shorthand for it, if there is one.
bool WriteShorthand(const Attribute& attribute, Message& message) {
  const auto& [name, value] = attribute;
  const FieldDescriptor* field = message.GetDescriptor()->FindFieldByName(name);
  if (field == nullptr || name == "type" || name == "attr" ||
      ShorthandType(*field) != TypeOf(value)) {
    return false;
  }
  const auto& reflection = *message.GetReflection();
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    reflection.SetInt64(&message, field, *integer);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    reflection.SetString(&message, field, *text);
  } else if (const auto* number = std::get_if<double>(&value)) {
    reflection.SetDouble(&message, field, *number);
  } else {
    const auto& numbers = std::get<std::vector<double>>(value);
    for (const double element : numbers) reflection.AddDouble(&message, field, element);
    return !numbers.empty();
  }
  return true;
}

}  // namespace

void ReadAttr(const proto::Attr& message, Attributes& attrs) {
  Require(!message.name().empty(), "an attribute has no name");
  std::vector<AttrValue> values;
  if (message.has_i()) values.emplace_back(message.i());
  if (message.has_f()) values.emplace_back(message.f());
  if (message.has_s()) values.emplace_back(message.s());
  if (message.has_b()) values.emplace_back(message.b());
  if (message.ints_size() > 0) values.emplace_back(ToVector(message.ints()));
  if (message.floats_size() > 0) values.emplace_back(ToVector(message.floats()));
  if (message.strings_size() > 0) values.emplace_back(ToVector(message.strings()));
  if (values.size() > 1) {
    Refuse("the attribute ", Quoted{message.name()}, " has two values, `",
           FieldOf(TypeOf(values[0])), "` and `", FieldOf(TypeOf(values[1])), "`");
  }
  // A message cannot tell an empty list from no value.
  if (values.empty()) values.emplace_back(std::vector<int64_t>());
  AddOnce(message.name(), std::move(values[0]), attrs);
}

void WriteAttr(const Attribute& attribute, proto::Attr& message) {
  message.set_name(attribute.name);
  const AttrValue& value = attribute.value;
  switch (TypeOf(value)) {
    case AttrType::kInt:
      return message.set_i(std::get<int64_t>(value));
    case AttrType::kFloat:
      return message.set_f(std::get<double>(value));
    case AttrType::kString:
      return message.set_s(std::get<std::string>(value));
    case AttrType::kBool:
      return message.set_b(std::get<bool>(value));
    case AttrType::kInts:
      for (const int64_t x : std::get<std::vector<int64_t>>(value)) message.add_ints(x);
      return;
    case AttrType::kFloats:
      for (const double x : std::get<std::vector<double>>(value)) message.add_floats(x);
      return;
    case AttrType::kStrings:
      for (const auto& x : std::get<std::vector<std::string>>(value)) message.add_strings(x);
      return;
  }
}

ComponentDesc ReadComponent(const Message& message, const std::string& location) {
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  ComponentDesc component{.type = "", .location = location};
  for (const FieldDescriptor* field : fields) {
    if (field->name() == "type") {
      component.type = reflection.GetString(message, field);
    } else if (field->name() == "attr") {
      const int count = reflection.FieldSize(message, field);
      for (int i = 0; i < count; ++i) {
        const Message& attr = reflection.GetRepeatedMessage(message, field, i);
        ReadAttr(dynamic_cast<const proto::Attr&>(attr), component.attrs);
      }
    } else {
      AddOnce(field->name(), ReadShorthand(message, *field), component.attrs);
    }
  }
  return component;
}

void WriteComponent(const ComponentDesc& component, Message& message) {
  const auto& reflection = *message.GetReflection();
  const auto& descriptor = *message.GetDescriptor();
  reflection.SetString(&message, descriptor.FindFieldByName("type"), component.type);
  for (const Attribute& attribute : component.attrs.list()) {
    if (WriteShorthand(attribute, message)) continue;
    Message* attr = reflection.AddMessage(&message, descriptor.FindFieldByName("attr"));
    WriteAttr(attribute, dynamic_cast<proto::Attr&>(*attr));
  }
}

}  // namespace hedgerow
