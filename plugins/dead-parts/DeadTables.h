#pragma once

#include <cstdint>
#include <vector>

#include "MarkStuckLinks.h"
#include "hitstream/phase1/CablingMap.h"
#include "hitstream/phase1/FedList.h"
#include "hitstream/phase1/Geometry.h"
#include "hitstream/tracker/Detector.h"

namespace hitstream::pixel {

/// The cells that are dead in all events, and those of each channel.
class DeadTables {
 public:
  struct View {
    Span<const DeadRegions::Extent> extents;
    Span<const std::uint32_t> always;
    Span<const Patch> patches;

    template <class F>
    void visit(F&& f) {
      f(extents);
      f(always);
      f(patches);
    }
  };

  /// A ROC is dead unless a channel of one of the FEDs reads it.
  DeadTables(const Detector& detector, const Geometry& geometry, Vector3 beam, const CablingMap& cabling,
             const FedList& feds);

  View view() const { return {viewOf(extents_), viewOf(always_), viewOf(patches_)}; }

 private:
  /// In the newest layer. `roc` counts along the columns of the lower rows, and then along those of the upper.
  Patch patchOf(const Layer& layer, const ModuleGeometry& module, unsigned roc, Vector3 beam) const;

  std::vector<DeadRegions::Extent> extents_;
  std::vector<std::uint32_t> always_;
  std::vector<Patch> patches_;
};

}  // namespace hitstream::pixel
