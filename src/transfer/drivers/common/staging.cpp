#include "transfer/drivers/common/staging.h"

#include <fmt/format.h>

#include <array>
#include <unordered_map>

#include "core/digest.h"
#include "core/strings.h"
#include "transfer/model/spool.h"

namespace dbsync::drivers {
namespace {

constexpr auto kEscapes = [] {
  std::array<char, 256> escapes{};
  escapes['\\'] = '\\';
  escapes['\''] = '\'';
  escapes['\t'] = 't';
  escapes['\n'] = 'n';
  escapes['\r'] = 'r';
  escapes['\0'] = '0';
  return escapes;
}();

std::string StagedName(std::size_t index) { return fmt::format("dbsync_{}", index + 1); }

}  // namespace

std::vector<Column> StagedColumns(const Change& change) {
  const Scope& scope = *change.scope;
  std::vector<Column> columns =
      change.action == Change::Action::kDelete && scope.key_size > 0 ? scope.Key() : scope.columns;
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i].name = StagedName(i);
  return columns;
}

bool IsSweeping(const Change& change) {
  constexpr std::uint64_t kRowsPerLookup = 16;
  return change.count * kRowsPerLookup >= static_cast<std::uint64_t>(change.table_rows);
}

std::string WithRealNames(std::string message, const Scope& scope) {
  for (std::size_t i = scope.columns.size(); i-- > 0;) {
    if (HasSubstring(message, StagedName(i))) return text::ReplaceAll(message, StagedName(i), scope.columns[i].name);
  }
  return message;
}

std::string SameKey(const Dialect& dialect, const Scope& scope) {
  std::vector<std::string> tests;
  for (std::size_t i = 0; i < scope.key_size; ++i) {
    tests.push_back(fmt::format("{}.{} = {}.{}", dialect.Quote(scope.alias), dialect.Quote(scope.columns[i].name),
                                kStage, StagedName(i)));
  }
  return AllOf({Join(tests, " and "), scope.KeyFilter()});
}

void AppendEscaped(std::string_view bytes, Buffer& out) {
  char* at = out.Room(2 * bytes.size());
  for (const char byte : bytes) {
    const char escape = kEscapes[static_cast<unsigned char>(byte)];
    if (escape != 0) [[unlikely]] {
      *at++ = '\\';
      *at++ = escape;
    } else {
      *at++ = byte;
    }
  }
  out.Keep(at);
}

std::uint64_t DeleteByAddress(const Change& change, std::size_t address_size,
                              const std::function<std::unique_ptr<RowReader>()>& scan,
                              const std::function<std::uint64_t(RowReader&)>& remove) {
  constexpr std::size_t kRowsPerScan = 200'000;
  std::unordered_map<std::string, std::uint64_t> wanted;
  std::uint64_t deleted = 0;
  const auto delete_wanted = [&] {
    SpillSpace space(std::size_t{4} << 20U);
    Spool found(space);
    ForEachRow(*scan(), [&](Row row) {
      const Row address = row.Prefix(address_size);
      const auto copies = wanted.find(Signature(row.bytes().substr(address.bytes().size())));
      if (copies == wanted.end()) return;
      found.Add(address);
      if (--copies->second == 0) wanted.erase(copies);
    });
    deleted += remove(*found.Read());
    wanted.clear();
  };
  ForEachRow(*change.open(), [&](Row row) {
    ++wanted[Signature(row.bytes())];
    if (wanted.size() == kRowsPerScan) delete_wanted();
  });
  if (!wanted.empty()) delete_wanted();
  return deleted;
}

}  // namespace dbsync::drivers
