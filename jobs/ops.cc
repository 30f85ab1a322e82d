// The job `ops`.
#include "framework/operator.h"
#include "jobs/interface/jobs.h"
#include "jobs/setup/job.h"

namespace hedgerow::jobs {
namespace {

using Rows = std::vector<std::vector<std::string>>;

struct Entry {
  std::string name;
  const AttrMaker* schema;
  // Null for what is not an operator.
  const OpMaker* maker;
};

struct Section {
  std::string title;
  std::vector<Entry> entries = {};
};

template <typename Base>
Section ComponentSection(const char* title, const ComponentRegistry<Base>& registry) {
  Section section{title};
  for (const std::string& name : registry.Names()) {
    section.entries.push_back({name, &registry.MakerOf(name), nullptr});
  }
  return section;
}

std::vector<Section> Sections() {
  Section operators{"Operators"};
  Section optimizers{"Optimizers"};
  Section gradients{"Gradient operators"};
  for (const std::string& name : Operators().Names()) {
    const OpMaker& maker = Operators().Get(name).maker;
    if (maker.internal()) continue;
    Section& plain = name.ends_with("_grad") ? gradients : operators;
    (Optimizers().Has(name) ? optimizers : plain).entries.push_back({name, &maker, &maker});
  }
  return {operators, optimizers, ComponentSection("Initializers", Initializers()),
          ComponentSection("Hooks", Hooks()), gradients};
}

void AddPorts(const char* kind, const std::vector<PortSpec>& ports, Rows& rows) {
  for (const PortSpec& port : ports) {
    rows.push_back(
        {port.name,
         StrCat(kind, port.optional ? ", optional" : "", port.variadic ? ", one or more" : "",
                port.changed ? ", changed" : "", port.dtype == DataType::kInt64 ? ", INT64" : ""),
         port.comment});
  }
}

// For each input, output and attribute: its name, what it is, and its meaning.
Rows Details(const Entry& entry) {
  Rows rows;
  if (entry.maker != nullptr) {
    AddPorts("input", entry.maker->inputs(), rows);
    AddPorts("output", entry.maker->outputs(), rows);
  }
  for (const AttrSpec& attr : entry.schema->attrs()) {
    const char* need = attr.optional ? "optional" : "required";
    const std::string constraint = attr.Constraint();
    rows.push_back(
        {attr.name,
         StrCat("attr ", FieldOf(attr.type), ", ",
                attr.default_value ? "default " + ToString(*attr.default_value) : need),
         constraint.empty() ? attr.comment : StrCat(attr.comment, " It is ", constraint, ".")});
  }
  return rows;
}

// A plug-in's text must not end a cell or become HTML.
std::string MarkdownText(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '|' || c == '<' || c == '*') escaped += '\\';
    escaped += c == '\n' ? ' ' : c;
  }
  return escaped;
}

std::string Markdown() {
  std::string page =
      "# Operators\n\nWritten by `hedgerow ops --markdown`. Inputs and outputs go by position, in "
      "the order given.\n";
  for (const Section& section : Sections()) {
    page += StrCat("\n## ", section.title, "\n");
    for (const Entry& entry : section.entries) {
      page += StrCat("\n### `", entry.name, "`\n\n", MarkdownText(entry.schema->comment()), "\n");
      const Rows rows = Details(entry);
      if (!rows.empty()) page += "\n| name | kind | meaning |\n|---|---|---|\n";
      for (const std::vector<std::string>& row : rows) {
        page += StrCat("| `", row[0], "` | ", MarkdownText(row[1]), " | ", MarkdownText(row[2]),
                       " |\n");
      }
    }
  }
  return page;
}

std::string Listing() {
  std::string text;
  for (const Section& section : Sections()) {
    Rows rows;
    for (const Entry& entry : section.entries) {
      const std::string& comment = entry.schema->comment();
      const size_t stop = comment.find(". ");
      rows.push_back(
          {"", entry.name, stop == std::string::npos ? comment : comment.substr(0, stop + 1)});
    }
    text += StrCat(section.title, "\n", FormatColumns(rows), "\n");
  }
  return text + "`hedgerow ops NAME` describes one.\n";
}

std::string Describe(const std::string& name) {
  std::vector<std::string> found;
  std::vector<std::string> known;
  for (const Section& section : Sections()) {
    for (const Entry& entry : section.entries) {
      known.push_back(entry.name);
      if (entry.name != name) continue;
      found.push_back(
          StrCat(name, "\n\n", entry.schema->comment(), "\n\n", FormatColumns(Details(entry))));
    }
  }
  Require(!found.empty(), "nothing is registered as ", Quoted{name}, Suggest(name, known));
  return Join(found, "\n");
}

}  // namespace

Report DescribeOps(const std::string& name, const OpsOptions& options, const RunOptions& run) {
  return RunJob(options, run, [&](Job& job) {
    job.Emit({!name.empty() ? Describe(name) : options.markdown ? Markdown() : Listing()});
  });
}

}  // namespace hedgerow::jobs
