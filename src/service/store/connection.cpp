#include "service/store/connection.h"

#include <fmt/format.h>

#include <charconv>

namespace dbsync::service::store {

std::optional<std::int64_t> SqlRow::MaybeNumber() {
  const std::string text = Text();
  std::int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return number;
}

std::optional<Time> SqlRow::MaybeTime() {
  const std::optional<std::int64_t> millis = MaybeNumber();
  return millis ? std::optional(FromUnixMillis(*millis)) : std::nullopt;
}

SqlRows Connection::Query(std::string_view sql, const SqlArguments& arguments) {
  SqlRows rows = RunQuery(Translate(sql), arguments);
  ++successes_;
  return rows;
}

void Connection::Execute(std::string_view script) {
  RunScript(Translate(script));
  ++successes_;
}

std::string Connection::Translate(std::string_view sql) const {
  const StoreDialect& words = dialect();
  return fmt::format(fmt::runtime(sql), fmt::arg("now", words.now), fmt::arg("serial", words.serial),
                     fmt::arg("blob", words.blob), fmt::arg("locked", words.locked),
                     fmt::arg("skip_locked", words.skip_locked));
}

}  // namespace dbsync::service::store
