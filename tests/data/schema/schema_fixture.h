#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "data/schema/complete.h"
#include "data/schema/schema_text.h"
#include "executor/program/program_io.h"
#include "jobs/setup/data_setup.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {

// Makes schemas for files of text, and for a program that has only what a schema looks at.
class SchemaFixture : public ::testing::Test {
 protected:
  static constexpr const char* kAllInputs =
      R"(label: "label" weight: "weight" dense: "x" sparse: "ids" values: "values")";

  SchemaFixture() {
    options_.note = [this](const std::string& text) { notes_ += text + "\n"; };
    UseProgram(kAllInputs);
  }

  void UseProgram(const std::string& binding, const std::string& loss = "log_loss") {
    program_ = ParseProgram(StrCat("data { ", binding, R"( }
op { name: "top" type: "fc" input: "x" output: "logit" attr { name: "size" i: 3 } }
op { type: ")",
                                   loss, R"(" input: ["logit", "label"] output: "loss" })"),
                            "p.pbtxt");
  }

  // It lasts until the next.
  SchemaRequest Request(const std::vector<std::string>& texts, const ColumnFlags& flags = {},
                        const std::string& given = "") {
    notes_.clear();
    files_.clear();
    for (const std::string& text : texts) {
      files_.push_back({folder_.Write(StrCat("data", files_.size()), text), std::ssize(text)});
    }
    return {LocalFileSystem(),           files_, options_, NeedsOf(program_),
            ParseSchema(given, "given"), flags};
  }

  proto::DataSchema Complete(const std::string& text, const ColumnFlags& flags = {},
                             const std::string& given = "") {
    return CompleteSchema(Request({text}, flags, given));
  }
  std::function<void()> Completing(const std::string& text, const ColumnFlags& flags = {},
                                   const std::string& given = "") {
    return [=, this] { Complete(text, flags, given); };
  }

  // "y:label a:text".
  static std::string Types(const proto::DataSchema& schema) {
    std::vector<std::string> types;
    for (const SchemaColumn& entry : schema.column())
      types.push_back(entry.name() + ":" + TypeOf(entry));
    return Join(types, " ");
  }
  static std::string Entry(const proto::DataSchema& schema, const std::string& name) {
    const SchemaColumn* entry = FindEntry(schema, name);
    return entry == nullptr ? "none" : EntryText(*entry);
  }

  static std::string Rows(const std::string& header, int count,
                          const std::function<std::string(int)>& row) {
    std::string text = header + "\n";
    for (int i = 0; i < count; ++i) text += row(i) + "\n";
    return text;
  }

  const std::string& notes() const { return notes_; }
  FileOptions& options() { return options_; }

 private:
  TempFolder folder_;
  std::vector<DataFile> files_;
  FileOptions options_;
  Program program_;
  std::string notes_;
};

}  // namespace hedgerow::testing
