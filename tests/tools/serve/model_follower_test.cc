#include "jobs/serving/model_follower.h"

#include "tests/tools/serve/serving_fixture.h"

namespace hedgerow::testing {
namespace {

using ::testing::HasSubstr;

// Follows a folder one look at a time.
class Following : public ServingTest {
 protected:
  void TearDown() override { queue_.Close(); }

  void Start(const char* model) {
    model_ = model;
    follower_ = std::make_unique<serve::ModelFollower>(
        LocalFileSystem(), folder().Path(model), serve::ModelOptions(), queue_, metrics_,
        [this](serve::LogLevel level, const std::string& line) {
          log_ += (level == serve::LogLevel::kWarning ? "Warning: " : "") + line;
        });
    follower_->Start();
  }

  // What it logs.
  std::string Poll() {
    follower_->Poll();
    return std::exchange(log_, "");
  }

  std::vector<float> Served(const std::vector<std::string>& lines) {
    const nlohmann::json input = {
        {"name", "rows"}, {"datatype", "BYTES"}, {"shape", {lines.size()}}, {"data", lines}};
    const auto answer = std::make_shared<std::promise<std::string>>();
    queue_.Submit({{queue_.info()->name}, nlohmann::json{{"inputs", {input}}}.dump()},
                  [answer](const serve::InferResponse& response, const std::exception_ptr&) {
                    answer->set_value(response.body);
                  });
    return nlohmann::json::parse(answer->get_future().get()).at("outputs").at(0).at("data");
  }

  // After `command`, one look logs `how` and serves other predictions: those of `predict`.
  void ExpectTakenUp(const std::string& command, const char* how) {
    SCOPED_TRACE(command);
    const std::vector<float> before = Served(rows());
    Ok(command);
    EXPECT_THAT(Poll(), HasSubstr(how));
    EXPECT_THAT(Served(rows()), IsNear(Predictions("t.csv", model_)));
    EXPECT_NE(Served(rows()), before);
  }

  void ExpectKept(const std::string& command, const char* cause) {
    SCOPED_TRACE(command);
    const std::vector<float> before = Served(rows());
    Ok(command);
    EXPECT_THAT(Poll(), ::testing::AllOf(HasSubstr("Warning: "), HasSubstr(cause),
                                         HasSubstr("Still serving")));
    EXPECT_EQ(Poll(), "") << "a failure is logged once";
    EXPECT_EQ(Served(rows()), before);
  }

  static std::string Resume(const char* program, const std::string& flags = "") {
    return StrCat("hedgerow train ", program, " --train=t.csv --resume=m --out=m --deltas=9 ",
                  flags);
  }

 private:
  serve::Metrics metrics_;
  serve::ScoringQueue queue_{100, std::chrono::hours(1), metrics_};
  std::jthread scoring_{[this] { queue_.Run(); }};
  std::unique_ptr<serve::ModelFollower> follower_;
  std::string model_;
  std::string log_;
};

TEST_F(Following, TakesUpDeltasRollbacksAndOtherModels) {
  folder().Write("some.csv", "label,n,city,user\n1,1,7,u2\n0,1,Bonn,u9\n");
  Ok("hedgerow train fm --train=some.csv --dense=n --out=m");
  Start("m");
  EXPECT_EQ(Poll(), "");
  ExpectTakenUp(Resume("fm", "--set=train.optimizer.learning_rate=0.02"), "from 1 delta");
  // Keys go, and some of them come back in the second delta.
  ExpectTakenUp(
      "hedgerow prune m --max_rows=2 --out=m --deltas=9 && "
      "hedgerow train fm --train=some.csv --resume=m --out=m --deltas=9",
      "from 2 deltas");
  ExpectTakenUp("hedgerow rollback m", "loaded whole");
  ExpectTakenUp(Resume("fm"), "from 1 delta");
  ExpectTakenUp(Resume("fm", "--set=name=renamed"), "loaded whole");
  ExpectTakenUp("rm -r m && " + Train("lr"), "Now serving 'lr'");
}

TEST_F(Following, RowsThatADeltaLacksStillDecay) {
  Ok("sed 's/type: \"adagrad\".*10/type: \"sgd\" learning_rate: 0.1 l2: 0.5/' models/lr.pbtxt "
     ">decay.pbtxt");
  folder().Write("other.csv", "label,n,city,user\n1,1,Bonn,u9\n");
  Ok(Train("decay.pbtxt"));
  EXPECT_THAT(Ok("hedgerow inspect m").out, HasSubstr("decay."));
  Start("m");
  ExpectTakenUp("hedgerow train decay.pbtxt --train=other.csv --resume=m --out=m --deltas=9",
                "from 1 delta");
}

TEST_F(Following, TakesUpExportsOfEachPrecision) {
  const auto export_as = [](const char* precision) {
    return StrCat(" && hedgerow export m --out=e --deltas=9 --precision=", precision);
  };
  Ok(Train("fm") + export_as("fp16"));
  Start("e");
  ExpectTakenUp(Resume("fm") + export_as("fp16"), "from 1 delta");
  ExpectTakenUp(Resume("fm") + export_as("int8"), "loaded whole");
  ExpectTakenUp(Resume("fm") + export_as("int8"), "from 1 delta");
}

TEST_F(Following, ABadDeltaChangesNothing) {
  Ok(Train("fm") + " && cp -r m served && " + Resume("fm"));
  Start("served");
  const auto damage = [](const char* file) {
    return StrCat("cp -r m/. served && f=served/hedgerow-000002/", file,
                  " && printf abcd | dd of=$f bs=1 seek=$(($(stat -c %s $f) - 4)) conv=notrunc");
  };
  // Each step is a new pointer to the follower, which therefore tries at once.
  const auto start_over = [&] { ExpectKept("rm served/hedgerow-current", "hedgerow-current"); };
  for (const char* file : {"table-0", "parameters"}) {
    ExpectKept(damage(file), file);
    start_over();
  }
  // A pointer that skips the first of two deltas.
  Ok(Resume("fm") + " && cp -r m/hedgerow-00000? served");
  const checkpoint::ModelFolder source(LocalFileSystem(), folder().Path("m"));
  checkpoint::Pointer skipping = source.ReadPointer();
  skipping.kept.erase(skipping.kept.begin() + 1);
  checkpoint::ModelFolder(LocalFileSystem(), folder().Path("served")).SwitchPointer(skipping);
  ExpectKept("true", "out of order");
  ExpectTakenUp("cp m/hedgerow-current served", "from 2 deltas");
}

TEST_F(Following, ADeltaThatWasStillArrivingIsTriedAgain) {
  Ok(Train("lr") + " && cp -r m served && " + Resume("lr"));
  Start("served");
  ExpectKept("cp m/hedgerow-current served", "hedgerow-000002");
  Ok("cp -r m/hedgerow-000002 served");
  EXPECT_TRUE(Eventually([&] { return Poll().starts_with("Now serving"); }));
  EXPECT_THAT(Served(rows()), IsNear(Predictions()));
}

}  // namespace
}  // namespace hedgerow::testing
