#pragma once

#include <string>
#include "transfer/model/schema.h"
#include "transfer/model/sql_text.h"

namespace dbsync {

// How notices name the parts of a table's definition.

std::string LeftOut(const Table& table, const std::string& what, const std::string& why);
std::string DescribeCheck(const Check& check);
std::string DescribeIndex(const Index& index);
std::string DescribeForeignKey(const ForeignKey& key);

}  // namespace dbsync
