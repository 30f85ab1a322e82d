#include "framework/io/text_errors.h"

#include "framework/base/error.h"
#include "framework/base/limits.h"
#include "proto/program.pb.h"

namespace hedgerow {
namespace {

std::vector<std::string> ValueNames(const google::protobuf::EnumDescriptor& type) {
  std::vector<std::string> names(static_cast<size_t>(type.value_count()));
  for (int i = 0; i < type.value_count(); ++i) names[i] = type.value(i)->name();
  return names;
}

// protobuf gives only prose, in which the names are quoted.
std::string Reword(const std::string& message) {
  const std::vector<std::string> parts = Split(message, '"');
  if (parts.size() == 5 && parts[2] == " has no field named ") {
    const auto* pool = google::protobuf::DescriptorPool::generated_pool();
    if (const auto* type = pool->FindMessageTypeByName(parts[1])) {
      return StrCat(type->name(), " has no field ", Quoted{parts[3]},
                    Suggest(parts[3], FieldNames(*type)));
    }
  }
  if (parts.size() == 5 && parts[0] == "Unknown enumeration value of ") {
    const auto* field = proto::VarDesc::descriptor()->FindFieldByName(parts[3]);
    if (field == nullptr)
      field = proto::DataSchema::Column::descriptor()->FindFieldByName(parts[3]);
    if (field != nullptr && field->enum_type() != nullptr) {
      return StrCat(parts[3], " cannot be ", Quoted{parts[1]},
                    Suggest(parts[1], ValueNames(*field->enum_type())));
    }
  }
  if (message.starts_with("Interpreting non ascii")) {
    return "a character that is not ASCII stands outside a string, such as a curly quote or a "
           "no-break space";
  }
  if (message.starts_with("Invalid control characters")) {
    return "this is not text; the name of a binary program must end in .pb";
  }
  // The message may hold any of the user's text.
  const std::string quoted = StrCat(Quoted{message});
  return quoted.substr(1, quoted.size() - 2);
}

// Drops a byte order mark, and makes a lone CR end a line, as it must end a comment.
std::string PlainText(std::string_view text, const std::string& file) {
  Require(!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff"), file,
          ": it is UTF-16; save it as UTF-8");
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::string plain(text);
  for (size_t i = 0; i < plain.size(); ++i) {
    if (plain[i] == '\r' && plain[i + 1] != '\n') plain[i] = '\n';
  }
  return plain;
}

}  // namespace

void TextErrors::AddError(int line, google::protobuf::io::ColumnNumber column,
                          const std::string& message) {
  if (!message_.empty()) return;
  line_ = line + 1;
  column_ = column + 1;
  message_ = Reword(message);
}

void ParseText(std::string_view text, const std::string& file, google::protobuf::Message& message,
               google::protobuf::TextFormat::ParseInfoTree& locations) {
  Require(text.size() <= limits::kProgramBytes, file, ": it is past the limit of ",
          limits::kProgramBytes, " bytes");
  TextErrors errors;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  parser.WriteLocationsTo(&locations);
  parser.SetRecursionLimit(limits::kNesting);
  if (!parser.ParseFromString(PlainText(text, file), &message)) {
    Refuse(file, ":", errors.line(), ":", errors.column(), ": ", errors.message());
  }
}

std::vector<std::string> FieldNames(const google::protobuf::Descriptor& message) {
  std::vector<std::string> names(static_cast<size_t>(message.field_count()));
  for (int i = 0; i < message.field_count(); ++i) names[i] = message.field(i)->name();
  return names;
}

}  // namespace hedgerow
