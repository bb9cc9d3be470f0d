#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "Neighbours.h"

namespace hitstream::pixel {

/// Structures of floats, stored member by member.
template <class T>
class FloatColumns {
 public:
  template <class Step>
  FloatColumns(Step& step, std::uint32_t rows) : words_(step.template allocate<float>(kWidth * rows)), rows_(rows) {}

  HS_INLINE T operator[](std::size_t row) const { return gather(row, std::make_index_sequence<kWidth>{}); }

  /// Takes the members in their order.
  template <class... Floats>
  HS_INLINE void set(std::size_t row, Floats... members) const {
    static_assert(sizeof...(members) == kWidth);
    std::size_t column = 0;
    ((words_.data()[column++ * rows_ + row] = members), ...);
  }

  HS_INLINE const float* firstColumn() const { return words_.data(); }

 private:
  static constexpr std::uint32_t kWidth = sizeof(T) / sizeof(float);

  template <std::size_t... Column>
  HS_INLINE T gather(std::size_t row, std::index_sequence<Column...> /*columns*/) const {
    return {words_.data()[Column * rows_ + row]...};
  }

  Span<float> words_;
  std::size_t rows_;
};

/// What the passes over all tracks read and write. Each backend has its own order of rows, on which no result depends.
struct Sweeps {
  /// Rows beyond the last, for two of a CPU's vectors.
  static constexpr std::uint32_t kPadding = 128;

  template <class Step>
  Sweeps(Step& step, std::uint32_t room)
      : rows(step.template allocate<std::uint32_t>(room)),
        zs(step.template allocate<float>(room)),
        clues(step, room + kPadding),
        tracks(step, room + kPadding),
        verdicts(step, room + kPadding) {}

  /// For each track.
  Span<std::uint32_t> rows;
  Span<float> zs;
  /// For each row.
  FloatColumns<Clues> clues;
  FloatColumns<WeighedTrack> tracks;
  FloatColumns<Verdict> verdicts;

  HS_INLINE void enter(std::size_t row, const Clues& c) const {
    clues.set(row, c.z, c.tip, c.tipVariance, c.zVariance, c.miss2, c.decays, c.adrift, c.fakes);
  }

  HS_INLINE void weigh(std::size_t row, std::uint32_t size, Spread spread, float scale2) const {
    const Clues own = clues[row];
    const WeighedTrack t = WeighedTrack::of(own, scale2, static_cast<float>(size) * spread.densityAt(own.z));
    tracks.set(row, t.z, t.weight, t.peak, t.strays, t.haloWeight, t.haloPeak);
  }

  HS_INLINE void judge(std::size_t row, const Neighbours& neighbours) const {
    const Verdict v = neighbours.judge(tracks[row]);
    verdicts.set(row, v.vertex, v.odds, v.chi2, v.prompt, v.slack);
  }
};

}  // namespace hitstream::pixel
