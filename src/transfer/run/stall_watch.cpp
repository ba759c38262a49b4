#include "transfer/run/stall_watch.h"

#include "core/alarm.h"

namespace dbsync::run {
namespace {

constexpr std::chrono::seconds kPatience(2);

/// Asks as one more reader would, which needs no privilege on any engine.
bool AreReadersQueued(const plan::Side& source, const std::stop_token& stop) {
  const auto give_up = std::make_unique<std::stop_source>();  // On the stack, GCC 12 takes it for uninitialised.
  const std::stop_callback on_stop(stop, [&] { give_up->request_stop(); });
  try {
    const auto session = source.pool->database().Connect(give_up->get_token());

    const Alarm timer(kPatience, [&] { give_up->request_stop(); });
    if (session->BeginSnapshot(source.tables, source.queries)->BlocksWriter()) return true;
  } catch (const Error&) {  // A server that refuses one more session has told nothing.
  }
  return give_up->stop_requested() && !stop.stop_requested();
}

}  // namespace

void WatchForStall(const plan::Side& source, Job& job, TaskGroup& tasks, const std::function<void()>& load) {
  const auto loaded = std::make_unique<std::stop_source>();
  const std::stop_callback on_stop(tasks.stop(), [&] { loaded->request_stop(); });
  const auto rows = [&] { return job.Summary().progress.counts.inserted; };
  tasks.Both(
      [&] {
        load();
        loaded->request_stop();
      },
      [&] {
        for (auto before = rows(); SleepFor(kPatience, loaded->get_token()); before = rows()) {
          if (rows() != before || !AreReadersQueued(source, loaded->get_token()) || rows() != before) continue;
          throw Error(ErrorKind::kTransient, "the load stalled, and the source's other users were waiting for it",
                      "Nothing was changed. Run again when the destination is free.");
        }
      });
}

}  // namespace dbsync::run
