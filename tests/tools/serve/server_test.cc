#include "benchmarks/support/server_process.h"
#include "tests/support/idx_files.h"
#include "tests/support/paths.h"
#include "tests/tools/serve/serving_fixture.h"

namespace hedgerow::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

Json InputOf(const char* name, const char* datatype, const Json& shape, const Json& data) {
  return {{"name", name}, {"datatype", datatype}, {"shape", shape}, {"data", data}};
}

std::string JsonInfer(const std::string& model, const std::vector<Json>& inputs) {
  return HttpPost("/v2/models/" + model + "/infer",
                  Json{{"id", "q\"1"}, {"inputs", inputs}}.dump());
}

std::vector<float> JsonFloats(const HttpReply& reply) {
  EXPECT_EQ(reply.status, 200) << reply.body;
  return Json::parse(reply.body).at("outputs").at(0).at("data");
}

serve::ScoringQueue::Reply ReplyInto(serve::HttpResponse& http) {
  return [&http](serve::InferResponse response, const std::exception_ptr& error) {
    http = error ? serve::ResponseTo(error) : serve::HttpResponse{.body = std::move(response.body)};
  };
}

using Serve = ServingTest;
using ServeThreads = ServingTest;

TEST_F(Serve, EveryFormOfARowGetsWhatPredictPrints) {
  Ok(Train("fm"));
  const std::vector<float> expected = Predictions();
  serve::ServerOptions options = Options();
  options.batch_size = 5;
  const RunningServer server(options);
  EXPECT_THAT(server.Ask(BinaryInfer("fm", rows())).BinaryFloats(), IsNear(expected));

  const std::vector<std::string> forms = {
      "0,Köln,u0\r\n", "0\t1\t007\tu1", R"({"n": 2, "city": "7", "user": "u2"})",
      "1;3;;u3",       "0,4, 0 ,u0,",   "0,\"a,b\",u1"};
  const std::vector<float> first(expected.begin(), expected.begin() + 6);
  const HttpReply reply = server.Ask(JsonInfer("fm", {InputOf("rows", "BYTES", {6}, forms)}));
  EXPECT_THAT(JsonFloats(reply), IsNear(first));
  EXPECT_EQ(Json::parse(reply.body)["id"], "q\"1");
  EXPECT_EQ(Json::parse(reply.body)["outputs"][0]["shape"], Json({6}));

  const Json city = InputOf("city", "BYTES", {6}, {"Köln ", "007", "7", nullptr, "0", "a,b"});
  const Json user = InputOf("user", "BYTES", {6, 1}, {"u0", "u1", "u2", "u3", "u0", "u1"});
  const Json n = InputOf("n", "FP32", {6}, {0, 1, 2, 3, 4, 0});
  EXPECT_THAT(JsonFloats(server.Ask(JsonInfer("fm", {city, user, n}))), IsNear(first));
  EXPECT_THAT(server.Ask(BinaryInfer("fm", {})).BinaryFloats(), ::testing::IsEmpty());

  ExpectFailure(server.Ask(JsonInfer("fm", {city, n})), 400, "'user'");
  ExpectFailure(server.Ask(JsonInfer("fm", {InputOf("cty", "INT8", {1}, {1})})), 400,
                "did you mean 'city'");
  std::vector<std::string> bad = rows();
  for (const auto& [row, cause] :
       {std::pair("1,x,7,u0", "'x'"), std::pair("1,2", "2 columns"), std::pair("", "empty"),
        std::pair(R"({"town": "Bonn"})", "no column that the model reads"),
        std::pair("1,2\n3,4,5", "several lines"), std::pair("1,2,\xff,u0", "UTF-8")}) {
    bad[7] = row;
    ExpectFailure(server.Ask(BinaryInfer("fm", bad)), 400, "row 7: ", cause);
  }
}

TEST_F(Serve, RowsAreReadInTheTrainingFilesDialect) {
  folder().Write("t.csv", "label;n;city\n1;1,125;Bonn\n0;80;Paris\n1;2,5;Bonn\n");
  Ok(Train("fm", "--decimal=comma"));
  const std::vector<float> expected = Predictions("t.csv --decimal=comma");
  const RunningServer server(Options());
  // Split at its comma, the first row would have the right number of cells too.
  const std::vector<std::string> lines = {"1,125;Bonn", "80;Paris", "2,5;Bonn"};
  EXPECT_THAT(server.Ask(BinaryInfer("fm", lines)).BinaryFloats(), IsNear(expected));
  const Json n = InputOf("n", "FP32", {3}, {1.125, 80, 2.5});
  const Json city = InputOf("city", "BYTES", {3}, {"Bonn", "Paris", "Bonn"});
  EXPECT_THAT(JsonFloats(server.Ask(JsonInfer("fm", {n, city}))), IsNear(expected));
}

TEST_F(Serve, ReadsCriteoLogsSlotsAndLists) {
  Ok("hedgerow synth --rows=4 --out=t.tsv && hedgerow train lr --train=t.tsv --out=m");
  std::vector<std::string> log = Split(ReadFile(folder().Path("t.tsv")), '\n');
  log.resize(4);
  log[1].erase(0, 2);
  EXPECT_THAT(RunningServer(Options()).Ask(BinaryInfer("lr", log)).BinaryFloats(),
              IsNear(Predictions("t.tsv")));

  const std::vector<std::string> lines = {"1 |a x y:2 |b z", "-1 |a y", "1 |b w z"};
  folder().Write("t.vw", Join(lines, "\n"));
  Ok("hedgerow train fm --train=t.vw --out=m");
  EXPECT_THAT(RunningServer(Options()).Ask(BinaryInfer("fm", lines)).BinaryFloats(),
              IsNear(Predictions("t.vw")));

  folder().Write("t.jsonl", R"({"y": 1, "tags": ["a", "b"]})"
                            "\n"
                            R"({"y": 0, "tags": ["c"]})");
  Ok("hedgerow train fm --train=t.jsonl --out=m");
  const Json padded = InputOf("tags", "BYTES", {2, 2}, {"a", "b", "c", ""});
  EXPECT_THAT(JsonFloats(RunningServer(Options()).Ask(JsonInfer("fm", {padded}))),
              IsNear(Predictions("t.jsonl")));
}

TEST_F(Serve, EachTowerIsServedAlone) {
  folder().Write("t.csv", "user,item\nu1,i1\nu2,i2\n");
  Ok("hedgerow train two_tower --train=t.csv --out=m");
  const std::vector<std::string> lines = {"u1,i1", "u2,i2"};
  for (const std::string output : {"user_embedding", "item_embedding"}) {
    serve::ServerOptions options = Options();
    options.model.assignments = {"predict.output=" + output};
    EXPECT_THAT(RunningServer(options).Ask(BinaryInfer("two_tower", lines)).BinaryFloats(),
                IsNear(Predictions("t.csv --fetch=" + output)));
  }
}

TEST_F(Serve, AnImageGetsARowOfNumbers) {
  WriteImages(folder(), "t", 2, 28);
  Ok("hedgerow train lenet_300_100 --train=t-images-idx3-ubyte --out=m --set=name=net");
  const std::string file = ReadFile(folder().Path("t-images-idx3-ubyte"));
  const std::vector<uint8_t> pixels(file.begin() + 16, file.end());
  const RunningServer server(Options());
  const HttpReply reply =
      server.Ask(JsonInfer("net", {InputOf("image", "FP32", {2, 28, 28}, pixels)}));
  EXPECT_THAT(JsonFloats(reply), IsNear(Predictions("t-images-idx3-ubyte")));
  EXPECT_EQ(Json::parse(reply.body)["outputs"][0]["shape"], Json({2, 10}));
  ExpectFailure(server.Ask(BinaryInfer("net", rows())), 400, "send the input 'image'");
  EXPECT_EQ(Json::parse(server.Ask(HttpGet("/v2/models/net")).body)["inputs"][0],
            Json({{"name", "image"}, {"datatype", "FP32"}, {"shape", {-1, 784}}}));
}

TEST_F(Serve, DescribesItselfAndKeepsANameAsText) {
  Ok(Train("lr"));
  const std::string name = "a \"b\"\\/ü";
  serve::ServerOptions options = Options();
  options.model.assignments = {"name=" + name};
  const RunningServer server(options);
  const auto get = [&](const std::string& target) { return server.Ask(HttpGet(target)); };
  const std::string model = "/v2/models/a%20%22b%22%5C%2F%C3%BC";
  const Json metadata = Json::parse(get(model).body);
  const std::string version = metadata["versions"][0];
  EXPECT_THAT(Ok("hedgerow inspect m --json").out, HasSubstr(version));
  EXPECT_EQ(metadata["name"], name);
  EXPECT_EQ(metadata["inputs"], R"([{"name": "rows", "datatype": "BYTES", "shape": [-1]}])"_json);
  EXPECT_EQ(Json::parse(get("/v2").body)["version"], "1.2.3");
  EXPECT_EQ(get("/v2/health/live").status, 200);
  EXPECT_EQ(get("/v2/health/ready?verbose=1").status, 200);
  EXPECT_EQ(get(model + "/versions/" + version + "/ready").status, 200);
  ExpectFailure(get(model + "/versions/1"), 404, version);
  ExpectFailure(get("/v2/models/lr/ready"), 404, "no model 'lr'");
  ExpectFailure(get("/v2/repository/index"), 404, "no route");
  ExpectFailure(get(model + "/infer"), 405, "POST");
  ExpectFailure(server.Ask(BinaryInfer("lr", rows())), 404, "no model 'lr'");
  EXPECT_EQ(server.Ask(BinaryInfer(model.substr(11), rows())).status, 200);

  const std::vector<std::string> metrics = Split(get("/metrics").body, '\n');
  EXPECT_THAT(metrics,
              ::testing::IsSupersetOf(std::vector<std::string>{
                  R"(hedgerow_model_info{name="a \"b\"\\/ü",version=")" + version + "\"} 1",
                  R"(hedgerow_requests_total{route="infer",code="404"} 1)",
                  R"(hedgerow_requests_total{route="health",code="200"} 3)",
                  R"(hedgerow_inference_seconds_bucket{le="+Inf"} 1)", "hedgerow_rows_total 12"}));
}

TEST_F(Serve, TheCommandDrainsOnSigterm) {
  Ok(Train("lr"));
  ExpectRefusal("hedgerow serve nothing --port=0", {"nothing"});
  ExpectRefusal("hedgerow serve m --port=65536", {"--port", "65535"});
  ExpectRefusal("hedgerow serve m --port=0 --timeout=0", {"--timeout", "from 0.001"});
  benchmark::ServerProcess server(
      StrCat("'", BuildPath("hedgerow"), "' serve '", folder().Path("m"), "'"),
      folder().Path("log"));
  {
    HttpClient client(server.port());
    HttpClient idle(server.port());
    const std::string request = BinaryInfer("lr", rows());
    client.Send(request.substr(0, request.size() - 1));
    server.Terminate();
    EXPECT_EQ(idle.Receive().status, 0);
    EXPECT_THAT(client.Ask(request.substr(request.size() - 1)).BinaryFloats(),
                IsNear(Predictions()));
  }
  EXPECT_EQ(server.Wait(), 0) << server.Log();
  EXPECT_THAT(server.Log(), ::testing::Not(HasSubstr("/infer")));
}

TEST_F(Serve, TheLogHasLevelsAndWhenVerboseALineForEachResponse) {
  Ok(Train("lr"));
  benchmark::ServerProcess server(StrCat("env GLOG_v=1 '", BuildPath("hedgerow"),
                                         "' serve --poll=0.01 '", folder().Path("m"), "'"),
                                  folder().Path("log"));
  EXPECT_EQ(HttpClient(server.port()).Ask(BinaryInfer("lr", rows())).status, 200);
  EXPECT_EQ(HttpClient(server.port()).Ask(HttpGet("/nothing")).status, 404);
  Ok("rm m/hedgerow-current");
  EXPECT_TRUE(Eventually([&] { return server.Log().ends_with(".\n"); }));
  using ::testing::MatchesRegex;
  EXPECT_THAT(
      Split(server.Log(), '\n'),
      ::testing::ElementsAre(MatchesRegex("I.*] Serving 'lr' at version .* on http://.*"),
                             MatchesRegex("I.*] 200 for '/v2/models/lr/infer' in [0-9]+ us"),
                             MatchesRegex("I.*] 404 for '/nothing' in [0-9]+ us"),
                             MatchesRegex("W.*hedgerow-current.* Still serving .*"), ""));
}

TEST_F(ServeThreads, ABadRequestFailsNoOtherInItsBatch) {
  Ok(Train("fm"));
  const std::vector<float> expected = Predictions();
  serve::Metrics metrics;
  serve::ScoringQueue queue(100, std::chrono::hours(1), metrics);
  const SavedModel saved(LocalFileSystem(), folder().Path("m"));
  queue.Submit([&](std::unique_ptr<serve::ServedModel>& model) {
    model = std::make_unique<serve::ServedModel>(saved, "m", serve::ModelOptions());
  });
  // Two batches, with a change between them. The second has bad rows.
  std::vector<serve::HttpResponse> responses(24);
  const auto is_bad = [](size_t i) { return i == 12 || i == 17; };
  for (size_t i = 0; i < responses.size(); ++i) {
    if (i == 12) {
      queue.Submit([&](std::unique_ptr<serve::ServedModel>& /*model*/) {
        EXPECT_THAT(metrics.Page({}), HasSubstr("\nhedgerow_batches_total 1\n"));
      });
    }
    const Json input = InputOf("rows", "BYTES", {1}, {is_bad(i) ? "1,x,a,b" : rows()[i % 12]});
    queue.Submit({{"fm"}, Json{{"inputs", {input}}}.dump()}, ReplyInto(responses[i]));
  }
  queue.Close();
  queue.Run();
  for (size_t i = 0; i < responses.size(); ++i) {
    if (is_bad(i)) {
      ExpectFailure(responses[i], 400, "row 0: ", "'x'");
    } else {
      EXPECT_THAT(JsonFloats({200, "", responses[i].body}), IsNear({expected[i % 12]})) << i;
    }
  }
}

TEST_F(ServeThreads, ARequestThatHasWaitedTooLongIsRefused) {
  serve::Metrics metrics;
  serve::ScoringQueue queue(100, std::chrono::milliseconds(1), metrics);
  serve::HttpResponse answer;
  queue.Submit({{"fm"}}, ReplyInto(answer));
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  queue.Close();
  queue.Run();
  ExpectFailure(answer, 503, "overloaded");
}

TEST_F(ServeThreads, EachReplyIsOfTheOneVersionThatItNames) {
  Ok(Train("fm"));
  std::map<std::string, std::vector<float>> predictions;
  serve::ServerOptions options = Options();
  options.batch_size = 5;
  options.poll = std::chrono::milliseconds(5);
  const RunningServer server(options);
  const auto note_version = [&] {
    const SavedModel saved(LocalFileSystem(), folder().Path("m"));
    const std::string version = checkpoint::IdText(saved.manifest().id());
    predictions[version] = Predictions();
    EXPECT_TRUE(Eventually(
        [&] { return server.Ask(HttpGet("/v2/models/fm/versions/" + version)).status == 200; }));
  };
  std::array<std::set<std::string>, 3> bodies;
  {
    std::vector<std::jthread> clients;
    clients.reserve(bodies.size());
    for (std::set<std::string>& seen : bodies) {
      clients.emplace_back([&](const std::stop_token& stop) {
        HttpClient client(server.port());
        const std::string request = JsonInfer("fm", {InputOf("rows", "BYTES", {12}, rows())});
        while (!stop.stop_requested()) seen.insert(client.Ask(request).body);
        seen.insert(client.Ask(request).body);
      });
    }
    note_version();
    for (int delta = 0; delta < 3; ++delta) {
      Ok("hedgerow train fm --train=t.csv --resume=m --out=m --deltas=9");
      note_version();
    }
  }
  for (const std::set<std::string>& seen : bodies) {
    for (const std::string& body : seen) {
      EXPECT_THAT(JsonFloats({200, "", body}),
                  IsNear(predictions.at(Json::parse(body).at("model_version"))));
    }
  }
  EXPECT_THAT(server.Ask(HttpGet("/metrics")).body, HasSubstr("{kind=\"delta\"} 3\n"));
}

}  // namespace
}  // namespace hedgerow::testing
