#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "hitstream/base/ByteReader.h"
#include "hitstream/device/Driver.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

namespace hitstream::pixel {

/// Copies a payload, a whole number of 64-bit words, to a place that is aligned to them. What only a GPU will read is
/// written past the caches, which spares fetching the old contents first. Call finishCopies() after the last.
inline void copyPayload(std::uint32_t* destination, std::span<const std::byte> payload,
                        [[maybe_unused]] Backend reader) {
#if defined(__x86_64__)
  if (reader == Backend::Cuda) {
    auto* to = reinterpret_cast<long long*>(destination);
    const std::byte* from = payload.data();
    const std::byte* end = from + payload.size();
    const auto copyWord = [&] {
      _mm_stream_si64(to++, loadUnaligned<long long>(from));
      from += sizeof(long long);
    };
    if (from != end && reinterpret_cast<std::uintptr_t>(to) % sizeof(__m128i) != 0) copyWord();
    for (; end - from >= std::ptrdiff_t{sizeof(__m128i)}; from += sizeof(__m128i), to += 2) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to), _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
    }
    if (from != end) copyWord();
    return;
  }
#endif
  if (!payload.empty()) std::memcpy(destination, payload.data(), payload.size());
}

inline void finishCopies() {
#if defined(__x86_64__)
  _mm_sfence();
#endif
}

}  // namespace hitstream::pixel
