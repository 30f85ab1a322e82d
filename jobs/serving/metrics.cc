#include "jobs/serving/metrics.h"

#include <simdjson.h>

#include <algorithm>
#include <ctime>

namespace hedgerow::serve {
namespace {

// A label's value must be UTF-8, and the format has escapes for only three characters.
std::string LabelValue(std::string_view text) {
  const bool is_utf8 = simdjson::validate_utf8(text);
  std::string value = "\"";
  for (const char byte : text) {
    if (byte == '\\' || byte == '"') value += '\\';
    const auto code = static_cast<unsigned char>(byte);
    if (byte == '\n') {
      value += "\\n";
    } else {
      value += code < ' ' || (code >= 0x80 && !is_utf8) ? '?' : byte;
    }
  }
  return value + '"';
}

class MetricsPage {
 public:
  MetricsPage& Family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = StrCat("hedgerow_", name);
    text_ += StrCat("# HELP ", name_, " ", help, "\n# TYPE ", name_, " ", type, "\n");
    return *this;
  }
  // `rest` follows the family's name: a suffix, labels, or both.
  template <typename Number>
  void Sample(Number value, std::string_view rest = "") {
    text_ += StrCat(name_, rest, " ", value, "\n");
  }
  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

}  // namespace

void Metrics::CountResponse(std::string_view route, int status) {
  const std::scoped_lock lock(mutex_);
  ++responses_[{route, status}];
}

void Metrics::TimeInference(double seconds) {
  const std::scoped_lock lock(mutex_);
  ++inferences_[std::ranges::lower_bound(kBucketSeconds, seconds) - kBucketSeconds.begin()];
  inference_seconds_ += seconds;
}

void Metrics::CountScored(int64_t rows, int64_t batches) {
  const std::scoped_lock lock(mutex_);
  rows_ += rows;
  batches_ += batches;
}

void Metrics::CountValues(const Unseen& step) {
  const std::scoped_lock lock(mutex_);
  for (const UnseenColumn& column : step.columns) {
    Values& values = values_[column.name];
    values.all += column.values;
    values.unseen += column.unseen;
  }
}

void Metrics::CountUpdate(Update update) {
  const std::scoped_lock lock(mutex_);
  ++updates_[static_cast<size_t>(update)];
  if (update != Update::kFailed) loaded_at_ = std::time(nullptr);
}

std::string Metrics::Page(const Gauges& gauges) const {
  const std::scoped_lock lock(mutex_);
  MetricsPage page;
  page.Family("requests_total", "counter", "Responses, by route and HTTP status.");
  for (const auto& [key, count] : responses_) {
    page.Sample(count, StrCat("{route=", LabelValue(key.first), ",code=\"", key.second, "\"}"));
  }
  page.Family("inference_seconds", "histogram",
              "From a successful inference request's headers to its response.");
  int64_t inferences = 0;
  for (size_t i = 0; i < inferences_.size(); ++i) {
    inferences += inferences_[i];
    const std::string bound = i < kBucketSeconds.size() ? StrCat(kBucketSeconds[i]) : "+Inf";
    page.Sample(inferences, StrCat("_bucket{le=\"", bound, "\"}"));
  }
  page.Sample(inference_seconds_, "_sum");
  page.Sample(inferences, "_count");
  page.Family("rows_total", "counter", "Rows scored.").Sample(rows_);
  page.Family("batches_total", "counter", "Steps that scored them.").Sample(batches_);
  // Two names can give one label, which a page may have only once.
  std::map<std::string, Values> by_label;
  for (const auto& [name, values] : values_) {
    Values& sum = by_label[StrCat("{column=", LabelValue(name), "}")];
    sum = {sum.all + values.all, sum.unseen + values.unseen};
  }
  page.Family("values_total", "counter", "Values scored, by categorical column.");
  for (const auto& [label, values] : by_label) page.Sample(values.all, label);
  page.Family("unseen_values_total", "counter", "Those of them that the model did not know.");
  for (const auto& [label, values] : by_label) page.Sample(values.unseen, label);
  page.Family("connections", "gauge", "Open connections.").Sample(gauges.connections);
  page.Family("pending_bytes", "gauge", "Bytes held for requests and responses.")
      .Sample(gauges.pending_bytes);
  const auto updates = [&](Update update) { return updates_[static_cast<size_t>(update)]; };
  page.Family("model_loads_total", "counter", "Versions taken up, the first one too.");
  page.Sample(updates(Update::kFull), R"({kind="full"})");
  page.Sample(updates(Update::kDelta), R"({kind="delta"})");
  page.Family("model_load_failures_total", "counter", "Failed attempts to take up a version.")
      .Sample(updates(Update::kFailed));
  page.Family("model_loaded_timestamp_seconds", "gauge", "When the last version was taken up.")
      .Sample(loaded_at_);
  if (gauges.model != nullptr) {
    page.Family("model_info", "gauge", "The model that is served.")
        .Sample(1, StrCat("{name=", LabelValue(gauges.model->name),
                          ",version=", LabelValue(gauges.model->version), "}"));
    page.Family("model_keys", "gauge", "The rows of its tables.").Sample(gauges.model->keys);
  }
  return page.text();
}

}  // namespace hedgerow::serve
