#include "tests/fuzz/new_schema.h"

#include "data/formats/notation_scan.h"
#include "data/schema/complete.h"
#include "data/schema/fit.h"
#include "data/schema/guess_text.h"
#include "data/schema/schema_text.h"
#include "executor/program/program_io.h"
#include "jobs/setup/data_setup.h"
#include "tests/fuzz/fuzz_target.h"

namespace hedgerow::testing {

const ModelNeeds& NeedsOfAllInputs() {
  static const ModelNeeds needs = NeedsOf(ParseProgram(R"(
data { label: "label" weight: "weight" dense: "x" sparse: "ids" values: "values" }
op { name: "top" type: "fc" input: "x" output: "logit" attr { name: "size" i: 1 } }
op { type: "log_loss" input: ["logit", "label"] output: "loss" })",
                                                       "program"));
  return needs;
}

proto::DataSchema NewSchema(const SchemaRequest& request) {
  proto::DataSchema schema = CompleteSchema(request);
  schema.set_key_rule(proto::DataSchema::ONE_SPELLING);
  RecordNotations(request.file_system, request.files,
                  {.purpose = Purpose::kTraining, .files = request.options}, schema);
  FitSchema(request, schema);
  const std::string text = SchemaText(schema);
  PromiseToAccept("a printed schema", [&] {
    Promise(SchemaText(ParseSchema(text, "printed")) == text, "a schema reads back");
  });
  return schema;
}

void CheckGuess(const SchemaRequest& request) {
  const std::string text = GuessText(request);
  PromiseToAccept("a guess", [&] { ParseSchema(text, "guess"); });
}

}  // namespace hedgerow::testing
