#include "transfer/ports/redactor.h"

#include "core/strings.h"

namespace dbsync::inline ports {
namespace {

constexpr std::string_view kUsualWords =
    "a access add administrator already an and are at be by byte can cannot canceling change character check child "
    "closed collation column command concurrent connection constraint contains could data database date datetime "
    "deadlock decimal default delete denied detected division does doesn domain double due duplicate encoding entry "
    "enum error exceeded exclusion exist exists failed failing fails field for foreign found from function gone grant "
    "has have in incorrect index input insert integer into invalid is json key line lock long lost malformed must new "
    "no not null numeric of on only or out overflow parent permission policy precision present query range read "
    "referenced references relation restarting row rows schema security select sequence serialize server statement "
    "still string such syntax table terminating the time timeout timestamp to too transaction trigger truncated try "
    "type unexpectedly unique update user value varying violates wait was when with zero";

bool IsInWord(char letter) { return static_cast<unsigned char>(letter) > 0x7F || text::IsWord({&letter, 1}); }

/// Removes and returns the word, or the run of other characters, that starts `text`.
std::string_view TakeRun(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [&](char letter) { return IsInWord(letter) != IsInWord(text.front()); });
  const std::string_view run(text.begin(), end);
  text.remove_prefix(run.size());
  return run;
}

}  // namespace

Redactor::Redactor() { Allow(kUsualWords); }

void Redactor::Allow(std::string_view text) {
  while (!text.empty()) {
    if (const std::string_view run = TakeRun(text); IsInWord(run.front())) words_.insert(Lower(run));
  }
}

void Redactor::Allow(const Table& table) {
  Allow(table.name.schema + " " + table.name.name);
  for (const Column& column : table.columns) Allow(column.name);
  for (const Index& index : table.indexes) Allow(index.name);
  for (const Extra& extra : table.extras)
    Allow(std::string_view(extra.description).substr(0, extra.description.find('(')));
  for (const auto* keys : {&table.foreign_keys, &table.referrers}) {
    for (const ForeignKey& key : *keys) Allow(key.name + " " + key.child.name + " " + key.parent.name);
  }
}

std::string Redactor::Redact(std::string_view text) const {
  std::string shown;
  std::string_view signs;  // They wait, since those between two hidden words are hidden too.
  bool is_hiding = false;
  while (!text.empty()) {
    const std::string_view run = TakeRun(text);
    if (!IsInWord(run.front())) {
      signs = run;
      continue;
    }
    const bool passes = words_.contains(Lower(run));
    if (passes || !is_hiding) shown.append(signs).append(passes ? run : "...");
    is_hiding = !passes;
    signs = {};
  }
  return shown.append(signs);
}

Error Redactor::Redact(const Error& error) const {
  const std::string cause = Redact(error.cause());
  const bool is_whole = cause == error.cause() && Redact(error.advice()) == error.advice();
  const char* why = "Words that may be values are left out, since the contract has masks. The server's log has them.";
  return Error(error.kind(), cause, is_whole ? error.advice() : why).AtRow(error.row());
}

}  // namespace dbsync::inline ports
