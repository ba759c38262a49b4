#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "transfer/ports/dialect.h"

namespace dbsync::postgres {

/// The temporary tables of one transaction. Making and dropping one takes up to nine locks, which last until the
/// commit. So each is altered to serve one table after another.
class Stages {
 public:
  static std::string Name(std::size_t number);

  /// The statements after which that stage is empty, and has these columns of `table`.
  std::string Prepare(std::size_t number, const Dialect& dialect, const Table& table,
                      const std::vector<Column>& columns);

 private:
  struct Stage {
    std::vector<Column> columns;
    std::size_t width = 0;  ///< Dropped columns count too.
  };

  std::vector<Stage> stages_;
};

}  // namespace dbsync::postgres
