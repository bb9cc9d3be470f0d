#pragma once

#include "hitstream/kernel/Kernel.h"
#include "hitstream/tracker/Tracks.h"

namespace hitstream::pixel {

/// The tracks of a collection that are loose or better, in their order.
struct LooseTracks {
  /// Its ids are those of the whole collection.
  Tracks tracks;
  /// The number of each in the whole collection, by which vertices name it.
  List<std::uint32_t> numbers;

  template <class F>
  void visit(F&& f) {
    tracks.visit(f);
    f(numbers);
  }
};

struct SelectLoose {
  static constexpr const char* kName = "SelectLoose";
  static constexpr unsigned kThreads = 512;

  Tracks all;
  /// Its lists share one counter.
  LooseTracks loose;

  void onHost(const KernelContext& context) const;
  HS_DEVICE void onDevice(const KernelContext& context) const;

  template <class Team>
  HS_DEVICE_INLINE void run(const Team& team) const {
    const std::uint32_t count = team.template select<4>(
        all.size(), [&](std::uint32_t track) { return all.quality(track) >= Quality::Loose; },
        [&](std::uint32_t track, std::uint32_t rank) { loose.numbers[rank] = track; });
    team.forEach(count, [&](std::uint32_t rank) {
      const std::uint32_t track = loose.numbers[rank];
      loose.tracks.ntuplets[rank] = all.ntuplets[track];
      loose.tracks.statuses[rank] = {all.quality(track), rank};
      loose.tracks.fits[rank] = all.fit(track);
    });
    if (team.leads()) loose.numbers.resize(count);
  }
};

}  // namespace hitstream::pixel
