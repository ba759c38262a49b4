#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/job.h"
#include "service/records/run_record.h"

// A Job can have many thousands of Items and many pollers, so its JSON is written as text, with no tree in between.
namespace dbsync::service::records {

/// `{"Jobs": [...]}`, as `--json` prints it.
std::string JobsJson(std::span<const JobState> jobs);

/// A Job as the API and the hooks give it: with its ticket, and the fields that viant/dbsync's clients read.
std::string RunJson(const RunRecord& run);
void AppendRunJson(std::string& json, const RunRecord& run, bool with_items);

std::string ItemsJson(std::span<const Transferable> items);

/// A JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string QuotedJson(std::string_view text);

}  // namespace dbsync::service::records
