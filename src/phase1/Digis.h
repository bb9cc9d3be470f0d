#pragma once

#include <cstdint>

#include "hitstream/kernel/Views.h"
#include "hitstream/phase1/FedFormat.h"

namespace hitstream::pixel {

/// A calibrated pixel, or the lack of one.
struct alignas(8) Digi {
  static constexpr std::uint16_t kNoModule = 0xffff;

  std::uint16_t module = kNoModule;
  std::uint16_t row = 0;
  std::uint16_t column = 0;
  std::uint16_t charge = 0;  ///< electrons

  HS_INLINE bool valid() const { return module != kNoModule; }
};

/// A payload word that reports an error, or makes no sense.
struct alignas(16) WordError {
  static constexpr std::uint32_t kNoDetector = 0xffffffff;

  std::uint32_t position;  ///< in the event's word list
  std::uint32_t word;
  std::uint32_t detectorId;
  std::uint16_t fedId;
  ErrorType type;
  std::uint8_t padding = 0;
};

struct Digis {
  /// One for each payload word, in the order of the word list.
  Span<Digi> digis;
  /// In no particular order; sort them by position for a repeatable one.
  List<WordError> errors;

  template <class F>
  void visit(F&& f) {
    f(digis);
    f(errors);
  }
};

}  // namespace hitstream::pixel
