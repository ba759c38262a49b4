#pragma once

#include <string>
#include <string_view>

#include "transfer/sync.h"

/// The forms in which `diff` shows a differing row. Each gives one line, with its line break.
namespace dbsync::cli {

/// For people, with long values cut: "update orders id = 7: status 'new' -> 'paid'".
std::string DifferenceText(const Difference& difference);

std::string DifferenceJson(const Difference& difference);

constexpr std::string_view kCsvHeader = "Table,Change,Key,Old,New\r\n";

/// Key, Old and New are JSON objects, so a spreadsheet takes no value for a formula, a number or a date.
std::string DifferenceCsv(const Difference& difference);

}  // namespace dbsync::cli
