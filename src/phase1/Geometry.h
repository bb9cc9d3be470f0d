#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "hitstream/kernel/Views.h"
#include "hitstream/phase1/Topology.h"
#include "hitstream/tracker/Vector3.h"

namespace hitstream::pixel {

/// What the position of a hit along one local axis of a module depends on. Lengths are in cm.
struct alignas(16) AxisResponse {
  float pitch;
  float lorentzShift;
  float lorentzWidth;
  float origin;       ///< of the global frame, along this axis
  float errorLong;    ///< of a cluster of several pixels
  float errorSingle;  ///< of one normal pixel
  float errorBig;     ///< of one big pixel
};

struct alignas(16) ModuleGeometry {
  AxisResponse x;
  AxisResponse y;
  Vector3 axisX;  ///< the local axes, in the global frame
  Vector3 axisY;
  Vector3 axisZ;
  Vector3 centre;
  float thickness;
  float originZ;  ///< of the global frame, along the local z axis; never 0
  std::uint32_t detectorId;
};

/// A row of barrel modules along z, in cm.
struct Ladder {
  Vector3 centre;
  float lowestZ;
  float highestZ;
};

inline constexpr unsigned kLadders = 148;

/// The place and response of every module.
struct Geometry {
  static constexpr const char* kFileName = "cpefast.bin";
  static Geometry read(const std::filesystem::path& path);

  /// What kernels see.
  struct View {
    Span<const ModuleGeometry> modules;
    Span<const std::uint32_t> layerStart;
    Span<const Ladder> ladders;
    float positiveDiskZ;
    float negativeDiskZ;

    template <class F>
    void visit(F&& f) {
      f(modules);
      f(layerStart);
      f(ladders);
    }
  };

  View view() const {
    return {
        viewOf(modules), {layerStart.data(), kLayers + 1}, {ladders.data(), kLadders}, positiveDiskZ, negativeDiskZ};
  }

  std::vector<ModuleGeometry> modules;
  /// The first module of each layer, then kModules.
  std::array<std::uint32_t, kLayers + 1> layerStart{};
  std::array<Ladder, kLadders> ladders{};
  /// Of the first disk on each side.
  float positiveDiskZ = 0;
  float negativeDiskZ = 0;
};

}  // namespace hitstream::pixel
