#pragma once

namespace dbsync::cli {

/// Sends the log to standard error. Call it once, before any other thread starts.
void OpenLog();

/// Lets debug lines through, or stops them.
void SetVerbose(bool verbose);

}  // namespace dbsync::cli
