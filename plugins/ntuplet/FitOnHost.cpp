#include <algorithm>
#include <array>

#include "Fit.h"
#include "ScalarFits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "FitOnHost.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::HWY_NAMESPACE {
namespace {

using math::kNotANumber;
using math::kPi;
using math::kSmallestNormal;

#include "Pack.inc"
// Each of the following builds on those above it.
#include "kernel/Elementary.inc"

#include "Reference.inc"

#include "BrokenLine.inc"

/// Turns one structure of doubles for each lane into one structure of packs, and back.
template <template <class> class Record>
struct Lanes {
  static constexpr std::size_t kFields = sizeof(Record<double>) / sizeof(double);
  static_assert(sizeof(Record<Pack>) == kFields * sizeof(Pack));
  using Fields = std::array<double, kFields>;

  HWY_INLINE void set(std::size_t lane, const Record<double>& record) {
    const auto fields = math::bitCast<Fields>(record);
    HS_UNROLL
    for (std::size_t field = 0; field < kFields; ++field) columns[field][lane] = fields[field];
  }

  HWY_INLINE Record<double> get(std::size_t lane) const {
    Fields fields;
    HS_UNROLL
    for (std::size_t field = 0; field < kFields; ++field) fields[field] = columns[field][lane];
    return math::bitCast<Record<double>>(fields);
  }

  std::array<std::array<double, Pack::kLanes>, kFields> columns;
};

/// Fits tasks `begin` to `end` on their first N hits. Spare lanes repeat the last task.
template <int N>
HWY_NOINLINE void fitRange(const Fitting& fitting, std::uint32_t begin, std::uint32_t end) {
  for (std::uint32_t first = begin; first < end; first += Pack::kLanes) {
    std::array<Lanes<FitHit>, N> gathered;
    for (std::uint32_t lane = 0; lane < Pack::kLanes; ++lane) {
      const Ntuplet ntuplet = fitting.tracks.ntuplets[fitting.queue[std::min(first + lane, end - 1)].track];
      HS_UNROLL
      for (unsigned i = 0; i < N; ++i) gathered[i].set(lane, fitting.fitHit(ntuplet[i]));
    }
    std::array<FitHit<Pack>, N> hits;
    hwy::CopyBytes<sizeof(hits)>(&gathered, &hits);
    const Helix<Pack> helices = brokenLineFit<N>(hits.data(), fitting.field);
    Lanes<Helix> results;
    hwy::CopyBytes<sizeof(results)>(&helices, &results);
    for (std::uint32_t lane = 0; lane < Pack::kLanes && first + lane < end; ++lane) {
      fitting.finish(first + lane, results.get(lane));
    }
  }
}

void fitBrokenLines(const Fitting& fitting) {
  fitRange<3>(fitting, 0, fitting.queue.triplets());
  fitRange<4>(fitting, fitting.queue.triplets(), fitting.queue.size());
}

}  // namespace
}  // namespace hitstream::pixel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hitstream::pixel {
namespace {

template <int N>
Helix<double> fitAlone(const Fitting& fitting, FitMethod method, Ntuplet ntuplet) {
  std::array<FitHit<double>, N> hits{};
  for (unsigned i = 0; i < N; ++i) hits[i] = fitting.fitHit(ntuplet[i]);
  return method == FitMethod::Riemann ? scalar::riemannFit<N>(hits.data(), fitting.field)
                                      : scalar::brokenLineFit<N>(hits.data(), fitting.field);
}

}  // namespace

HWY_EXPORT(fitBrokenLines);

void FitOnHost::onHost(const KernelContext& /*context*/) const {
  const std::uint32_t size = fitting.queue.size();
  fitting.tracks.fits.resize(size);
  if (method == FitMethod::BrokenLine && fitting.mostHits == 4) {
    HWY_DYNAMIC_DISPATCH(fitBrokenLines)(fitting);
    return;
  }
  for (std::uint32_t i = 0; i < size; ++i) {
    const Ntuplet ntuplet = fitting.tracks.ntuplets[fitting.queue[i].track];
    const unsigned hits = std::min(ntuplet.size(), fitting.mostHits);
    const std::array fits{fitAlone<3>, fitAlone<4>, fitAlone<5>};
    fitting.finish(i, fits[hits - 3](fitting, method, ntuplet));
  }
}

}  // namespace hitstream::pixel
#endif
