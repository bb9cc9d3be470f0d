#pragma once

#include <cstdint>
#include <vector>

#include "Unpacker.h"
#include "hitstream/phase1/CablingMap.h"
#include "hitstream/phase1/FedList.h"

namespace hitstream::pixel {

struct UnpackingSettings {
  bool skipBadRocs;
  bool recordErrors;
  Calibration calibration;
  bool recordFillers;
  bool countOnce;
};

/// The conditions of unpacking, rearranged so that a word costs two look-ups.
class UnpackingTables {
 public:
  UnpackingTables(const FedList& feds, const CablingMap& cabling, const Gains& gains,
                  const UnpackingSettings& settings);

  Unpacker view() const;

  /// A unit is a stretch of the list of FEDs that shares no module with the rest, and so can be clustered by itself.
  /// With the usual cabling it is one FED. This is where in the list each unit ends.
  const std::vector<unsigned>& unitEnds() const { return unitEnds_; }

 private:
  void findUnits(const FedList& feds);

  UnpackingSettings settings_;
  GainScale scale_;
  std::vector<ChannelCode> channels_;
  std::vector<std::uint32_t> detectorIds_;
  std::vector<GainCodes> gains_;
  std::vector<unsigned> unitEnds_;
};

}  // namespace hitstream::pixel
