#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hitstream/generator/Event.h"
#include "hitstream/phase1/CablingMap.h"
#include "hitstream/phase1/FedList.h"

namespace hitstream::generator {

/// Turns pixels into the words that the FEDs send.
class Packer {
 public:
  Packer(const pixel::CablingMap& cabling, const pixel::FedList& feds);

  /// Whether the pixel's ROC is cabled to a listed FED, and not masked.
  bool reads(unsigned module, unsigned row, unsigned column) const {
    return routes_[placeOf(module, row, column)].has_value();
  }

  /// One event of raw.bin, with a fragment for every FED. All `pixels` must be ones that it reads. The words of a
  /// module follow one another, even where its links do not.
  std::string pack(std::uint64_t event, std::span<const Pixel> pixels) const;

 private:
  /// The way from one ROC to the raw data.
  struct Route {
    std::size_t fragment;
    unsigned link;
    unsigned roc;
    bool layer1;
    pixel::RocPlacement placement;
  };

  static std::size_t placeOf(unsigned module, unsigned row, unsigned column) {
    return module * pixel::kRocsPerModule + row / pixel::kRocRows * pixel::kRocsPerSide + column / pixel::kRocColumns;
  }

  static std::uint32_t wordOf(const Route& route, const Pixel& lit);

  std::vector<unsigned> fedIds_;
  /// By placeOf().
  std::vector<std::optional<Route>> routes_;
};

}  // namespace hitstream::generator
