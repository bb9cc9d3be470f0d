#include "graph/cpu/FishboneOnHost.h"

#include <algorithm>
#include <vector>

#include "graph/Bone.h"
#include "hitstream/kernel/Scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "graph/cpu/FishboneOnHost.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "hitstream/kernel/Lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hitstream::pixel::HWY_NAMESPACE {
namespace {

using namespace hitstream::HWY_NAMESPACE;

class Bones {
 public:
  /// A doublet kills the later ones that are not shorter, until it meets a shorter one, which kills it.
  void judge(const Hits& hits, std::span<const HitPair> doublets, float minCos2, std::uint8_t* killed) {
    fill(hits, doublets);
    std::fill_n(killed, doublets.size(), 0);
    stops_.assign(doublets.size(), kNone);
    const auto rank = [&](std::size_t i) { return doublets[i].key.rankWith(doublets[i].inner); };
    // Calls f(earlier, later, whether the later one is shorter), where that means nothing unless they are `aligned`.
    const auto forEachPair = [&](auto f) HWY_ATTR {
      forEachNearPair(doublets.size(), minCos2, [&](std::size_t a, std::size_t b) {
        const std::size_t earlier = b - (b - a) * (rank(a) < rank(b) ? 1 : 0);
        const std::size_t later = a + b - earlier;
        const bool apart = hits.shapes[doublets[a].inner].module != hits.shapes[doublets[b].inner].module;
        f(earlier, later, apart & get(earlier).alignedWith(get(later), true, minCos2),
          length2_[later] < length2_[earlier]);
      });
    };
    forEachPair([&](std::size_t earlier, std::size_t later, bool aligned, bool shorter) {
      killed[earlier] |= aligned & shorter;
      stops_[earlier] = std::min(stops_[earlier], rank(later) | maskOf(!(aligned & shorter)));
    });
    forEachPair([&](std::size_t earlier, std::size_t later, bool aligned, bool shorter) {
      killed[later] |= aligned & !shorter & (rank(later) < stops_[earlier]);
    });
  }

 private:
  HWY_INLINE Bone get(std::size_t i) const { return {x_[i], y_[i], z_[i], length2_[i]}; }

  HWY_INLINE void fill(const Hits& hits, std::span<const HitPair> doublets) {
    const std::size_t room = doublets.size() + 2 * kLanes;
    if (outer_.size() < room) {
      for (auto* column : {&x_, &y_, &z_, &length2_}) column->resize(room);
      outer_.resize(room);
    }
    for (std::size_t i = 0; i < doublets.size(); ++i) {
      const std::uint32_t outer = doublets[i].key.outer();
      const Bone bone = Bone::between(hits.positions[doublets[i].inner], hits.positions[outer]);
      x_[i] = bone.x;
      y_[i] = bone.y;
      z_[i] = bone.z;
      length2_[i] = bone.length2;
      outer_[i] = static_cast<std::int32_t>(outer);
    }
    // The padding matches nothing, not even itself.
    for (std::size_t i = doublets.size(); i < room; ++i) outer_[i] = -static_cast<std::int32_t>(i) - 1;
  }

  /// Visits at least the aligned pairs with the same outer hit. A vector of doublets is compared with those one place
  /// on, two places on, and so forth, for as long as any lane finds its own outer hit there.
  template <class F>
  HWY_INLINE void forEachNearPair(std::size_t size, float minCos2, F f) const {
    constexpr float kMargin = 0.999999F;
    const Floats d;
    const Ints ints;
    for (std::size_t first = 0; first < size; first += kLanes) {
      const auto x = hn::LoadU(d, &x_[first]);
      const auto y = hn::LoadU(d, &y_[first]);
      const auto z = hn::LoadU(d, &z_[first]);
      const auto limit = hn::LoadU(d, &length2_[first]) * hn::Set(d, minCos2 * kMargin);
      const auto outer = hn::LoadU(ints, &outer_[first]);
      for (std::size_t other = first + 1;; ++other) {
        const std::uint32_t together = bitsOf(ints, outer == hn::LoadU(ints, &outer_[other]));
        if (together == 0) break;
        const auto dot = x * hn::LoadU(d, &x_[other]) + y * hn::LoadU(d, &y_[other]) + z * hn::LoadU(d, &z_[other]);
        std::uint32_t bits = together & bitsOf(d, dot * dot >= limit * hn::LoadU(d, &length2_[other]));
        for (; bits != 0; bits &= bits - 1) f(first + math::lowestBit(bits), other + math::lowestBit(bits));
      }
    }
  }

  std::vector<float> x_, y_, z_, length2_;
  std::vector<std::int32_t> outer_;
  /// The rank of the first later doublet that is aligned and shorter.
  std::vector<std::uint32_t> stops_;
};

void judgeBones(const Hits& hits, std::span<const HitPair> doublets, float minCos2, std::uint8_t* killed) {
  threadScratch<Bones>().judge(hits, doublets, minCos2, killed);
}

}  // namespace
}  // namespace hitstream::pixel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hitstream::pixel {

HWY_EXPORT(judgeBones);

void fishboneOnHost(const Hits& hits, std::span<const HitPair> doublets, float minCos2, std::uint8_t* killed) {
  HWY_DYNAMIC_DISPATCH(judgeBones)(hits, doublets, minCos2, killed);
}

}  // namespace hitstream::pixel
#endif
