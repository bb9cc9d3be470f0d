// Takes a batch of seeds through each step together: it gathers what the step needs, calculates in SIMD, and decides
// seed by seed. gpu/FollowOne.h shows the same steps for one seed.

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "FollowSeeds.h"
#include "hitstream/kernel/Scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/FollowOnHost.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/Scan-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::general::HWY_NAMESPACE {
namespace {

class Follower {
 public:
  HWY_NOINLINE void run(const FollowSeeds& kernel, const KernelContext& context) {
    k_ = kernel;
    for (std::uint32_t first = 0; first < k_.seeds.size(); first += kRows) {
      live_.resize(std::min(kRows, k_.seeds.size() - first));
      std::iota(live_.begin(), live_.end(), 0);
      for (const std::uint32_t t : live_) trails_[t] = k_.open(k_.seeds[first + t], tracks_[t]);
      choose([&](std::uint32_t t) { return FollowSeeds::goesOn(trails_[t].outwards, tracks_[t]); });
      begin();
      extend(&Trail::outwards);
      std::erase_if(live_, [&](std::uint32_t t) { return !k_.turnBack(tracks_[t], trails_[t]); });
      refit();
      extend(&Trail::inwards);
      arrive();
      addOverlaps();
      for (const std::uint32_t t : live_) k_.nominate(tracks_[t], context);
    }
  }

 private:
  static constexpr std::uint32_t kRows = 64;

  /// A hit within the gate of a row.
  struct Near {
    std::uint32_t row;
    std::uint32_t place;
  };

  /// The live tracks that take part in the next step, one for each row.
  template <class Chosen>
  HWY_INLINE void choose(Chosen chosen) {
    count_ = 0;
    for (const std::uint32_t t : live_) {
      rows_[count_] = t;
      count_ += chosen(t) ? 1 : 0;
    }
  }

  template <class F>
  HWY_INLINE void eachRow(F f) {
    for (std::uint32_t row = 0; row < count_; ++row) {
      f(row, rows_[row]);
      keepScalar();
    }
  }

  HWY_INLINE void takeFilters() {
    before_.gather(count_, [&](std::uint32_t row) -> auto& { return filters_[rows_[row]]; });
  }

  /// Makes filters from the first three hits, and leaves their odds in the scores.
  HWY_NOINLINE void begin() {
    const Grid grid = k_.grid;
    for (std::size_t i = 0; i < points_.size(); ++i) {
      eachRow([&](std::uint32_t row, std::uint32_t t) { points_[i].set(row, grid.pointAt(tracks_[t].places[i])); });
    }
    forRows(count_, [&](std::size_t row, std::size_t /*lane*/) {
      const Begun begun = beginWith(points_[0][row], points_[1][row], points_[2][row]);
      after_.set(row, begun.filter);
      numbers_[row] = begun.odds;
    });
    eachRow([&](std::uint32_t row, std::uint32_t t) {
      filters_[t] = after_[row];
      tracks_[t].score = numbers_[row];
    });
  }

  /// From before_ and points_[0] to matches_ and after_.
  HWY_NOINLINE HWY_FLATTEN void meet(std::uint32_t size) {
    forRows(size, [&](std::size_t row, std::size_t /*lane*/) {
      const Filter filter = before_[row];
      const Point hit = points_[0][row];
      matches_.set(row, matchOf(filter, hit));
      after_.set(row, afterHit(filter, hit));
    });
  }

  HWY_NOINLINE void refit() {
    const Grid grid = k_.grid;
    choose([](std::uint32_t) { return true; });
    begin();
    for (const std::uint32_t t : live_) tracks_[t].score = roughLog(tracks_[t].score * trails_[t].misses);
    for (std::uint32_t i = 3; count_ != 0; ++i) {
      choose([&](std::uint32_t t) { return i < tracks_[t].size; });
      takeFilters();
      eachRow([&](std::uint32_t row, std::uint32_t t) { points_[0].set(row, grid.pointAt(tracks_[t].places[i])); });
      meet(count_);
      eachRow([&](std::uint32_t row, std::uint32_t t) {
        tracks_[t].score += roughLog(matches_[row].odds);
        filters_[t] = after_[row];
      });
    }
  }

  /// layerOf(t) is that of a track.
  template <class LayerOf>
  HWY_INLINE void takeLayers(LayerOf layerOf) {
    std::array<std::uint32_t, kRows> layers;
    eachRow([&](std::uint32_t row, std::uint32_t t) { layers[row] = layerOf(t); });
    surfaces_.gather(count_, [&](std::uint32_t row) -> auto& { return k_.grid.plan.surfaces[layers[row]]; });
    sheets_.gather(count_, [&](std::uint32_t row) -> auto& { return k_.grid.sheets[layers[row]]; });
  }

  HWY_INLINE void setAim(std::size_t row, const Aim& aim, bool open) {
    Patch patch = patchOf(aim.window, surfaces_[row], sheets_[row]);
    patch.rows = open ? patch.rows : 0;
    gates_.set(row, aim.gate);
    patches_.set(row, patch);
  }

  /// Fills near_, row by row.
  HWY_NOINLINE void scan(std::uint32_t size) {
    runs_.clear();
    for (std::uint32_t row = 0; row < size; ++row) runs_.add(k_.grid, sheets_[row], patches_[row], row);
    near_.clear();
    const auto keep = [&] {
      for (std::uint32_t i = 0; i < passed_.size; ++i) near_.push_back({passed_.owners[i], passed_.places[i]});
      passed_.size = 0;
    };
    for (const Run run : runs_) {
      const Gate gate = gates_[run.owner];
      const FewSpots spots(k_.grid.spots.data() + run.begin);
      passed_.take(run, [&](std::size_t lane) { return gate.holds(spots[lane]) ? 0 : kNoMatch; });
      if (passed_.size >= kRows - kFewLanes) keep();
    }
    keep();
  }

  /// Calls use(near, i) for each of near_, with its results in row i of matches_ and after_.
  template <class FilterOf, class Use>
  HWY_INLINE void meetNear(FilterOf filterOf, Use use) {
    const Grid grid = k_.grid;
    for (std::size_t first = 0; first < near_.size(); first += kRows) {
      const auto size = static_cast<std::uint32_t>(std::min<std::size_t>(kRows, near_.size() - first));
      for (std::uint32_t i = 0; i < size; ++i) {
        before_.set(i, filterOf(near_[first + i].row));
        points_[0].set(i, grid.pointAt(near_[first + i].place));
        keepScalar();
      }
      meet(size);
      for (std::uint32_t i = 0; i < size; ++i) use(near_[first + i], i);
    }
  }

  HWY_NOINLINE void extend(Leg Trail::* leg) {
    const Plan::View plan = k_.grid.plan;
    for (;;) {
      choose([&](std::uint32_t t) { return FollowSeeds::goesOn(trails_[t].*leg, tracks_[t]); });
      if (count_ == 0) return;
      takeFilters();
      takeLayers([&](std::uint32_t t) { return plan.roads[(trails_[t].*leg).next]; });
      forRows(count_, [&](std::size_t row, std::size_t /*lane*/) {
        const Filter filter = before_[row];
        const Surface surface = surfaces_[row];
        const Crossing at = crossingOf(filter, surface);
        crossings_.set(row, at);
        setAim(row, aimAt(filter, surface, at), touches(at));
        beside_.set(row, afterHole(filter, surface, at, filter.softness()));
      });
      scan(count_);
      std::array<Sighting, kRows> best;
      meetNear([&](std::uint32_t row) { return filters_[rows_[row]]; },
               [&](Near near, std::uint32_t i) {
                 if (k_.consider(best[near.row], matches_[i], near.place)) bestFilters_[near.row] = after_[i];
               });
      eachRow([&](std::uint32_t row, std::uint32_t t) {
        Leg& own = trails_[t].*leg;
        const Surface& surface = plan.surfaces[plan.roads[own.next]];
        own.next += own.step;
        const Crossing at = crossings_[row];
        if (!touches(at)) return;
        if (k_.takes(tracks_[t], own, surface, at, best[row])) {
          filters_[t] = bestFilters_[row];
        } else if (at.inside >= 0) {
          filters_[t] = beside_[row];
        }
      });
    }
  }

  HWY_NOINLINE void arrive() {
    const Beam beam = k_.grid.plan.beam;
    choose([](std::uint32_t) { return true; });
    takeFilters();
    forRows(count_, [&](std::size_t row, std::size_t /*lane*/) { arrivals_.set(row, arrivalOf(before_[row], beam)); });
    eachRow([&](std::uint32_t row, std::uint32_t /*t*/) { densities_.set(row, k_.densityAt(arrivals_[row])); });
    forRows(count_, [&](std::size_t row, std::size_t /*lane*/) {
      numbers_[row] = oddsAtBeam(before_[row], beam, densities_[row]);
    });
    live_.clear();
    eachRow([&](std::uint32_t row, std::uint32_t t) {
      if (k_.arrives(tracks_[t], trails_[t].inwards, arrivals_[row], numbers_[row])) live_.push_back(t);
    });
  }

  HWY_NOINLINE void addOverlaps() {
    const Grid grid = k_.grid;
    std::array<std::uint32_t, kRows> layers{};
    for (const std::uint32_t t : live_) layers[t] = tracks_[t].size;
    for (std::uint32_t i = 0;; ++i) {
      choose([&](std::uint32_t t) { return i < layers[t]; });
      if (count_ == 0) return;
      eachRow([&](std::uint32_t row, std::uint32_t t) {
        points_[0].set(row, grid.pointAt(tracks_[t].places[i]));
        stretches_.set(row, k_.stretchAt(tracks_[t], i, layers[t], filters_[t]));
      });
      takeLayers([&](std::uint32_t t) { return grid.traits[tracks_[t].places[i]].layer(); });
      forRows(count_, [&](std::size_t row, std::size_t /*lane*/) {
        const Overlook look = overlookOf(points_[0][row], stretches_[row], surfaces_[row]);
        beside_.set(row, look.filter);
        setAim(row, look.aim, true);
      });
      scan(count_);
      std::size_t others = 0;
      for (const Near near : near_) {
        near_[others] = near;
        others += near.place != tracks_[rows_[near.row]].places[i] ? 1 : 0;
      }
      near_.resize(others);
      nearMatches_.clear();
      meetNear([&](std::uint32_t row) { return beside_[row]; },
               [&](Near /*near*/, std::uint32_t j) { nearMatches_.push_back(matches_[j]); });
      for (std::size_t first = 0; first < near_.size();) first = takeOverlaps(first, i);
    }
  }

  /// For the i-th hit of the track that near_[first] belongs to. Returns where those of the next begin.
  std::size_t takeOverlaps(std::size_t first, std::uint32_t i) {
    Candidate& track = tracks_[rows_[near_[first].row]];
    const std::uint32_t firstAdded = track.size;
    for (;;) {
      Sighting best;
      std::size_t j = first;
      for (; j < near_.size() && near_[j].row == near_[first].row; ++j) {
        if (k_.overlaps(near_[j].place, track, i, firstAdded)) k_.consider(best, nearMatches_[j], near_[j].place);
      }
      if (!FollowSeeds::takesOverlap(track, best)) return j;
    }
  }

  FollowSeeds k_{};
  // By track.
  std::array<Candidate, kRows> tracks_{};
  std::array<Trail, kRows> trails_{};
  std::array<Filter, kRows> filters_{};
  std::vector<std::uint32_t> live_;

  // By row.
  std::array<std::uint32_t, kRows> rows_{};
  std::uint32_t count_ = 0;
  std::array<Table<Point, kRows>, 3> points_;
  Table<Filter, kRows> before_;
  Table<Filter, kRows> after_;
  Table<Filter, kRows> beside_;
  std::array<Filter, kRows> bestFilters_{};
  Table<Surface, kRows> surfaces_;
  Table<Sheet, kRows, std::uint32_t> sheets_;
  Table<Crossing, kRows> crossings_;
  Table<Gate, kRows> gates_;
  Table<Patch, kRows, std::int32_t> patches_;
  Table<Match, kRows> matches_;
  Table<Arrival, kRows> arrivals_;
  Table<ZipDensity, kRows> densities_;
  Table<Stretch, kRows> stretches_;
  std::array<float, kRows> numbers_{};

  Runs<kFewLanes> runs_;
  Matches<kFewLanes, kRows> passed_;
  std::vector<Near> near_;
  std::vector<Match> nearMatches_;
};

void followSeeds(const FollowSeeds& kernel, const KernelContext& context) {
  threadScratch<Follower>().run(kernel, context);
}

}  // namespace
}  // namespace hitstream::pixel::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hitstream::pixel::general {

HWY_EXPORT(followSeeds);

void FollowSeeds::onHost(const KernelContext& context) const { HWY_DYNAMIC_DISPATCH(followSeeds)(*this, context); }

}  // namespace hitstream::pixel::general
#endif
