#include "executor/profile/chrome_trace.h"

#include "framework/io/json.h"

namespace hedgerow {
namespace {

// The format's unit. The fraction keeps every nanosecond, so that events nest as they did.
double TraceMicroseconds(cpu::Recorder::Time time) {
  return static_cast<double>(time.count()) / 1000;
}

// The members that all events of a row share.
JsonObject TraceEventOf(const Profile::Row& row) {
  JsonObject event;
  event.Add("ph", "X").Add("pid", 1);
  event.Add("name", row.stage == Stage::kPass ? NameOf(row.pass) : row.name);
  if (!row.type.empty()) event.Add("args", JsonObject().Add("type", row.type));
  return event;
}

// The event that names the process or a thread.
JsonObject TraceName(std::string_view kind, std::string_view name) {
  JsonObject event;
  event.Add("ph", "M").Add("pid", 1).Add("name", kind).Add("args", JsonObject().Add("name", name));
  return event;
}

}  // namespace

void WriteChromeTrace(const Profile& profile, WritableFile& file) {
  constexpr size_t kBytesInWrite = size_t{1} << 20;
  const cpu::Recorder& recorder = profile.recorder();
  std::vector<JsonObject> rows;
  rows.reserve(profile.rows().size());
  for (const Profile::Row& row : profile.rows()) rows.push_back(TraceEventOf(row));

  // A trace can be large, so its array of events is written in pieces.
  std::string text = "{\"traceEvents\": [\n" + TraceName("process_name", "hedgerow").Text();
  int64_t written = 0;
  const auto write = [&] {
    file.WriteAt(written, text);
    written += std::ssize(text);
    text.clear();
  };
  for (size_t track = 0; track < recorder.tracks(); ++track) {
    const std::string thread = track == 0 ? "main" : StrCat("thread ", track + 1);
    text += ",\n" + TraceName("thread_name", thread).Add("tid", track + 1).Text();
    for (const cpu::Recorder::Event& event : recorder.EventsOf(track)) {
      const char* category = profile.rows()[event.row].type.empty() ? "stage" : "operator";
      text += ",\n" + JsonObject(rows[event.row])
                          .Add("tid", track + 1)
                          .Add("ts", TraceMicroseconds(event.begin - recorder.start()))
                          .Add("dur", TraceMicroseconds(event.end - event.begin))
                          .Add("cat", event.is_task ? "task" : category)
                          .Text();
      if (text.size() >= kBytesInWrite) write();
    }
  }
  const JsonObject other = JsonObject().Add("dropped_events", recorder.dropped_events());
  text += StrCat("\n], \"otherData\": ", other.Text(), "}\n");
  write();
}

}  // namespace hedgerow
