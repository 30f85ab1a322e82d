#include "executor/profile/chrome_trace.h"

#include "data/feed.h"
#include "framework/base/text.h"

namespace hedgerow {
namespace {

// The format's unit. All three decimals are kept, so that events nest as they did.
std::string TraceMicroseconds(cpu::Recorder::Time time) {
  return StrCat(time.count() / 1000, ".", std::to_string(1000 + time.count() % 1000).substr(1));
}

// The members that all events of a row share.
std::string TraceMembers(const Profile::Row& row) {
  const bool is_pass = row.stage == Stage::kPass;
  std::string json = R"("name":)";
  AppendJsonString(json, is_pass ? NameOf(row.pass) : row.name);
  if (row.type.empty()) return json;
  json += R"(,"args":{"type":)";
  AppendJsonString(json, row.type);
  return json + "}";
}

std::string TraceThreadName(size_t track) {
  return StrCat(R"({"ph":"M","pid":1,"tid":)", track + 1,
                R"(,"name":"thread_name","args":{"name":")",
                track == 0 ? "main" : StrCat("thread ", track + 1), R"("}})");
}

}  // namespace

void WriteChromeTrace(const Profile& profile, WritableFile& file) {
  constexpr size_t kBytesInWrite = size_t{1} << 20;
  const cpu::Recorder& recorder = profile.recorder();
  std::vector<std::string> members;
  members.reserve(profile.rows().size());
  for (const Profile::Row& row : profile.rows()) members.push_back(TraceMembers(row));

  std::string text = R"({"traceEvents":[)"
                     "\n"
                     R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"hedgerow"}})";
  int64_t written = 0;
  const auto write = [&] {
    file.WriteAt(written, text);
    written += std::ssize(text);
    text.clear();
  };
  for (size_t track = 0; track < recorder.tracks(); ++track) {
    text += StrCat(",\n", TraceThreadName(track));
    for (const cpu::Recorder::Event& event : recorder.EventsOf(track)) {
      const char* category = profile.rows()[event.row].type.empty() ? "stage" : "operator";
      text += StrCat(",\n", R"({"ph":"X","pid":1,"tid":)", track + 1, R"(,"ts":)",
                     TraceMicroseconds(event.begin - recorder.start()), R"(,"dur":)",
                     TraceMicroseconds(event.end - event.begin), R"(,"cat":")",
                     event.is_task ? "task" : category, R"(",)", members[event.row], "}");
      if (text.size() >= kBytesInWrite) write();
    }
  }
  text += StrCat("\n", R"(],"otherData":{"dropped_events":)", recorder.dropped_events(), "}}\n");
  write();
}

}  // namespace hedgerow
