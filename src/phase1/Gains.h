#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "hitstream/kernel/Portable.h"

namespace hitstream::pixel {

/// The calibration that a stretch of rows in one column shares.
struct alignas(2) GainCodes {
  std::uint8_t gain;
  std::uint8_t pedestal;
};

/// What the codes mean.
struct GainScale {
  float lowestPedestal;
  float lowestGain;
  float pedestalStep;
  float gainStep;
  std::uint32_t rowsPerCode;
  std::uint32_t deadCode;
  std::uint32_t noisyCode;

  HS_INLINE bool usable(GainCodes codes) const { return codes.pedestal != deadCode && codes.pedestal != noisyCode; }
  HS_INLINE float gain(GainCodes codes) const { return static_cast<float>(codes.gain) * gainStep + lowestGain; }
  HS_INLINE float pedestal(GainCodes codes) const {
    return static_cast<float>(codes.pedestal) * pedestalStep + lowestPedestal;
  }
};

/// Where the codes of a module lie in the table.
struct GainRange {
  std::uint32_t first;
  std::uint32_t perColumn;
};

/// The charge calibration. Every pixel of every module has its codes in the table.
struct Gains {
  static constexpr const char* kFileName = "gain.bin";
  static Gains read(const std::filesystem::path& path);

  GainCodes at(unsigned module, unsigned row, unsigned column) const {
    return codes[modules[module].first + column * modules[module].perColumn + row / scale.rowsPerCode];
  }

  GainScale scale{};
  std::vector<GainRange> modules;
  std::vector<GainCodes> codes;
};

}  // namespace hitstream::pixel
