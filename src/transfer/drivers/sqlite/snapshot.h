#pragma once

#include "transfer/drivers/sqlite/catalog.h"
#include "transfer/ports/session.h"

namespace dbsync::drivers::sqlite {

/// A read transaction on a file, for the native driver and ODBC. A file has only ever one writer, whose rows come
/// after all that are committed.
class FileSnapshot final : public Snapshot, OpenWriters {
 public:
  /// A connection that `holds_file` is in its transaction already, and stays there.
  FileSnapshot(TextQuery query, bool holds_file) : query_(std::move(query)), holds_file_(holds_file) {
    if (holds_file) return;
    query_("begin");
    query_("select 1 from sqlite_master limit 1");
  }

  bool Covers(const std::string& /*query*/) override { return true; }
  void Check() override {}
  bool BlocksWriter() override { return HasJournal(query_); }
  OpenWriters* open_writers() override { return this; }
  std::vector<std::unique_ptr<Snapshot>> ShareWith(const std::vector<Session*>& /*others*/) override { return {}; }

  void End() override {
    if (!holds_file_) query_("rollback");
  }

 private:
  bool AreAllVisible() override { return true; }
  std::string Encode() override { return {}; }
  bool HaveEnded(const std::string& /*writers*/, const Scope& /*scope*/, const Column& /*cursor*/,
                 const std::string& /*window*/) override {
    return true;
  }

  TextQuery query_;
  bool holds_file_;
};

}  // namespace dbsync::drivers::sqlite
