#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "fit/cpu/FitOnHost.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fit/cpu/BrokenLinesOnHost.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "fit/BrokenLine-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::HWY_NAMESPACE {
namespace {

/// Gathering, fitting and storing each take this many tracks in a loop of their own, so that their waits overlap.
constexpr std::uint32_t kTracksAtOnce = 32;

/// Structures whose fields all have one type, as one column for each field.
template <class Record, class Field>
struct Columns {
  static constexpr std::size_t kFields = sizeof(Record) / sizeof(Field);
  using Fields = std::array<Field, kFields>;

  HWY_INLINE void set(std::size_t row, const Record& record) {
    const auto fields = std::bit_cast<Fields>(record);
    HS_UNROLL
    for (std::size_t field = 0; field < kFields; ++field) columns[field][row] = fields[field];
  }

  HWY_INLINE Record get(std::size_t row) const {
    Fields fields;
    HS_UNROLL
    for (std::size_t field = 0; field < kFields; ++field) fields[field] = columns[field][row];
    return std::bit_cast<Record>(fields);
  }

  HWY_ALIGN std::array<std::array<Field, kTracksAtOnce>, kFields> columns{};
};

/// Fits tracks on their first N hits.
template <int N>
class Fitter {
 public:
  HWY_NOINLINE void run(const Fitting& shared, std::uint32_t begin, std::uint32_t end) {
    const Fitting fitting = shared;
    for (std::uint32_t first = begin; first < end; first += kTracksAtOnce) {
      const std::uint32_t size = std::min(kTracksAtOnce, end - first);
      gather(fitting, first, size);
      for (std::size_t row = 0; row < size; row += Pack::kLanes) fit(row, fitting.field);
      finish(fitting, first, size);
    }
  }

 private:
  HWY_INLINE void gather(const Fitting& fitting, std::uint32_t first, std::uint32_t size) {
    for (std::uint32_t row = 0; row < size; ++row) {
      tasks_[row] = &fitting.queue[first + row];
      const Ntuplet ntuplet = fitting.tracks.ntuplets[tasks_[row]->track];
      HS_UNROLL
      for (unsigned i = 0; i < N; ++i) {
        const std::uint32_t hit = numbers_[i][row] = ntuplet[i];
        __builtin_prefetch(&fitting.hits.positions[hit]);
        __builtin_prefetch(&fitting.hits.locals[hit]);
        __builtin_prefetch(&fitting.modules[fitting.hits.shapes[hit].module].axisX);
      }
    }
    for (unsigned i = 0; i < N; ++i) {
      for (std::uint32_t row = 0; row < size; ++row) {
        hits_[i].set(row, fitting.fitHit<float>(numbers_[i][row]));
        keepScalar();
      }
    }
  }

  /// Spare lanes hold earlier tracks, or zeros.
  HWY_INLINE void fit(std::size_t row, double field) {
    const hn::Rebind<float, Pack::Tag> floats;
    std::array<FitHit<Pack>, N> hits;
    HS_UNROLL
    for (unsigned i = 0; i < N; ++i) {
      std::array<Pack, HitColumns::kFields> fields;
      HS_UNROLL
      for (std::size_t k = 0; k < fields.size(); ++k) {
        fields[k] = Pack(hn::PromoteTo(Pack::Tag(), hn::Load(floats, &hits_[i].columns[k][row])));
      }
      hwy::CopySameSize(&fields, &hits[i]);
    }
    const Helix<Pack> helix = brokenLineFit<N>(hits.data(), field);
    std::array<Pack, HelixColumns::kFields> fields;
    hwy::CopySameSize(&helix, &fields);
    HS_UNROLL
    for (std::size_t k = 0; k < fields.size(); ++k) hn::Store(fields[k].lanes, Pack::Tag(), &helices_.columns[k][row]);
  }

  /// Fitting::finish(), with the arithmetic in SIMD.
  HWY_INLINE void finish(const Fitting& fitting, std::uint32_t first, std::uint32_t size) {
    forLanes<kTracksAtOnce>(0, [&](std::size_t row) {
      const TrackFit fit = toTrackFit(helices_.get(row), fitting.field, fitting.inverseField);
      fits_.set(row, fit);
      finite_[row] = maskOf(isFinite(fit));
      passes_[row] = maskOf(fitting.cuts.isLoose(fit, N));
    });
    std::array<std::uint32_t, kTracksAtOnce> looseRows;
    std::size_t count = 0;
    for (std::uint32_t row = 0; row < size; ++row) {
      const std::uint32_t loose = finite_[row] & passes_[row] & (tasks_[row]->doomed == 0 ? 1 : 0);
      fitting.tracks.fits[first + row] = fits_.get(row);
      if (finite_[row] == 0) fitting.tracks.fits[first + row] = {};
      fitting.tracks.statuses[tasks_[row]->track] = {loose != 0 ? Quality::Loose : Quality::Bad, first + row};
      looseRows[count] = row;
      count += loose;
    }
    for (const std::uint32_t row : std::span(looseRows.data(), count))
      fitting.nominate(*tasks_[row], fits_.get(row).tip);
  }

  using HitColumns = Columns<FitHit<float>, float>;
  using HelixColumns = Columns<Helix<double>, double>;

  std::array<HitColumns, N> hits_;
  HelixColumns helices_;
  Columns<TrackFit, float> fits_;
  std::array<const FitTask*, kTracksAtOnce> tasks_{};
  std::array<std::array<std::uint32_t, kTracksAtOnce>, N> numbers_{};
  std::array<std::uint32_t, kTracksAtOnce> finite_{};
  std::array<std::uint32_t, kTracksAtOnce> passes_{};
};

void fitBrokenLines(const Fitting& fitting) {
  Fitter<3>().run(fitting, 0, fitting.queue.triplets());
  Fitter<4>().run(fitting, fitting.queue.triplets(), fitting.queue.size());
}

}  // namespace
}  // namespace hitstream::pixel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hitstream::pixel {

HWY_EXPORT(fitBrokenLines);

void brokenLinesOnHost(const Fitting& fitting) { HWY_DYNAMIC_DISPATCH(fitBrokenLines)(fitting); }

}  // namespace hitstream::pixel
#endif
