#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/buffer.h"

// ISO 8601 formats of dates and times, in the units of `Value::integer`.

namespace dbsync::inline model {

inline constexpr std::int64_t kFirstCommonDay = -730'119;  // 0001-01-01
inline constexpr std::int64_t kLastCommonDay = 2'921'939;  // 9999-12-31

/// With this for `digits`, a fraction is printed in six digits unless it is zero.
inline constexpr int kDigitsIfAny = -1;

inline std::int64_t FloorDivide(std::int64_t value, std::int64_t by) { return value / by - (value % by < 0 ? 1 : 0); }

void AppendDate(std::int64_t days, Buffer& out);
/// The hours may be negative or more than 24.
void AppendTime(std::int64_t micros, int digits, Buffer& out);
void AppendTimestamp(std::int64_t micros, int digits, bool zoned, Buffer& out);

/// Each gives nullopt unless all of `text` is a real date or time that whole microseconds can hold.
std::optional<std::int64_t> ParseTime(std::string_view text);
/// A date alone is its midnight. A time with an offset or Z becomes UTC.
std::optional<std::int64_t> ParseTimestamp(std::string_view text);

/// True if the text starts with a date whose year, month or day is 0, as MySQL allows.
bool IsZeroDate(std::string_view text);

}  // namespace dbsync::inline model
