#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/endpoint.h"

namespace dbsync::drivers::odbc {

/// Types that ODBC has no code for, beside its SQL_* ones.
enum ExtraType : int {
  kInstant = 1000,
  kJson,
  kNormalJson,
  kPickyUuid,  ///< It refuses some, so no new column gets it.
};

/// A type that the driver reports wrongly, or that dbsync should make under another name than the driver's first.
struct TypeQuirk {
  std::string_view name;  ///< In lower case, with no size.
  int sql_type = 0;
  std::string_view read = "{0}";
  std::string_view marker = "?";
};

/// How to keep the driver from holding a whole result in memory.
enum class Paging { kNone, kCursor, kRanges };

/// All that is particular to one product. The defaults are standard SQL, or do without. In the texts, {0} and {1}
/// stand for what the comment names.
struct Quirks {
  std::string_view product;      ///< As SQL_DBMS_NAME gives it; empty for one that is unknown.
  std::optional<Engine> engine;  ///< The native driver for it, which lends its queries: see product.h.
  /// Names the server's session, if a pooler may share that among clients.
  std::string_view session_id;
  std::vector<std::string_view> setup;
  /// One row: `Listing::identity` as the native driver has it, and the current schema.
  std::string_view whereabouts;
  /// What ODBC's catalog does not tell of the table whose schema and name are the literals {0} and {1}. Each row has
  /// a fact's name, its subject and its value: see catalog.cpp.
  std::string_view facts;
  /// Waits for the lock numbered {0} or named {1}, as the native driver does, and is true once it has it.
  std::string_view lock;
  /// How errors start, as "SQLSTATE number message", beyond the standard's classes.
  std::vector<std::string_view> duplicate;
  std::vector<std::string_view> transient;

  /// SQLite: a file with one writer, whose columns take any value.
  bool embedded = false;
  /// SQLCancel stops the connection's work whatever statement it is given, and frees that one's result.
  bool cancels_connection = false;
  bool has_savepoints = false;
  Paging paging = Paging::kNone;
  bool reads_records = false;  ///< See record.h.

  std::vector<TypeQuirk> types;       ///< A new column gets the first of its SQL type.
  std::string_view as_text = "{0}";   ///< Reads {0}, of a type that ODBC does not know, as the server prints it.
  std::string_view any_decimal;       ///< The type for decimals with no stated precision.
  std::string_view bytes = "x'{0}'";  ///< The constant whose hex digits are {0}.
  bool guesses_sizes = false;         ///< The driver makes up the precision of a query's decimals.
  bool has_nan = false;               ///< Numbers may be NaN, and dates infinite or before Christ.
  bool no_nul = false;                ///< Text cannot hold U+0000.
  bool long_times = false;            ///< A time may be negative, or longer than a day.
  bool backslash_escapes = false;

  /// If not 0, rows lie in their primary key, which may have this many characters.
  std::int64_t key_chars = 0;
  std::string_view table_options;
  std::string_view skip_checks;  ///< Turns the checks of foreign keys off if {0} is 0, and on if it is 1.
  std::string_view defer_checks;

  bool unnests = false;         ///< A load is faster with each column's values in one SQL array.
  std::string_view overriding;  ///< Lets an insert set identity columns.
  /// Moves the sequence of the column {1} of the table {0} past its values; {2} and {3} are the same as literals.
  std::string_view advance;
  std::vector<std::string_view> row_address;  ///< Hidden columns that tell equal rows apart.
  std::string_view same_text;                 ///< Without those: the text column {0} has the very bytes of a parameter.
};

const Quirks& QuirksOf(std::string_view product);

/// The product is not known before connecting, and ODBC has drivers ignore keywords that are not theirs.
std::string WithDriverOptions(std::string connection, bool write);

}  // namespace dbsync::drivers::odbc
