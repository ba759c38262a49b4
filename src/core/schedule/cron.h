#pragma once

#include <cctz/civil_time.h>

#include <bitset>
#include <optional>
#include <string_view>

namespace dbsync::schedule {

/// A five-field cron expression, matched against wall-clock time. It knows nothing of time zones.
class Cron {
 public:
  /// Throws a contract error that names the field.
  explicit Cron(std::string_view expression);

  /// The first match at or after `from`; nullopt for a date that never comes, such as 30 February.
  std::optional<cctz::civil_minute> FirstFrom(cctz::civil_minute from) const;

  /// True if it names its minutes and hours, false if either starts with `*`. Daylight saving treats them differently.
  bool is_fixed_time() const { return is_fixed_time_; }

  using Values = std::bitset<60>;

 private:
  bool Matches(cctz::civil_day day) const;

  Values minutes_;
  Values hours_;
  Values days_;
  Values months_;
  Values weekdays_;          // Sunday is 0.
  bool either_day_ = false;  // Both day fields are set, which makes them alternatives.
  bool is_fixed_time_ = false;
};

}  // namespace dbsync::schedule
