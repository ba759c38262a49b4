#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "transfer/model/value.h"

namespace dbsync::inline model {

template <typename Value>
std::string Pack(const Value& value) {
  std::string bytes;
  nlohmann::json::to_msgpack(value, bytes);
  return bytes;
}

/// Nullopt if the bytes are missing or damaged.
template <typename Value>
std::optional<Value> Unpack(const std::optional<std::string>& bytes) {
  try {
    if (bytes) return nlohmann::json::from_msgpack(*bytes).get<Value>();
  } catch (const nlohmann::json::exception&) {
    // What is damaged proves nothing.
  }
  return std::nullopt;
}

}  // namespace dbsync::inline model
