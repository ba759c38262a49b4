#include "cli/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "cli/console.h"
#include "core/alarm.h"
#include "core/duration.h"

namespace dbsync::cli {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr const char* kWipeLine = "\r\x1b[K";

/// 0 if standard error is no terminal that can redraw a line.
std::size_t TerminalWidth() {
  constexpr std::size_t kUsualWidth = 80;
  const char* term = std::getenv("TERM");
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (term != nullptr && std::string_view(term) == "dumb")) return 0;
  return size.ws_col == 0 ? kUsualWidth : size.ws_col;
}

void Follow(const service::jobs::Registry& registry, const std::string& id, const std::stop_token& stop) {
  const auto start = std::chrono::steady_clock::now();
  const bool is_terminal = TerminalWidth() != 0;
  for (milliseconds delay = is_terminal ? milliseconds(100) : seconds(1);;
       delay = is_terminal ? delay : std::min<milliseconds>(2 * delay, seconds(30))) {
    SleepFor(delay, stop);
    if (stop.stop_requested()) break;
    const std::shared_ptr<service::jobs::Run> run = registry.Find(id);
    if (!run) continue;
    const auto elapsed = std::chrono::duration_cast<milliseconds>(std::chrono::steady_clock::now() - start);
    const std::string line = ProgressLine(run->job().Summary(), elapsed, TerminalWidth());
    std::fputs((is_terminal ? kWipeLine + line : line + "\n").c_str(), stderr);
  }
  if (is_terminal) std::fputs(kWipeLine, stderr);
}

}  // namespace

std::string ProgressLine(const JobState& job, milliseconds elapsed, std::size_t width) {
  constexpr std::size_t kBarWidth = 20;
  const double share = job.progress.pct / 100;
  const std::int64_t rows = job.progress.counts.source;
  std::string line = fmt::format("{:.24}  ", Printable(job.id));
  if (width != 0) {
    line += fmt::format("[{:<{}}] ", std::string(static_cast<std::size_t>(share * kBarWidth), '#'), kBarWidth);
  }
  line += fmt::format("{:3}%", static_cast<int>(job.progress.pct));
  if (width == 0) line += fmt::format("  {} rows", Grouped(rows));
  line += fmt::format("  {} rows/s", Grouped(rows * 1000 / std::max<std::int64_t>(elapsed.count(), 1)));
  if (share >= 0.01 && share < 1) {  // Any earlier, the estimate is noise.
    line += fmt::format("  {} left", FormatDuration(std::chrono::ceil<seconds>(elapsed * (1 / share - 1))));
  }
  return width == 0 ? line : fmt::format("{:.{}}", line, width - 1);
}

ProgressDisplay::ProgressDisplay(const service::jobs::Registry& registry, std::string id)
    : thread_([&registry, id = std::move(id)](const std::stop_token& stop) { Follow(registry, id, stop); }) {}

}  // namespace dbsync::cli
