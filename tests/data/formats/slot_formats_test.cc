#include "data/formats/slot_recognition.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "data/features/schema_check.h"
#include "data/formats/row_scan.h"
#include "proto/schema.pb.h"
#include "tests/support/expect.h"
#include "tests/support/temp_folder.h"

namespace hedgerow::testing {
namespace {

using ::testing::ElementsAre;

std::string ShowCell(std::string_view name, const Cell& cell) {
  if (cell.form() == Cell::Form::kAbsent) return "";
  if (cell.form() == Cell::Form::kText) return StrCat(name, "=", cell.text(), " ");
  std::vector<std::string> items;
  for (const Cell::Item& item : cell.items()) {
    items.push_back(item.value == 1 ? StrCat(item.text) : StrCat(item.text, "*", item.value));
  }
  return StrCat(name, "=[", Join(items, " "), "] ");
}

class SlotFormatsTest : public ::testing::Test {
 protected:
  void UseSchema(const std::string& text, bool labels_required) {
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &schema_));
    sources_ = {};
    for (const proto::DataSchema::Column& column : schema_.column()) {
      sources_.Add(SourceOf(column), labels_required);
    }
  }

  // Each row as text: its sources, and then its other cells.
  std::vector<std::string> Rows(const char* format, std::string_view text) const {
    const DataFile file = Saved(text);
    const FileOptions options = {.format = format};
    std::vector<std::string> rows;
    ScanRows(*MakeSource(LocalFileSystem(), file), {schema_, sources_, options}, /*skip_bad=*/false,
             [&](const Row& row, int64_t /*number*/) {
               std::string shown;
               for (int i = 0; i < sources_.size(); ++i)
                 shown += ShowCell(sources_.name(i), row[i]);
               for (const Row::Other& other : row.others())
                 shown += ShowCell(other.name, other.cell);
               rows.emplace_back(Trim(shown));
               return true;
             });
    return rows;
  }

  auto Reading(const char* format, const char* text) const {
    return [this, format, text] { Rows(format, text); };
  }

  // The columns that the file settles, as name:ROLE.
  std::string Described(std::string_view text) const {
    const proto::DataSchema schema = DescribeFile(LocalFileSystem(), Saved(text), {}, {});
    std::vector<std::string> columns;
    for (const proto::DataSchema::Column& column : schema.column()) {
      columns.push_back(
          StrCat(column.name(), ":", proto::DataSchema::Column::Role_Name(column.role())));
    }
    return Join(columns, " ");
  }

 private:
  DataFile Saved(std::string_view text) const {
    return {folder_.Write("data", text), std::ssize(text)};
  }

  TempFolder folder_;
  proto::DataSchema schema_;
  ColumnIndex sources_;
};

TEST_F(SlotFormatsTest, ReadsLibSvm) {
  EXPECT_THAT(Rows("libsvm", "# about\n+1 3:1 7:0.5 9:0 # a\n\n-1:2.5 qid:4\t0:-2e1 \n0\n"),
              ElementsAre("label=+1 features=[3 7*0.5]",
                          "label=-1 weight=2.5 qid=4 features=[0*-20]", "label=0 features=[]"));
  EXPECT_EQ(Described("1 3:1\n"), "label:LABEL");
  EXPECT_EQ(Described("1 3:1\n0:2 qid:1 3:1\n1 4:1\n"), "label:LABEL weight:WEIGHT qid:IGNORE");
}

TEST_F(SlotFormatsTest, TellsAWeightedLabelFromAFirstFeature) {
  const std::string plain =
      "column { name: 'label' role: LABEL } column { name: 'features' role: ID list: true }";
  UseSchema(plain, /*labels_required=*/false);
  EXPECT_THAT(Rows("libsvm", "1:2 3:1\n1 3:1\n"),
              ElementsAre("features=[1*2 3]", "label=1 features=[3]"));
  EXPECT_THAT(Rows("libsvm", "1:2 3:1\n-1:2 3:1\n"),
              ElementsAre("label=1 features=[3]", "label=-1 features=[3]"));
  UseSchema(plain, /*labels_required=*/true);
  EXPECT_THAT(Reading("libsvm", "1:2 3:1\n"), Refuses("data:1", "'1:2'", "no label", "weight"));

  UseSchema(plain + "column { name: 'weight' role: WEIGHT }", /*labels_required=*/false);
  EXPECT_THAT(Rows("libsvm", "1:2 3:1\n"), ElementsAre("label=1 features=[3] weight=2"));
  EXPECT_THAT(Rows("libsvm", "1:2 3:1\n2:1 3:1\n"),
              ElementsAre("features=[1*2 3]", "features=[2 3]"));
}

TEST_F(SlotFormatsTest, ReadsLibFfm) {
  EXPECT_THAT(Rows("libffm", "1 0:5:1 0:6:0.25 2:7:1\n3:8:2\n"),
              ElementsAre("label=1 0=[5 6*0.25] 2=[7]", "3=[8*2]"));
}

TEST_F(SlotFormatsTest, ReadsVowpalWabbit) {
  EXPECT_THAT(Rows("vw",
                   "1 2 first|a x y:0.5 z:0 |b:2 x y:3 city:Paris\n"
                   "-1 'second | x :4 :5\n"
                   "0.5 1 0 |Label x|tag y |* z |e\n"
                   "third|a x\n"
                   "|a x\n"),
              ElementsAre("label=1 weight=2 tag=first a=[x y*0.5] b=[x*2 y*6 city:Paris*2]",
                          "label=-1 tag=second |=[x 0*4 1*5]",
                          "label=0.5 weight=1 |Label=[x] |tag=[y] |*=[z] e=[]", "tag=third a=[x]",
                          "a=[x]"));
}

TEST_F(SlotFormatsTest, ReadsVowpalWabbitsInitialPredictionsAndBareColons) {
  EXPECT_THAT(Rows("vw", "1 1 0.5 'a| x\n1 | happy:\n"),
              ElementsAre("label=1 weight=1 tag=a |=[x]", "label=1 |=[happy]"));
}

TEST_F(SlotFormatsTest, VowpalWabbitsUnlabelledLinesAreOnlyForPredicting) {
  const char* text = "| a\n1 | b\nid7| c\n'id8 | d\n0 | e\n";
  UseSchema("column { name: 'label' role: LABEL }", /*labels_required=*/false);
  EXPECT_EQ(Rows("vw", text).size(), 5);
  UseSchema("column { name: 'label' role: LABEL }", /*labels_required=*/true);
  EXPECT_THAT(Rows("vw", text), ElementsAre("label=1 |=[b]", "label=0 |=[e]"));
  EXPECT_THAT(Reading("vw", "| a\n| b\n"), Refuses("data:1", "label is missing"));
}

TEST_F(SlotFormatsTest, RefusesWhatVowpalWabbitHasBeyondSimpleLabels) {
  EXPECT_THAT(Reading("vw", "1:0.5 2:1 | a"), Refuses("token 1", "cost-sensitive"));
  EXPECT_THAT(Reading("vw", "shared | a"), Refuses("several lines"));
  EXPECT_THAT(Reading("vw", "1,2 | a"), Refuses("lists of labels"));
  EXPECT_THAT(Reading("vw", "1 1 0.5 2 | a"), Refuses("token 4 is '2'"));
  UseSchema("column { name: 'label' role: LABEL }", /*labels_required=*/true);
  EXPECT_THAT(Reading("vw", "1|a x"), Refuses("is a tag"));
}

TEST_F(SlotFormatsTest, ReadsFeasignsEitherWayRound) {
  EXPECT_THAT(Rows("slot_feasign", "click:1 d:0.5 d:0 7:0\n"),
              ElementsAre("click=[1] d=[0.5 0] 7=[0]"));
  EXPECT_THAT(Rows("feasign_slot", "0:1 18446744073709551615:3 5:3\n"),
              ElementsAre("1=[0] 3=[18446744073709551615 5]"));
}

TEST_F(SlotFormatsTest, MultiSlotsZeroIsEmptyUnlessItIsOneNumber) {
  const std::string schema = R"(
      column { name: 'y' role: LABEL } column { name: 'ids' role: ID list: true }
      column { name: 'x' role: NUMBER } column { name: 'pair' role: NUMBER width: 2 })";
  UseSchema(schema, /*labels_required=*/false);
  EXPECT_THAT(Rows("multislot", "1 0 1 0 1 0 1 0\n1 1 2 0 9 1 0.5 2 0 0\n1 7 1 2 2 3 4\n"),
              ElementsAre("y=[0] ids=[] x=[0] pair=[]", "y=[1] ids=[0 9] x=[0.5] pair=[0 0]",
                          "ids=[7] x=[2] pair=[3 4]"));
  UseSchema(schema, /*labels_required=*/true);
  EXPECT_THAT(Reading("multislot", "1 7 1 2 2 3 4"), Refuses("3 slots and not 4"));
  EXPECT_THAT(Reading("multislot", "1 1 1 7 1 2 2 3 4 1 5"), Refuses("token 10", "4 slots"));
  EXPECT_THAT(Reading("multislot", "1 1 3 7 8"), Refuses("token 3", "'ids'", "after 2"));
  EXPECT_THAT(Reading("multislot", "1 1 0.5 7"), Refuses("token 3 is '0.5'", "count"));
}

TEST_F(SlotFormatsTest, GuessesMultiSlotsLabelOnlyIfOneSlotFits) {
  EXPECT_EQ(Described("2 5 6 1 0\n1 7 1 0\n"), "2:LABEL");
  EXPECT_EQ(Described("1 1 1 0 1 0 1 5\n1 1 1 1 1 0 1 6\n"), "2:LABEL");
  EXPECT_EQ(Described("1 0 1 1 1 5\n1 1 1 0 1 6\n"), "");
}

TEST_F(SlotFormatsTest, NamesABadTokensPlaceAndValue) {
  EXPECT_THAT(Reading("libsvm", "1 1:1\n0 2:1 x\n"), Refuses("data:2", "token 3 is 'x'"));
  EXPECT_THAT(Reading("libsvm", "1,3 2:1"), Refuses("token 1 is '1,3'", "lists of labels"));
  EXPECT_THAT(Reading("libsvm", "0 a:1"), Refuses("token 2", "index 'a'"));
  EXPECT_THAT(Reading("libsvm", "0 1:nan"), Refuses("token 2", "value 'nan'"));
  EXPECT_THAT(Reading("libffm", "0 1:2:1 3:4"), Refuses("token 3 is '3:4'", "field:index:value"));
  EXPECT_THAT(Reading("vw", "1 |a x |b y:inf"), Refuses("token 5", "value 'inf'"));
  EXPECT_THAT(Reading("vw", "1 |a y:0,5"), Refuses("token 3", "value '0,5'"));
  EXPECT_THAT(Reading("vw", "1 |a:big x"), Refuses("token 2", "scale 'big'"));
  EXPECT_THAT(Reading("vw", "1 |a:1e30 x:1e30"), Refuses("token 3", "too large"));
  EXPECT_THAT(Reading("vw", "1 name |a x"), Refuses("token 2 is 'name'", "tag"));
  EXPECT_THAT(Reading("vw", "1 a x"), Refuses("no '|'"));
  EXPECT_THAT(Reading("slot_feasign", "click:1 7:"), Refuses("token 2 is '7:'"));
  EXPECT_THAT(Reading("feasign_slot", "1:1 7:a"), Refuses("token 2 is '7:a'"));
}

TEST(SlotRecognitionTest, TellsTheFormatsApart) {
  const std::pair<const char*, std::string_view> cases[] = {
      {"# Generated\n1 3:1 9:0.5\n0\n-1 qid:2 4:1 # doc 7", kLibSvm},
      {"1\t3:1 9:1\n0\t4:1", kLibSvm},
      {"1,3 3:1\n2 4:1", kLibSvm},
      {"yes 3:1\nno 4:1", kLibSvm},
      {"1:2 3:1 9:1\n0:1 4:1 5:1", kLibSvm},
      {"3:1 9:1\n4:0.5", kLibSvm},
      {"1 3:1 9:1\n0 4:1 oops", kLibSvm},
      {"1 0:3:1 1:9:0.5\n0 0:4:1", kLibFfm},
      {"0:3:1 1:9:0.5", kLibFfm},
      {"1 |f 3:1 9:1\n-1 2 tag|f 4:1", kVowpalWabbit},
      {"| a b\n'id| c", kVowpalWabbit},
      {"id1|f a\nid2|f b\n1 id3|f c\nid4|f d", kVowpalWabbit},
      {"| a\n1 | happy:\n1 1 0.5 'a| x", kVowpalWabbit},
      {"spam |words a b\nham |words c", kVowpalWabbit},
      {"shared | a\n0:1:0.5 | b", kVowpalWabbit},
      {"2 0.5 0.1 1 7 1 0\n2 0.5 0.2 2 7 8 1 1", kMultiSlot},
      {"click:0 1:7 2:9", kSlotFeasign},
      {"0:1 1:7 2:9\n0:0 1:8 2:9", kSlotFeasign},
      {"0:1 1:9007199254740993", kSlotFeasign},
      {"0:1 17:2 45:3\n1:1 18:2", kFeasignSlot},
      {"9007199254740993:2 45:3", kFeasignSlot},
  };
  for (const auto& [text, format] : cases) {
    EXPECT_EQ(RecogniseSlots(Split(text, '\n')), format) << text;
  }
}

TEST(SlotRecognitionTest, LeavesTablesAlone) {
  for (const char* text : {
           "|1x3 Cross validator\n25, Private, <=50K.",
           "Export 12:30\nlabel,a\n1,x\n0,y",
           "label,time\n1,12:30\n0,13:45",
           "1,12:30 3:1\n0,13:45 4:1",
           "1, 12:30, a\n0, 13:45, b",
           "1\t12:30\tx\n0\t13:45\ty",
           "label\tfeatures\n1\t3:1 4:1\n0\t3:1 5:1",
           "12:30,1,a|b c\n13:45,0,c|d e",
           "1,Comedy|Film Noir\n0,Drama|War Film",
           "1\t5\tComedy|Film Noir\n0\t6\tDrama|War Film",
           "1::Toy Story::Comedy|Film Noir",
           "1|Toy Story|x\n0|Ed Wood|y",
           "label | a | b\n1 | x | y\n0 | z | y",
           "| label | a |\n| 1 | x |",
           "1\t0\t1\t5\n1\t1\t1\t6",
           "1 0 5 7\n0 3 2 9\n1 4 4 4",
           "1\n0",
           R"({"label": 1, "a": "x|y z"})",
       }) {
    EXPECT_EQ(RecogniseSlots(Split(text, '\n')), "") << text;
  }
}

}  // namespace
}  // namespace hedgerow::testing
