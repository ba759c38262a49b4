#include "transfer/drivers/postgres/text_hash.h"

#include <array>
#include <bit>
#include <cstddef>

namespace dbsync::drivers::postgres {
namespace {

std::uint32_t Word(std::string_view bytes, std::size_t start) {
  std::uint32_t word = 0;
  for (std::size_t i = 0; i < 4 && start + i < bytes.size(); ++i) {
    word |= std::uint32_t{static_cast<unsigned char>(bytes[start + i])} << (8 * i);
  }
  return word;
}

}  // namespace

std::uint32_t HashBytes(std::string_view bytes) {
  constexpr std::array kMixTurns = {4, 6, 8, 16, 19, 4};
  constexpr std::array kFinalTurns = {14, 11, 25, 16, 4, 14, 24};
  const std::uint32_t seed = 0x9E3779B9U + 3'923'095U + static_cast<std::uint32_t>(bytes.size());
  std::array<std::uint32_t, 3> state = {seed, seed, seed};
  for (; bytes.size() >= 12; bytes.remove_prefix(12)) {
    for (std::size_t i = 0; i < 3; ++i) state[i] += Word(bytes, 4 * i);
#pragma GCC unroll 6
    for (std::size_t i = 0; i < kMixTurns.size(); ++i) {
      std::uint32_t& previous = state[(i + 2) % 3];
      state[i % 3] = (state[i % 3] - previous) ^ std::rotl(previous, kMixTurns[i]);
      previous += state[(i + 1) % 3];
    }
  }
  state[0] += Word(bytes, 0);
  state[1] += Word(bytes, 4);
  state[2] += Word(bytes, 8) << 8U;
#pragma GCC unroll 7
  for (std::size_t i = 0; i < kFinalTurns.size(); ++i) {
    const std::uint32_t previous = state[(i + 1) % 3];
    state[(i + 2) % 3] = (state[(i + 2) % 3] ^ previous) - std::rotl(previous, kFinalTurns[i]);
  }
  return state[2];
}

}  // namespace dbsync::drivers::postgres
