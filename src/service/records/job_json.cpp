#include "service/records/job_json.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <vector>

namespace dbsync::service::records {
namespace {

void AppendCounts(fmt::memory_buffer& out, const Counts& counts) {
  fmt::format_to(
      fmt::appender(out),
      FMT_COMPILE(R"("SourceCount":{},"DestCount":{},"Transferred":{},"Inserted":{},"Updated":{},"Deleted":{})"),
      counts.source, counts.dest, counts.Transferred(), counts.inserted, counts.updated, counts.deleted);
}

std::string CountFields(const Counts& counts) {
  fmt::memory_buffer out;
  AppendCounts(out, counts);
  return fmt::to_string(out);
}

std::string TimeJson(std::optional<Time> time) { return time ? '"' + FormatTime(*time) + '"' : "null"; }

// Every field but Items, without the braces.
std::string JobFields(const JobState& job) {
  std::vector<std::string> notices;
  notices.reserve(job.notices.size());
  for (const std::string& notice : job.notices) notices.push_back(QuotedJson(notice));
  return fmt::format(R"("ID":{},"RunID":"{}","Status":"{}","Error":{},"Chunked":{},"StartTime":{},"EndTime":{},)"
                     R"("Progress":{{"Pct":{},{}}},"Notices":[{}])",
                     QuotedJson(job.id), job.run_id, ToString(job.status), QuotedJson(job.error), job.chunked,
                     TimeJson(job.start_time), TimeJson(job.end_time), std::round(job.progress.pct * 100) / 100,
                     CountFields(job.progress.counts), fmt::join(notices, ","));
}

}  // namespace

std::string JobsJson(std::span<const JobState> jobs) {
  std::vector<std::string> objects;
  for (const JobState& job : jobs) {
    objects.push_back(fmt::format(R"({{{},"Items":{}}})", JobFields(job), ItemsJson(job.items)));
  }
  return fmt::format(R"({{"Jobs":[{}]}})", fmt::join(objects, ","));
}

std::string RunJson(const RunRecord& run) {
  std::string json;
  AppendRunJson(json, run, true);
  return json;
}

void AppendRunJson(std::string& json, const RunRecord& run, bool with_items) {
  constexpr std::array<std::string_view, 3> kTriggers = {"command", "request", "schedule"};
  const RunTicket& ticket = run.ticket;
  const JobState& job = run.job;
  json += fmt::format(
      R"({{{},"Trigger":"{}","DueTime":{},"Node":{},"Shard":{},"JobID":{},"TimeTakenInMs":{},{})", JobFields(job),
      kTriggers.at(static_cast<std::size_t>(ticket.trigger)), TimeJson(ticket.due), QuotedJson(ticket.node),
      ticket.shard.count > 1 ? fmt::format(R"("{}/{}")", ticket.shard.index, ticket.shard.count) : "null",
      QuotedJson(job.id),
      job.end_time ? fmt::to_string(ToUnixMillis(*job.end_time) - ToUnixMillis(job.start_time)) : "null",
      CountFields(job.progress.counts));
  if (with_items) {
    constexpr std::string_view kKey = R"(,"Items":)";
    constexpr std::size_t kClosings = 8;  // Room for what follows saves a second copy of a large job.
    json.reserve(json.size() + kKey.size() + run.items.size() + kClosings);
    json.append(kKey).append(run.items);
  }
  json += '}';
}

std::string ItemsJson(std::span<const Transferable> items) {
  fmt::memory_buffer out;
  out.push_back('[');
  std::string table;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Transferable& item = items[i];
    if (i > 0) out.push_back(',');
    if (i == 0 || item.table != items[i - 1].table) table = QuotedJson(item.table);
    fmt::format_to(fmt::appender(out), FMT_COMPILE(R"({{"Table":{},"Status":"{}",)"), table, ToString(item.status));
    if (!item.partition.empty()) fmt::format_to(fmt::appender(out), R"("Partition":{},)", QuotedJson(item.partition));
    AppendCounts(out, item.counts);
    out.push_back('}');
  }
  out.push_back(']');
  return fmt::to_string(out);
}

std::string QuotedJson(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace dbsync::service::records
