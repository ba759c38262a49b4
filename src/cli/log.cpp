#include "cli/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

namespace dbsync::cli {

void OpenLog() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("dbsync"));
  // On a terminal, a line first wipes the progress bar that may be there.
  spdlog::set_pattern(isatty(STDERR_FILENO) != 0 ? "\r\x1b[K%l: %v" : "%l: %v");
}

void SetVerbose(bool verbose) { spdlog::set_level(verbose ? spdlog::level::debug : spdlog::level::info); }

}  // namespace dbsync::cli
