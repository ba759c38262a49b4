#include "service/schedules/contract_folder.h"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <set>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "service/store/schedule_table.h"

namespace dbsync::service::schedules {
namespace {

using records::Schedulable;
using store::Connection;

namespace fs = std::filesystem;
using std::chrono::milliseconds;

bool IsContractName(const fs::path& path) {
  const std::string extension = text::Lower(path.extension().native());
  return extension == ".yaml" || extension == ".yml" || extension == ".json";
}

}  // namespace

ContractFolder::ContractFolder(fs::path folder, const ContractReader& reader, store::Store& store,
                               store::ScheduleRepository& repository)
    : folder_(std::move(folder)), reader_(reader), store_(store), repository_(repository) {
  if (folder_.empty()) return;
  store_.database().Use([&](Connection& connection) {
    for (const Schedulable& schedule : store::schedule_table::List(connection)) {
      if (repository_.IsOwnFile(schedule)) installed_[schedule.id] = {schedule.file};
    }
  });
  for (const auto& [path, stamp] : List()) files_[path].seen = stamp;
  is_installed_ = false;
  Scan();
}

milliseconds ContractFolder::Scan() {
  constexpr milliseconds kShortestDelay(300);
  constexpr milliseconds kDelayPerFile(2);  // Some hundred times what a stat() takes.
  if (folder_.empty()) return std::chrono::hours(1);
  const std::map<std::string, Stamp> listed = List();
  for (const auto& entry : listed) files_.try_emplace(entry.first);
  bool is_settling = false;
  for (auto& [path, file] : files_) {
    const auto found = listed.find(path);
    const Stamp stamp = found == listed.end() ? std::nullopt : found->second;
    if (std::exchange(file.seen, stamp) != stamp) {
      is_settling = true;
    } else if (std::exchange(file.read, stamp) != stamp) {
      if (stamp) Read(path, file);
      is_installed_ = false;
    }
  }
  std::erase_if(files_, [](const auto& entry) { return !entry.second.seen && !entry.second.read; });
  if (!is_installed_) Install();
  return kShortestDelay + (is_settling ? 0 : std::ssize(files_)) * kDelayPerFile;
}

std::shared_ptr<const Contract> ContractFolder::Find(const Schedulable& schedule) const {
  if (const std::lock_guard lock(mutex_); current_.contains(schedule.id) && current_.at(schedule.id).contract) {
    return current_.at(schedule.id).contract;
  }
  // Another node has seen the file first, or it is broken and reading it tells how.
  auto contract = std::make_shared<const Contract>(reader_.FromFile(schedule.file));
  if (contract->id != schedule.id) throw Error(ErrorKind::kContract, schedule.file + " now has another id");
  return contract;
}

std::map<std::string, std::string> ContractFolder::Problems() const {
  const std::lock_guard lock(mutex_);
  return problems_;
}

std::map<std::string, ContractFolder::Stamp> ContractFolder::List() const {
  std::map<std::string, Stamp> stamps;
  constexpr auto kOptions = fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(folder_, kOptions), end; entry != end; ++entry) {
    const fs::path& path = entry->path();
    struct stat status {};
    if (path.filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (IsContractName(path) && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      stamps[path] = {{status.st_ino, status.st_size, status.st_ctim.tv_sec * std::nano::den + status.st_ctim.tv_nsec}};
    }
  }
  return stamps;
}

void ContractFolder::Read(const std::string& path, File& file) const {
  try {
    file.contract = std::make_shared<const Contract>(reader_.FromFile(path));
    file.problem = file.contract->schedule ? "" : path + ": it has no schedule, so it never runs";
    for (const std::string& notice : file.contract->notices) spdlog::warn("{}", notice);
  } catch (const Error& error) {
    file.problem = error.what();
  }
}

ContractFolder::Definitions ContractFolder::Define(std::map<std::string, std::string>& problems) const {
  Definitions wanted;
  // Where two files have one id, the one that had it first keeps it.
  for (const auto& [id, definition] : installed_) {
    const auto file = files_.find(definition.file);
    if (file == files_.end()) continue;
    const std::shared_ptr<const Contract>& contract = file->second.contract;
    if (!contract || (contract->id == id && contract->schedule)) wanted[id] = {definition.file, contract};
  }
  std::set<std::string> duplicates;
  for (const auto& [path, file] : files_) {
    if (!file.problem.empty()) problems[path] = file.problem;
    if (!file.contract || !file.contract->schedule) continue;
    const std::string& owner =
        wanted.try_emplace(file.contract->id, Definition{path, file.contract}).first->second.file;
    if (owner == path) continue;
    problems[path] = fmt::format("{}: {} already has the id '{}'", path, owner, file.contract->id);
    duplicates.insert(path);
  }
  // The other is a broken file like any: its last good version goes on, with its pause and its repeats.
  for (const auto& [id, definition] : installed_) {
    if (duplicates.contains(definition.file)) wanted.try_emplace(id, definition);
  }
  return wanted;
}

std::set<std::string> ContractFolder::RemoveUnwanted(Connection& connection, const Definitions& wanted) {
  std::set<std::string> paused;
  for (const auto& [id, definition] : installed_) {
    const auto next = wanted.find(id);
    if (next != wanted.end() && next->second.file == definition.file) continue;
    const std::optional<Schedulable> schedule = store::schedule_table::Lock(connection, id);
    if (!schedule || !repository_.IsOwnFile(*schedule)) continue;
    if (schedule->spec.active && !schedule->active) paused.insert(definition.file);
    if (next == wanted.end()) repository_.Remove(connection, *schedule);
  }
  return paused;
}

void ContractFolder::Install() {
  std::map<std::string, std::string> problems;
  Definitions wanted = Define(problems);
  store_.Record([&](Connection& connection) {
    const std::set<std::string> paused = RemoveUnwanted(connection, wanted);
    for (const auto& [id, definition] : wanted) {
      const auto before = installed_.find(id);
      if (before != installed_.end() && before->second == definition) continue;
      repository_.PutFile(connection, *definition.contract, definition.file);
      if (paused.contains(definition.file))
        repository_.SetActive(connection, *store::schedule_table::Lock(connection, id), false);
    }
    // Before the commit, so that a run that is due at once finds its new contract.
    const std::lock_guard lock(mutex_);
    current_ = wanted;
  });
  for (const auto& [path, problem] : problems) {
    if (!problems_.contains(path) || problems_.at(path) != problem) spdlog::error("{}", problem);
  }
  spdlog::info("{}: {} scheduled, {} with problems", folder_.string(), wanted.size(), problems.size());
  installed_ = std::move(wanted);
  is_installed_ = true;
  const std::lock_guard lock(mutex_);
  problems_ = std::move(problems);
}

}  // namespace dbsync::service::schedules
