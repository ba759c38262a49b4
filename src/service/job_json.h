#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/job.h"
#include "service/run_record.h"

// A Job can have many thousands of Items and many pollers, so its JSON is written as text, with no tree in between.
namespace dbsync {

/// `{"Jobs": [...]}`, as `--json` prints it.
std::string JobsJson(std::span<const JobState> jobs);

/// A Job as the API and the hooks give it: with its ticket, and the fields that viant/dbsync's clients read.
std::string RunJson(const RunRecord& run, bool with_items = true);

std::string ItemsJson(std::span<const Transferable> items);

/// A JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string QuotedJson(std::string_view text);

/// A JSON string, or `null`.
std::string TimeJson(std::optional<Time> time);

}  // namespace dbsync
