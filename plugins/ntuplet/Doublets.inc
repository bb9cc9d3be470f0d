// Finds the doublets on one side of many middle hits. It is included once for each of Highway's instruction sets.
//
// Its bounds err on the wide side, rounding included, so they never change a result.

using Vector = hn::Vec<Floats>;
static_assert(kLanes <= SortedOnHost::kPadding);

/// Moves the lanes that pass to the front of a vector.
class Compressor {
 public:
  // Highway's own, without AVX-512, builds its table anew in every call when compiled by GCC.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4 || HWY_TARGET == HWY_SSSE3
  HWY_INLINE explicit Compressor(hn::Mask<Floats> pass)
      : order_(hn::SetTableIndices(Floats(), kOrders[bitsOf(Floats(), pass)].data())) {}
  HWY_INLINE Vector operator()(Vector values) const { return hn::TableLookupLanes(values, order_); }

 private:
  static constexpr auto kOrders = [] {
    std::array<std::array<std::int32_t, kLanes>, 1U << kLanes> orders{};
    for (unsigned bits = 0; bits < orders.size(); ++bits) {
      for (unsigned lane = 0, kept = 0; lane < orders[bits].size(); ++lane) {
        if ((bits >> lane & 1) != 0) orders[bits][kept++] = static_cast<std::int32_t>(lane);
      }
    }
    return orders;
  }();

  decltype(hn::SetTableIndices(Floats(), kOrders[0].data())) order_;
#else
  HWY_INLINE explicit Compressor(hn::Mask<Floats> pass) : pass_(pass) {}
  HWY_INLINE Vector operator()(Vector values) const { return hn::Compress(values, pass_); }

 private:
  hn::Mask<Floats> pass_;
#endif
};

/// The relative error that the bounds allow for.
constexpr float kRounding = 1e-6F;

/// A step tries one vector of hits against one middle hit. All steps are planned first and then taken in one loop, so
/// that no branch depends on the size of a window.
template <bool Incoming>
class Side {
 public:
  static constexpr std::uint32_t kMostMiddles = 64;

  void begin(const Search& search, const SortedOnHost& sorted, const Junction& junction) {
    cuts_ = search.doubletCuts;
    windows_.clear();
    farthest_ = 0;
    for (std::uint32_t left = Incoming ? junction.incoming : junction.outgoing; left != 0; left &= left - 1) {
      LayerPair pair = search.topology.pairs[math::lowestBit(left)];
      if (!cuts_.z0Cut) pair.maxDeltaR = INFINITY;
      if (!Incoming) farthest_ = std::max(farthest_, pair.maxDeltaR);
      windows_.push_back(
          {pair, sorted.bins(Incoming ? pair.innerList : pair.outer), static_cast<int>(pair.maxDeltaPhi)});
    }
  }

  /// Finds the doublets of at least one and at most `count` hits, from place `first` on. Those that are not wanted(i)
  /// get none. Returns the number of hits.
  template <class Wanted>
  HWY_INLINE std::uint32_t find(const SortedOnHost& sorted, std::uint32_t first, std::uint32_t count, Wanted wanted) {
    std::size_t steps = 0;
    std::uint32_t middles = 0;
    for (; middles < count && steps < kStepsAtOnce; ++middles) {
      steps = plan(sorted[first + middles], middles, wanted(middles), steps);
    }
    reserve(steps * kLanes + kLanes);
    std::fill_n(starts_.begin(), middles + 1, 0);
    scan(sorted, steps);
    // Those without a step have been passed over.
    for (std::uint32_t i = 0; i < middles; ++i) starts_[i + 1] = std::max(starts_[i], starts_[i + 1]);
    boundLengths(starts_[middles]);
    return middles;
  }

  /// The doublets of middle hit i run from start(i) to start(i + 1).
  std::uint32_t start(std::uint32_t i) const { return starts_[i]; }

  // From the inner hit to the outer one.
  std::vector<float> deltaR;
  std::vector<float> deltaZ;
  /// At least the length in r-z.
  std::vector<float> length;
  /// The HitTag of the hit that is not the middle one.
  std::vector<std::uint32_t> tags;

 private:
  /// Their doublets should stay in the nearest cache.
  static constexpr std::size_t kStepsAtOnce = 4096 / kLanes;
  static constexpr unsigned kWindowBits = 8;

  struct Window {
    LayerPair pair;
    const std::uint32_t* bins;
    int reach;
  };

  /// With reach = maxZ0 * deltaR + slack, a doublet has abs(z0) * deltaR <= reach, and deltaPhi <= reach * phiPerReach.
  struct alignas(32) Middle {
    SearchHit hit;
    float slack;
    float phiPerReach;
  };

  HWY_INLINE std::size_t plan(const SearchHit& hit, std::uint32_t middle, bool wanted, std::size_t steps) {
    const float outermost = hit.r + farthest_;
    // Where r_inner r_outer is a small part of the squared diameter, the pT cut bounds the angle by a constant.
    const bool small = hit.r * outermost < DoubletCuts::kSmallRadii * cuts_.minDiameter2;
    middles_[middle] = {hit, cuts_.z0Cut ? kRounding * (1.F + outermost) * (math::abs(hit.z) + cuts_.maxZ0) : INFINITY,
                        small ? cuts_.phiPerReach : INFINITY};
    const Ints d;
    const int phi = static_cast<int>(hit.phi);
    std::uint32_t source = middle << kWindowBits;
    for (const Window& window : windows_) {
      const std::uint32_t begin = window.bins[SortedOnHost::binOf(phi - window.reach)];
      const std::uint32_t end = window.bins[SortedOnHost::binOf(phi + window.reach) + 1];
      const bool open = Incoming ? wanted : wanted & DoubletCuts::mayStart(hit, window.pair);
      const std::size_t count = (end - begin + kLanes - 1) / kLanes & (0U - static_cast<unsigned>(open));
      if (HWY_UNLIKELY(steps + count + kLanes > stepRoom_)) reserveSteps(steps + count + kLanes);
      std::size_t done = 0;
      do {
        const auto first = hn::Set(d, static_cast<std::int32_t>(begin + done * kLanes));
        hn::StoreU(first + hn::Iota(d, 0) * hn::Set(d, kLanes), d, &places_[steps + done]);
        hn::StoreU(hn::Set(d, static_cast<std::int32_t>(source)), d, &sources_[steps + done]);
        done += kLanes;
      } while (done < count);
      steps += count;
      ++source;
    }
    return steps;
  }

  HWY_NOINLINE void scan(const SortedOnHost& sorted, std::size_t steps) {
    const Floats d;
    // Vector stores may alias anything, so the addresses are read first.
    const float* rs = sorted.r.data();
    const float* zs = sorted.z.data();
    const float* phis = sorted.phi.data();
    const float* lengths = sorted.length.data();
    const std::uint32_t* tagsIn = sorted.tags.data();
    const std::int32_t* places = places_.data();
    const std::int32_t* sources = sources_.data();
    const Window* windows = windows_.data();
    float* deltaROut = deltaR.data();
    float* deltaZOut = deltaZ.data();
    std::uint32_t* tagsOut = tags.data();
    const Vector maxZ0 = hn::Set(d, cuts_.maxZ0);
    const auto outwards = [&](const float* others, float middle) HWY_ATTR {
      return Incoming ? hn::Set(d, middle) - hn::LoadU(d, others) : hn::LoadU(d, others) - hn::Set(d, middle);
    };
    std::size_t size = 0;
    for (std::size_t step = 0; step < steps; ++step) {
      const std::int32_t place = places[step];
      const auto source = static_cast<std::uint32_t>(sources[step]);
      const Middle& middle = middles_[source >> kWindowBits];
      const LayerPair& pair = windows[source % (1U << kWindowBits)].pair;
      const Vector dr = outwards(rs + place, middle.hit.r);
      const Vector dz = outwards(zs + place, middle.hit.z);
      const Vector z0 = hn::NegMulAdd(dz, hn::Set(d, middle.hit.r), dr * hn::Set(d, middle.hit.z));
      const Vector reach = hn::MulAdd(dr, maxZ0, hn::Set(d, middle.slack));
      // This also rejects what lies beyond the end of the window.
      const Vector maxDeltaPhi = hn::Min(reach * hn::Set(d, middle.phiPerReach), hn::Set(d, pair.maxDeltaPhi));
      auto pass = hn::And(hn::Abs(z0) <= reach, dr <= hn::Set(d, pair.maxDeltaR));
      pass = hn::And(pass, hn::Abs(outwards(phis + place, middle.hit.phi)) <= maxDeltaPhi);
      pass = hn::AndNot(hn::Abs(outwards(lengths + place, middle.hit.length)) > hn::Set(d, pair.maxLengthDifference),
                        pass);

      const Compressor compress(pass);
      const hn::RebindToUnsigned<Floats> words;
      const Vector found = compress(hn::BitCast(d, hn::LoadU(words, tagsIn + place)));
      hn::StoreU(compress(dr), d, deltaROut + size);
      hn::StoreU(compress(dz), d, deltaZOut + size);
      hn::StoreU(hn::BitCast(words, found), words, tagsOut + size);
      size += hn::CountTrue(d, pass);
      starts_[(source >> kWindowBits) + 1] = static_cast<std::uint32_t>(size);
    }
  }

  HWY_INLINE void boundLengths(std::size_t size) {
    // An octagon round the circle spares the root.
    constexpr float kTanPi8 = 0.4143F;
    const Floats d;
    for (std::size_t i = 0; i < size; i += kLanes) {
      const Vector dr = hn::LoadU(d, &deltaR[i]);
      const Vector dz = hn::Abs(hn::LoadU(d, &deltaZ[i]));
      hn::StoreU(hn::MulAdd(hn::Min(dr, dz), hn::Set(d, kTanPi8), hn::Max(dr, dz)), d, &length[i]);
    }
  }

  void reserve(std::size_t room) {
    if (tags.size() >= room) return;
    for (auto* column : {&deltaR, &deltaZ, &length}) column->resize(room);
    tags.resize(room);
  }

  HWY_NOINLINE void reserveSteps(std::size_t room) {
    for (auto* column : {&places_, &sources_}) column->resize(room);
    stepRoom_ = room;
  }

  DoubletCuts cuts_{};
  std::vector<Window> windows_;
  /// The most that r can rise from the middle hit.
  float farthest_ = 0;
  std::array<Middle, kMostMiddles> middles_{};
  std::array<std::uint32_t, kMostMiddles + 1> starts_{};
  // For each step: where its hits start, and its middle hit and window.
  std::vector<std::int32_t> places_;
  std::vector<std::int32_t> sources_;
  std::size_t stepRoom_ = 0;
};
