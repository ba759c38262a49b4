// Gives any bytes to all that decodes what a server or the store sends. The first two bytes choose the types.

#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/text.h"
#include "transfer/capture/stored_state.h"
#include "transfer/drivers/mysql/types.h"
#include "transfer/drivers/postgres/connection.h"
#include "transfer/drivers/postgres/types.h"
#include "transfer/model/lossless_cast.h"
#include "transfer/model/text.h"

namespace dbsync::drivers::postgres {
namespace {

struct Wire {
  Codec codec;
  Type type;
};

std::vector<Wire> AllWires() {
  std::vector<Wire> wires;
  for (const TypeOid oid :
       {kBoolOid, kByteaOid, kInt8Oid, kInt2Oid, kInt4Oid, kTextOid, kJsonOid, kFloat4Oid, kFloat8Oid, kDateOid,
        kTimeOid, kTimestampOid, kTimestamptzOid, kNumericOid, kUuidOid, kJsonbOid})
    wires.push_back({BinaryCodec(), TypeOf(oid, -1, "")});
  wires.push_back({BinaryCodec(), TypeOf(kBpcharOid, 9, "char(5)")});
  wires.push_back({BinaryCodec(), TypeOf(kNumericOid, 0x60006, "numeric(6,2)")});
  for (const char* name : {"tinyint", "bigint unsigned", "decimal(12,4)", "float", "double", "date", "time(3)",
                           "datetime(6)", "timestamp", "varchar(5)", "uuid", "json"})
    wires.push_back({mysql::TextCodec(), mysql::TypeOf(name, "utf8mb4", mysql::Flavour::kMysql)});
  return wires;
}

void Require(bool condition) {
  if (!condition) std::abort();
}

bool Convert(std::string_view cell, const Wire& from, const Wire& to, Buffer& out) {
  Buffer scratch;
  LosslessCast caster;
  Value value = from.codec.decode(cell, from.type, scratch);
  // A server is trusted to send digits for a decimal, and UTF-8 where it checks that itself.
  const bool is_trusted = value.kind == Kind::kDecimal || (value.kind == Kind::kText && !value.unchecked);
  if (is_trusted && !text::IsUtf8(value.bytes)) return false;
  Require(text::IsUtf8(FormatValue(value)));
  return caster.Fit(value, to.type) && to.codec.encode(value, to.type, out);
}

/// A cell that a codec has made must stay as it is when it is converted to its own type.
void TryAsCell(std::string_view cell, const Wire& from, const Wire& to) {
  Buffer first;
  Buffer second;
  if (Convert(cell, from, to, first)) Require(Convert(first.view(), to, to, second) && first.view() == second.view());
}

void TryAsCopyMessage(std::string_view message, bool first, std::size_t columns) {
  auto row = ParseCopyMessage(message, first, columns);
  if (!row) return;
  for (std::size_t i = 0; i < columns; ++i) row->Take();
  Require(row->bytes().empty());
}

template <typename Try>
void MayRefuse(const Try& attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    Require(error.kind() == ErrorKind::kData);
  }
}

void TryAll(const std::uint8_t* data, std::size_t size) {
  static const std::vector<Wire> wires = AllWires();
  if (size < 2) return;
  const std::string_view bytes(reinterpret_cast<const char*>(data) + 2, size - 2);
  MayRefuse([&] { TryAsCell(bytes, wires[data[0] % wires.size()], wires[data[1] % wires.size()]); });
  MayRefuse([&] { TryAsCopyMessage(bytes, data[0] % 2 == 0, data[1] % 4); });
  if (const auto entry = capture::BucketState::Decode(bytes))
    Require(capture::BucketState::Decode(entry->Encode()).has_value());
}

}  // namespace
}  // namespace dbsync::drivers::postgres

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  dbsync::drivers::postgres::TryAll(data, size);
  return 0;
}
