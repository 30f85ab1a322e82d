#include "tools/python/observer.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <chrono>
#include <condition_variable>
#include <future>
#include <thread>

namespace hedgerow::python {
namespace {

// Hands work from the job's threads to the thread that has called from Python.
class Mailbox {
 public:
  // Returns once the work is done.
  void Send(const std::function<void()>& work) {
    const std::lock_guard one_at_a_time(sending_);
    std::unique_lock lock(mutex_);
    work_ = &work;
    changed_.notify_all();
    changed_.wait(lock, [&] { return work_ == nullptr; });
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

  // Waits a short while without the GIL, and gives any work to `take`. Returns false once closed.
  bool Receive(FunctionRef<void(const std::function<void()>&)> take) {
    constexpr std::chrono::milliseconds kLongestWait(50);
    const std::function<void()>* work = nullptr;
    {
      const nb::gil_scoped_release release;
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, kLongestWait, [&] { return is_closed_ || work_ != nullptr; });
      if (is_closed_) return false;
      work = work_;
    }
    if (work == nullptr) return true;
    take(*work);
    const std::lock_guard lock(mutex_);
    work_ = nullptr;
    changed_.notify_all();
    return true;
  }

 private:
  std::mutex sending_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* work_ = nullptr;
  bool is_closed_ = false;
};

}  // namespace

nb::object Decode(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

nb::tuple ToPython(const api::Report& report) {
  return nb::make_tuple(Decode(report.text), Decode(report.json));
}

nb::object ToPython(const std::optional<api::Evaluation>& evaluation) {
  if (!evaluation) return nb::none();
  return nb::module_::import_("hedgerow._results")
      .attr("Evaluation")(evaluation->examples, evaluation->metrics, evaluation->by_label,
                          evaluation->unseen);
}

nb::dict ToPython(const api::Progress& progress) {
  nb::dict fields;
  fields["epoch"] = progress.epoch;
  fields["epochs"] = progress.epochs;
  fields["step"] = progress.step;
  fields["examples"] = progress.examples;
  fields["seconds"] = progress.seconds;
  fields["fraction"] = progress.fraction;
  fields["loss"] = progress.loss;
  fields["progressive"] = ToPython(progress.progressive);
  fields["ends_epoch"] = progress.ends_epoch;
  fields["evaluation"] = ToPython(progress.evaluation);
  fields["text"] = progress.text;
  return fields;
}

nb::dict ToPython(const api::TrainResult& result) {
  nb::dict fields;
  fields["examples"] = result.examples;
  fields["seconds"] = result.seconds;
  fields["keys"] = result.keys;
  fields["loss"] = result.loss;
  fields["seed"] = result.seed;
  fields["epochs"] = result.epochs;
  fields["best_epoch"] = result.best_epoch;
  fields["progressive"] = ToPython(result.progressive);
  fields["evaluation"] = ToPython(result.evaluation);
  return fields;
}

// Python runs its signal handlers only when a thread with the GIL asks it to, so another thread
// does the job.
void RunObserved(api::RunOptions& run, nb::handle observer, FunctionRef<void()> job) {
  Mailbox mailbox;
  std::atomic<bool> cancel = false;
  const auto text_to = [&](const char* method) {
    return [&, method](const std::string& text) {
      mailbox.Send([&] { observer.attr(method)(Decode(text)); });
    };
  };
  run.cancel = &cancel;
  run.on_note = text_to("note");
  if (nb::cast<bool>(observer.attr("wants_status"))) run.on_status = text_to("status");
  if (nb::cast<bool>(observer.attr("wants_progress"))) {
    run.on_progress = [&](const api::Progress& progress) {
      if (!cancel) mailbox.Send([&] { observer.attr("progress")(ToPython(progress)); });
    };
  }
  run.evaluates_epochs = !observer.attr("callback").is_none();

  std::exception_ptr raised;
  const auto attempt = [&](const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      if (!cancel.exchange(true)) raised = std::current_exception();
    }
  };
  std::packaged_task<void()> task(job);
  const std::jthread worker([&] {
    task();
    mailbox.Close();
  });
  while (mailbox.Receive(attempt)) {
    attempt([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
  }
  if (raised) std::rethrow_exception(raised);
  task.get_future().get();
}

void RunBriefly(api::RunOptions& run, nb::handle observer, FunctionRef<void()> job) {
  std::vector<std::string> notes;
  std::vector<std::string> lines;
  run.on_note = [&](const std::string& text) { notes.push_back(text); };
  if (nb::cast<bool>(observer.attr("wants_status")))
    run.on_status = [&](const std::string& line) { lines.push_back(line); };
  {
    const nb::gil_scoped_release release;
    job();
  }
  for (const std::string& line : lines) observer.attr("status")(Decode(line));
  for (const std::string& note : notes) observer.attr("note")(Decode(note));
}

}  // namespace hedgerow::python
