#include "fit/BrokenLine-inl.h"
#include "fit/Riemann-inl.h"
#include "fit/gpu/FitOnDevice.h"
#include "hitstream/kernel/Block.cuh"
#include "hitstream/kernel/Entry.cuh"

namespace hitstream::pixel {
namespace {

template <FitMethod Method, int N>
HS_DEVICE_INLINE Helix<double> fitFirstHits(const Fitting& fitting, Ntuplet ntuplet) {
  FitHit<double> hits[N];
#pragma unroll
  for (int i = 0; i < N; ++i) hits[i] = fitting.fitHit(ntuplet[i]);
  if constexpr (Method == FitMethod::Riemann) {
    return scalar::riemannFit<N>(hits, fitting.field);
  } else {
    return scalar::brokenLineFit<N>(hits, fitting.field);
  }
}

}  // namespace

template <FitMethod Method, unsigned MostHits>
__device__ void Fit<Method, MostHits>::onDevice(const KernelContext& /*context*/) const {
  const std::uint32_t size = fitting.queue.size();
  if (eventThread() == 0) fitting.tracks.fits.resize(size);
  // From the back, so that the longer fits start first.
  for (std::uint32_t done = eventThread(); done < size; done += eventThreads()) {
    const std::uint32_t i = size - 1 - done;
    const Ntuplet ntuplet = fitting.tracks.ntuplets[fitting.queue[i].track];
    Helix<double> helix;
    if (ntuplet.size() == 3) {
      helix = fitFirstHits<Method, 3>(fitting, ntuplet);
    } else if (MostHits == 4 || ntuplet.size() == 4 || fitting.mostHits == 4) {
      helix = fitFirstHits<Method, 4>(fitting, ntuplet);
    } else {
      helix = fitFirstHits<Method, MostHits>(fitting, ntuplet);
    }
    fitting.finish(i, helix);
  }
}

}  // namespace hitstream::pixel

HITSTREAM_DEVICE_KERNEL(hitstream::pixel::BrokenLineFit)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::LongBrokenLineFit)
HITSTREAM_DEVICE_KERNEL(hitstream::pixel::RiemannFit)
