#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <filesystem>
#include <limits>
#include <random>
#include <sstream>
#include <thread>

#include "hedgerow/hedgerow.h"
#include "tests/support/command.h"
#include "tests/support/expect.h"

namespace hedgerow::api {
namespace {

using ::hedgerow::testing::Refuses;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The same shop's visits in memory and as text, with empty cells of each kind.
struct Visits {
  explicit Visits(int count) {
    std::mt19937 random(count);
    std::vector<int64_t> clicks;
    std::vector<double> prices;
    std::vector<std::string> users;
    Categories towns{{"Bath", "York, North", "Ely"}, {}};
    for (int i = 0; i < count; ++i) {
      const auto user = random() % 40;
      clicks.push_back(random() % 40 < user ? 1 : 0);
      prices.push_back(i % 7 == 0 ? std::nan("") : static_cast<double>(random() % 400) / 4);
      users.push_back(i % 11 == 0 ? "" : StrCat("u", user));
      towns.codes.push_back(static_cast<int32_t>(random() % 4) - 1);
      csv += StrCat(clicks.back(), ",", i % 7 == 0 ? "" : StrCat(prices.back()), ",", users.back(),
                    ",\"", towns.codes.back() < 0 ? "" : towns.names[towns.codes.back()], "\"\n");
    }
    columns = {{"click", clicks}, {"price", prices}, {"user", users}, {"town", towns}};
  }

  Columns columns;
  std::string csv = "click,price,user,town\n";
};

Model NewModel(const std::string& program = "fm") {
  return Model(Program::Load(program), {.schema = {.dense = {"price"}}});
}

class ApiTest : public testing::CommandTest {
 protected:
  std::string Path(std::string_view name) const { return folder().Path(name); }

  std::vector<float> Printed(const std::string& command) const {
    std::istringstream text(Ok(command).out);
    return {std::istream_iterator<float>(text), {}};
  }

  Model Trained() const {
    Model model = NewModel();
    model.Train(visits_.columns, {}, {.batch_size = 50});
    return model;
  }

  Visits visits_{600};
  Files file_{{folder().Write("visits.csv", visits_.csv)}};
};

TEST_F(ApiTest, StopsEarlyAndReportsEachEpochAsTheCommandDoes) {
  const nlohmann::json expected =
      Ok("hedgerow train fm --train=visits.csv --dense=price --batch_size=8 --epochs=40 "
         "--holdout=0.2 --patience=2 --out=command --json")
          .Json();
  std::vector<double> aucs;
  const auto watch = [&](const Progress& progress) {
    if (progress.evaluation) aucs.push_back(progress.evaluation->metrics.at("auc"));
  };
  Model model = NewModel();
  const TrainResult result = model.Train(file_, {.epochs = 40, .holdout = 0.2, .patience = 2},
                                         {.batch_size = 8, .on_progress = watch});
  EXPECT_EQ(result.best_epoch, expected["best_epoch"].get<int64_t>());
  ASSERT_EQ(aucs.size(), expected["epochs"]);
  EXPECT_EQ(aucs.at(result.best_epoch.value_or(0) - 1), expected["eval"]["auc"]);
  model.Save(Path("library"));
  EXPECT_EQ(Diff(Path("command"), Path("library")).text, "The models are equal\n");
}

TEST_F(ApiTest, EditsAndExportsAModelInMemory) {
  Model model = Trained();
  model.Save(Path("model"));
  Ok("hedgerow prune model --max_rows=9 --out=pruned; hedgerow export pruned --out=command");
  EXPECT_THAT(model.Prune({.max_rows = 9}).text, HasSubstr("Removed 36 rows"));
  model.Export({.out = Path("serving")});
  EXPECT_EQ(Model::Load(Path("serving")).Predict(file_).values,
            Printed("hedgerow predict command --data=visits.csv"));

  const auto row_of_user = [&] { return Model::Load(Path("model")).RowsOf("user", {"u7"}); };
  EXPECT_FALSE(std::isnan(row_of_user().weights.values.at(0)));
  Erase(Path("model"), {.text = "user:u7"});
  EXPECT_TRUE(std::isnan(row_of_user().weights.values.at(0)));
  EXPECT_THAT([&] { Shrink(Path("model"), {.days = 0}); }, Refuses("`days` is 0"));
}

TEST_F(ApiTest, ALoadedModelTakesAnotherRateForItsTable) {
  Trained().Save(Path("model"));
  const auto rows_after = [&](const Overrides& overrides) {
    Model model = Model::Load(Path("model"), overrides);
    model.Train(file_);
    return model.ReadRows().weights.values;
  };
  EXPECT_NE(rows_after({"embeddings.param.optimizer.learning_rate=0.5"}), rows_after({}));
}

TEST_F(ApiTest, AWarmStartSaysWhatItCouldNotLoad) {
  Trained().Save(Path("model"));
  Model model(Program::Load("lr"), {.schema = {.dense = {"price"}}, .warm_start = Path("model")});
  std::string notes;
  model.Train(file_, {}, {.on_note = [&](const std::string& note) { notes += note; }});
  EXPECT_THAT(notes, HasSubstr("ignored embeddings"));
}

TEST_F(ApiTest, AWarmStartKeepsTheSchemaUnlessTold) {
  Trained().Save(Path("model"));
  const auto price_after = [&](const Schema& schema) {
    Model model(Program::Load("lr"), {.schema = schema, .warm_start = Path("model")});
    EXPECT_THAT(model.Labels(), ElementsAre("click"));
    model.Train(visits_.columns);
    model.Save(Path("next"));
    return Ok("hedgerow schema next | grep 'name: .price'").out;
  };
  EXPECT_THAT(price_after({}), HasSubstr("NUMBER"));
  EXPECT_THAT(price_after({.categorical = {"price"}}), HasSubstr("TEXT"));
}

TEST_F(ApiTest, TheKeyOfABucketIsNamedByItsNumber) {
  Model model(Program::Load("fm"), {.schema = {.buckets = {"price"}}});
  model.Train(file_);
  EXPECT_THAT(model.ReadRows().keys, ::testing::Contains(model.Key("price.bucket", "2")));
  EXPECT_THAT([&] { model.Key("price.bucket", "9.5"); },
              Refuses("number of a bucket, from 0 to 31"));
  EXPECT_NE(model.Key("town", "\"Ely\""), model.Key("town", "Ely"));
}

TEST_F(ApiTest, KeepsWhatTheCommandsModelRemembersAndReplacesOnlyItsOwn) {
  const int64_t examples =
      Ok("hedgerow train fm --train=visits.csv --holdout=0.2 --out=m --json").Json()["examples"];
  EXPECT_EQ(Model::Load(Path("m")).Train(file_).examples, examples);
  EXPECT_GT(Model::Load(Path("m")).Train(file_, {.holdout = 0}).examples, examples);

  Ok("hedgerow daily fm --train=visits.csv --out=daily");
  EXPECT_THAT([&] { Trained().Save(Path("daily")); }, Refuses("`daily` model", "overwrite"));
  Model loaded = Model::Load(Path("daily"));
  loaded.Train(visits_.columns);
  loaded.Save(Path("daily"));
  EXPECT_EQ(Ok("hedgerow daily fm --train=visits.csv --out=daily --json").Json()["examples"], 0);
  Trained().Save(Path("daily"), {.overwrite = true});
}

TEST_F(ApiTest, CountsTheSameRowsOnceInAnyOrder) {
  const auto shows = [](const Model& model) {
    return model.Fetch("history", Columns{{"user", std::vector<std::string>{"a"}}}).values[0];
  };
  Model model(Program::Load("ctr_dnn"));
  model.Train(
      Columns{{"click", std::vector<int64_t>{1, 0}}, {"user", std::vector<std::string>{"a", "b"}}});
  const float once = shows(model);
  model.Train(
      Columns{{"click", std::vector<int64_t>{0, 1}}, {"user", std::vector<std::string>{"b", "a"}}});
  EXPECT_EQ(shows(model), once);
  model.Train(
      Columns{{"click", std::vector<int64_t>{1, 0}}, {"user", std::vector<std::string>{"b", "a"}}});
  EXPECT_GT(shows(model), once);
}

TEST_F(ApiTest, SavesWhatTheCommandSavesFromFilesAndFromColumns) {
  Ok("hedgerow train deepfm --train=visits.csv --standardise=price '--cross=user*town' --seed=5 "
     "--epochs=2 --batch_size=64 --shuffle_buffer=100 --negative_rate=0.5 --set=fc1.size=8 "
     "--out=command");
  for (const Data& data : {Data(file_), Data(visits_.columns)}) {
    Model model(
        Program::Load("deepfm", {"fc1.size=8"}),
        {.schema = {.standardise = {"price"}, .cross = {{"user", "town"}}, .negative_rate = 0.5},
         .seed = 5});
    model.Train(data, {.epochs = 2, .shuffle_buffer = 100}, {.batch_size = 64});
    std::filesystem::remove_all(Path("library"));
    model.Save(Path("library"));
    EXPECT_EQ(model.Predict(data).values, Printed("hedgerow predict command --data=visits.csv"));
    // Only the manifest tells which files the examples came from.
    Ok(StrCat("diff --recursive command library",
              data.files() != nullptr ? "" : " --exclude=manifest --exclude=hedgerow-current"));
    EXPECT_EQ(Ok("hedgerow diff command library --json").Json()["equal"], true);
  }
}

TEST_F(ApiTest, ScoresAndResumesTheCommandsModelAfterItsFolderHasGone) {
  Ok("hedgerow train fm --train=visits.csv --dense=price --out=first");
  Ok("hedgerow train fm --train=visits.csv --resume=first --out=second");
  const std::vector<float> first = Printed("hedgerow predict first --data=visits.csv");
  const double auc = Ok("hedgerow eval first --data=visits.csv --json").Json()["auc"];
  Model model = Model::Load(Path("first"));
  std::filesystem::remove_all(Path("first"));

  EXPECT_EQ(model.Predict(visits_.columns).values, first);
  EXPECT_EQ(model.Evaluate(visits_.columns).metrics.at("auc"), auc);
  model.Save(Path("copy"));
  EXPECT_EQ(Printed("hedgerow predict copy --data=visits.csv"), first);
  EXPECT_EQ(model.Train(file_).examples, 600);
  EXPECT_EQ(model.Predict(file_).values, Printed("hedgerow predict second --data=visits.csv"));
}

TEST_F(ApiTest, AnExportScoresAndWarmStartsButDoesNotTrainOn) {
  Ok("hedgerow train fm --train=visits.csv --dense=price --export=served --precision=int8");
  Ok("hedgerow train fm --train=visits.csv --dense=price --warm_start=served --out=warm");
  Model served = Model::Load(Path("served"));
  EXPECT_EQ(served.Predict(file_).values, Printed("hedgerow predict served --data=visits.csv"));
  served.Save(Path("copy"));
  EXPECT_EQ(served.Predict(file_).values, Printed("hedgerow predict copy --data=visits.csv"));
  EXPECT_THAT([&] { served.Train(file_); }, Refuses("serving export"));
  Model warm(served.program(), {.schema = {.dense = {"price"}}, .warm_start = Path("served")});
  warm.Train(file_);
  EXPECT_EQ(warm.Predict(file_).values, Printed("hedgerow predict warm --data=visits.csv"));
}

TEST_F(ApiTest, FindsColumnsByNameAndNeedsNoLabel) {
  const Model model = Trained();
  EXPECT_THAT(model.Labels(), ElementsAre("click"));
  const Columns& all = visits_.columns;
  const Columns other = {all[3], {"extra", std::vector<float>(600)}, all[2], all[1]};
  EXPECT_EQ(model.Predict(other).values, model.Predict(all).values);
  const Columns lacking = {all[1], all[2]};
  EXPECT_THAT([&] { model.Predict(lacking); }, Refuses("town"));
  EXPECT_THAT([&] { model.Evaluate(other); }, Refuses("click"));
}

TEST_F(ApiTest, ARowOfEmptyCellsKeepsItsPlace) {
  const std::vector<std::string> empty(2);
  const Matrix scores =
      Trained().Predict(Columns{{"price", empty}, {"user", empty}, {"town", empty}});
  EXPECT_EQ(scores.rows, 2);
  EXPECT_EQ(scores.width, 1);
}

TEST_F(ApiTest, ReadsTheRowThatALookupReads) {
  const Program program = Program::Parse(R"(
    data { label: "label" sparse: "ids" }
    var {
      name: "table" type: SELECTED_ROWS shape: [-1, 3]
      param { initializer { type: "uniform_random" min: -1 max: 1 } }
    }
    op { type: "lookup_sparse_table" input: ["table", "ids"] output: "rows" }
    op { type: "sequence_pool" input: "rows" output: "bag" attr { name: "level" i: 0 } }
    op { name: "top" type: "fc" input: "bag" output: "logit" attr { name: "size" i: 1 } }
    op { type: "log_loss" input: ["logit", "label"] output: "loss" }
    train { loss: "loss" optimizer { type: "sgd" learning_rate: 0.1 } })");
  Model model(program, {.schema = {.ignore = {"price", "user"}}});
  EXPECT_EQ(model.Train(visits_.columns).keys, 4);
  model.Save(Path("model"));
  const Model loaded = Model::Load(Path("model"));
  for (const Model* one : {&std::as_const(model), &loaded}) {
    const TableRows rows = one->ReadRows();
    const auto row = std::ranges::find(rows.keys, one->Key("town", "Ely")) - rows.keys.begin();
    ASSERT_LT(row, 4);
    const Matrix bag = one->Fetch("bag", Columns{{"town", std::vector<std::string>{"Ely"}}});
    const float* weights = &rows.weights.values[row * 3];
    EXPECT_THAT(bag.values, ElementsAre(weights[0], weights[1], weights[2]));
    EXPECT_THAT([&] { one->ReadRows("tabel"); }, Refuses("did you mean 'table'"));
  }
}

TEST_F(ApiTest, LoadsMoreOfAModelWhenAnotherOutputNeedsIt) {
  Trained().Save(Path("model"));
  const Model model = Model::Load(Path("model"));
  EXPECT_EQ(model.Fetch("bias", file_).values,
            Printed("hedgerow predict model --data=visits.csv --fetch=bias"));
  EXPECT_EQ(model.Predict(file_).values, Printed("hedgerow predict model --data=visits.csv"));
}

TEST_F(ApiTest, RefusesWhatMakesNoTable) {
  const Model model = Trained();
  const auto scoring = [&](const Columns& columns) {
    return [&model, columns] { model.Predict(columns); };
  };
  const std::vector<float> one = {1};
  EXPECT_THAT(scoring({}), Refuses("0 columns"));
  EXPECT_THAT(scoring({{"a", std::vector<float>()}}), Refuses("no examples"));
  EXPECT_THAT(scoring({{"a", one}, {"a", one}}), Refuses("two columns", "'a'"));
  EXPECT_THAT(scoring({{"a", one}, {"b", std::vector<float>(2)}}), Refuses("'b' has 2"));
  EXPECT_THAT(scoring({{"a", Categories{{"x"}, {1}}}}), Refuses("'a'", "code 1"));
  const std::vector<double> prices = {1, std::numeric_limits<double>::infinity()};
  EXPECT_THAT(scoring({{"price", prices}, {"user", prices}, {"town", prices}}),
              Refuses("columns:2", "price", "inf"));
}

TEST_F(ApiTest, RefusesWrongSettingsAndStaysUsable) {
  Model model = NewModel();
  EXPECT_THAT([&] { model.Train(file_, {.epochs = 0}); }, Refuses("`epochs` is 0"));
  EXPECT_THAT([&] { model.Train(file_, {}, {.batch_size = 0}); }, Refuses("`batch_size` is 0"));
  EXPECT_THAT([&] { model.Train(file_, {}, {.place = "tpu"}); }, Refuses("place", "tpu"));
  EXPECT_THAT([&] { model.Train(Files{{Path("none.csv")}}); }, Refuses("none.csv"));
  const Files bad{{folder().Write("bad.csv", "click,price,shop\n1,2,a\n0,dear,b\n")}};
  EXPECT_THAT([&] { model.Train(bad); }, Refuses("bad.csv:3", "dear"));
  EXPECT_THAT([&] { model.Predict(file_); }, Refuses("not been trained"));
  EXPECT_THAT([&] { model.Save(Path("model")); }, Refuses("not been trained"));
  model.Train(file_, {}, {.batch_size = 50});
  EXPECT_EQ(model.Predict(file_).values, Trained().Predict(file_).values);
}

TEST_F(ApiTest, NotesSkippedLinesOnce) {
  const Files dirty{.paths = {folder().Write("a,b.csv", visits_.csv + "1,dear,u1,Ely\n")},
                    .max_bad_lines = 1};
  std::vector<std::string> notes;
  const auto keep = [&](const std::string& note) { notes.push_back(note); };
  EXPECT_EQ(NewModel().Train(dirty, {.epochs = 3}, {.on_note = keep}).examples, 1800);
  EXPECT_THAT(notes, ::testing::Contains(HasSubstr("dear")).Times(1));
}

TEST_F(ApiTest, AProgramsTextReadsBack) {
  const Program program = Program::Load("lr", {"train.optimizer.learning_rate=0.125"});
  EXPECT_EQ(program.name(), "lr");
  EXPECT_THAT(program.Text(), HasSubstr("0.125"));
  EXPECT_EQ(Program::Parse(program.Text()).Text(), program.Text());
  EXPECT_THAT([] { Program::Parse("nmae: 1"); }, Refuses("program:1", "nmae"));
}

TEST(ApiThreads, ManyScoreOneLoadedModelAlike) {
  const Visits visits(100);
  const testing::TempFolder folder;
  Model trained = NewModel("deepfm");
  trained.Train(visits.columns);
  trained.Save(folder.Path("model"));
  const std::vector<float> expected = trained.Predict(visits.columns).values;
  const double loss = trained.Evaluate(visits.columns).metrics.at("logloss");

  const Model model = Model::Load(folder.Path("model"));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (int call = 0; call < 3; ++call) {
        EXPECT_EQ(model.Predict(visits.columns).values, expected);
        EXPECT_EQ(model.Evaluate(visits.columns).metrics.at("logloss"), loss);
      }
    });
  }
}

TEST(ApiThreads, ScoringSeesOnlyTheStatesBetweenCallsOfTrain) {
  constexpr int kCalls = 5;
  const Visits visits(300);
  std::vector<std::vector<float>> states;
  Model reference = NewModel();
  for (int call = 0; call < kCalls; ++call) {
    reference.Train(visits.columns, {}, {.batch_size = 20});
    states.push_back(reference.Predict(visits.columns).values);
  }

  Model model = NewModel();
  model.Train(visits.columns, {}, {.batch_size = 20});
  const auto score = [&](const std::stop_token& done) {
    while (!done.stop_requested()) {
      EXPECT_EQ(std::ranges::count(states, model.Predict(visits.columns).values), 1);
    }
  };
  const std::jthread first(score);
  const std::jthread second(score);
  for (int call = 1; call < kCalls; ++call) model.Train(visits.columns, {}, {.batch_size = 20});
}

TEST(ApiThreads, CancellingEndsAnEndlessRunAndLeavesAModel) {
  const Visits visits(100);
  const testing::TempFolder folder;
  Model model = NewModel();
  model.Train(visits.columns);
  // Its bad line is noted only once the run is reading.
  const Files dirty{.paths = {folder.Write("dirty.csv", visits.csv + "1,dear,u1,Ely\n")},
                    .max_bad_lines = 1};
  std::atomic<bool> cancel = false;
  const RunOptions run{.cancel = &cancel, .on_note = [&](const std::string&) { cancel = true; }};
  EXPECT_THROW(model.Train(dirty, {.epochs = INT32_MAX}, run), Cancelled);
  EXPECT_THROW(model.Predict(visits.columns, run), Cancelled);
  EXPECT_EQ(model.Predict(visits.columns).rows, 100);
}

}  // namespace
}  // namespace hedgerow::api
