#include "fit/cpu/FitOnHost.h"

#include <algorithm>
#include <array>

#include "fit/BrokenLine-inl.h"
#include "fit/Riemann-inl.h"

namespace hitstream::pixel {
namespace {

template <int N>
Helix<double> fitOne(const Fitting& fitting, FitMethod method, Ntuplet ntuplet) {
  std::array<FitHit<double>, N> hits{};
  for (unsigned i = 0; i < N; ++i) hits[i] = fitting.fitHit(ntuplet[i]);
  return method == FitMethod::Riemann ? scalar::riemannFit<N>(hits.data(), fitting.field)
                                      : scalar::brokenLineFit<N>(hits.data(), fitting.field);
}

}  // namespace

void FitOnHost::onHost(const KernelContext& /*context*/) const {
  const std::uint32_t size = fitting.queue.size();
  fitting.tracks.fits.resize(size);
  if (method == FitMethod::BrokenLine && fitting.mostHits == 4) return brokenLinesOnHost(fitting);
  for (std::uint32_t i = 0; i < size; ++i) {
    const Ntuplet ntuplet = fitting.tracks.ntuplets[fitting.queue[i].track];
    const unsigned hits = std::min(ntuplet.size(), fitting.mostHits);
    const std::array fits{fitOne<3>, fitOne<4>, fitOne<5>};
    fitting.finish(i, fits[hits - 3](fitting, method, ntuplet));
  }
}

}  // namespace hitstream::pixel
