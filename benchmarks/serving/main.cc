#include <gflags/gflags.h>

#include <atomic>
#include <cstdio>

#include "benchmarks/serving/deltas.h"
#include "benchmarks/serving/load.h"
#include "benchmarks/support/run.h"
#include "benchmarks/support/timing.h"
#include "framework/base/error.h"

DEFINE_int64(rows, 1000000, "Rows to train on; half as many others are scored.");
DEFINE_int64(deltas, 100, "Deltas to apply under load.");
DEFINE_double(seconds, 3, "The length of each measurement.");

namespace hedgerow::benchmark {
namespace {

constexpr std::string_view kUsage = R"(Usage: serving_benchmark HEDGEROW FOLDER [flags]
Trains DeepFM in FOLDER with the binary HEDGEROW and serves it on loopback. It measures latency,
throughput beside `predict`, and deltas under load.
Every reply is compared with what `predict` prints.
  --rows=1000000  rows to train on; half as many others are scored
  --deltas=100    deltas to apply under load
  --seconds=3     the length of each measurement)";

constexpr int kRounds = 3;

class Traffic {
 public:
  explicit Traffic(const Workspace& workspace)
      : rows_(workspace.LinesOf("test.tsv")),
        expected_(workspace.Predict("model", "test.tsv")),
        server_(workspace.Serve("model")) {}

  // Of one client, in milliseconds and rising order.
  std::vector<double> Latencies(size_t size) {
    std::vector<double> times;
    Send(1, size, [&](double seconds) { times.push_back(seconds * 1000); });
    std::ranges::sort(times);
    return times;
  }

  double RowsPerSecond(int clients, size_t size) {
    std::atomic<size_t> rows = 0;
    const double seconds = Send(clients, size, [&](double /*seconds*/) { rows += size; });
    return static_cast<double>(rows) / seconds;
  }

  int64_t wrong_replies() const { return wrong_replies_; }

 private:
  double Send(int clients, size_t size, FunctionRef<void(double)> take_time) {
    const std::vector<std::string> requests = CutRequests(rows_, size);
    const auto end =
        std::chrono::steady_clock::now() + std::chrono::duration<double>(FLAGS_seconds);
    return SecondsFor([&] {
      RunClients(server_.port(), clients, requests,
                 [&](size_t request, const HttpReply& reply, double seconds) {
                   if (!Agrees(reply, std::span(expected_).subspan(request * size, size)))
                     ++wrong_replies_;
                   take_time(seconds);
                   return std::chrono::steady_clock::now() < end;
                 });
    });
  }

  std::vector<std::string> rows_;
  std::vector<float> expected_;
  ServerProcess server_;
  std::atomic<int64_t> wrong_replies_ = 0;
};

// Without the time to start and to load the model, which a server has behind it too.
double PredictRowsPerSecond(const Workspace& workspace, int64_t rows) {
  const auto seconds = [&](const char* data) {
    return SecondsFor([&] { workspace.Run(StrCat("predict model >/dev/null --data=", data)); });
  };
  return static_cast<double>(rows) / (seconds("test.tsv") - seconds("one.tsv"));
}

void ReportLatency(Traffic& traffic, size_t size) {
  const std::vector<double> times = traffic.Latencies(size);
  const auto at = [&](size_t percent) { return times[times.size() * percent / 100]; };
  std::printf("%3zu a request: p50 %.3f ms, p99 %.3f ms, of %zu requests\n", size, at(50), at(99),
              times.size());
}

void ReportThroughput(const Workspace& workspace, Traffic& traffic, int64_t rows) {
  std::vector<double> predicted;
  std::vector<double> served;
  std::vector<double> served_singly;
  for (int round = 0; round < kRounds; ++round) {
    predicted.push_back(PredictRowsPerSecond(workspace, rows));
    served.push_back(traffic.RowsPerSecond(16, 100));
    served_singly.push_back(traffic.RowsPerSecond(64, 1));
  }
  std::printf("predict:                  %7.0f rows a second\n", Median(predicted));
  std::printf("16 clients with 100 rows: %7.0f, %.2f of that\n", Median(served),
              Median(served) / Median(predicted));
  std::printf("64 clients with 1 row:    %7.0f, %.2f of that\n", Median(served_singly),
              Median(served_singly) / Median(predicted));
}

void ReportDeltas(const Workspace& workspace) {
  const DeltaOutcome outcome = ServeDeltas(workspace, FLAGS_deltas);
  std::printf("%ld of %ld deltas served: of %ld requests %ld failed and %ld mixed versions\n",
              outcome.versions, FLAGS_deltas, outcome.requests, outcome.failed, outcome.mixed);
  std::printf("peak memory: %ld MB before the deltas, %ld MB after\n",
              outcome.bytes_before / 1000000, outcome.bytes_after / 1000000);
  Require(outcome.failed == 0 && outcome.mixed == 0 && outcome.versions == FLAGS_deltas,
          "the server did not serve every delta correctly");
}

int MeasureServing(const Operands& operands) {
  Require(operands.size() == 2 && FLAGS_rows >= 200, kUsage);
  const Workspace workspace(operands[0], operands[1]);
  const int64_t scored = FLAGS_rows / 2;
  workspace.Run(StrCat("synth --rows=", FLAGS_rows, " --out=train.tsv"));
  workspace.Run(StrCat("synth --rows=", scored, " --first_row=", FLAGS_rows, " --out=test.tsv"));
  workspace.Run("synth --rows=1 --out=one.tsv");
  workspace.Run("train deepfm --train=train.tsv --out=model");

  Traffic traffic(workspace);
  ReportLatency(traffic, 1);
  ReportLatency(traffic, 100);
  ReportThroughput(workspace, traffic, scored);
  Require(traffic.wrong_replies() == 0, traffic.wrong_replies(), " replies differ from predict");
  ReportDeltas(workspace);
  return 0;
}

}  // namespace
}  // namespace hedgerow::benchmark

int main(int argc, char** argv) {
  namespace benchmark = hedgerow::benchmark;
  return benchmark::RunBenchmark(argc, argv, benchmark::kUsage, &benchmark::MeasureServing);
}
