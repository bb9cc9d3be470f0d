#pragma once

// Each fragment of a raw event says where the next begins, so a walk through an event waits for a hundred cache misses
// in a row. These let the misses overlap. Neither decides anything.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hitstream::pixel {

/// Fetches the framing of sound events into the cache, by walking through all of them at once. It uses `events` up.
void prefetchFraming(std::span<std::span<const std::byte>> events);

/// The offsets of what seem to be the sizes of fragments in a stretch of raw data, which may start anywhere in an
/// event.
std::vector<std::uint32_t> guessFraming(std::span<const std::byte> bytes);

}  // namespace hitstream::pixel
