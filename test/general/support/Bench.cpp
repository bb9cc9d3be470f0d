#include "general/support/Bench.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace hitstream::test {
namespace {

class Launcher {
 public:
  explicit Launcher(const Ways& ways) : ways_(ways) {}

  /// Filled with a pattern, so that a kernel cannot rely on zeros.
  template <class T>
  Span<T> allocate(std::uint32_t size) {
    const Span<T> span = zeroed<T>(size);
    std::fill_n(reinterpret_cast<std::byte*>(span.data()), size * sizeof(T), std::byte{0x5a});
    return span;
  }

  template <class T>
  Span<T> zeroed(std::uint32_t size) {
    const auto values = std::make_shared<std::vector<T>>(size);
    memory_.push_back(values);
    return {values->data(), size};
  }

  template <class T>
  List<T> list(std::uint32_t capacity) {
    return {allocate<T>(capacity).data(), zeroed<std::uint32_t>(1).data(), capacity};
  }

  template <class T, class U>
  List<T> column(const List<U>& other) {
    return {allocate<T>(other.capacity()).data(), other.counter(), other.capacity()};
  }

  template <class K>
  void launch(Blocks /*blocks*/, const K& kernel) {
    if (!replaces(kernel)) kernel.onHost(context_);
    if (status_.overflowed != 0) throw std::logic_error("there are more candidates than seeds");
  }

 private:
  template <class Way, class... Arguments>
  static bool tries(const Way& way, const Arguments&... arguments) {
    if (way) way(arguments...);
    return static_cast<bool>(way);
  }

  bool replaces(const general::SortIntoGrid& kernel) const { return tries(ways_.sort, kernel); }
  bool replaces(const general::FindSeeds& kernel) const { return tries(ways_.seed, kernel); }
  bool replaces(const general::FollowSeeds& kernel) const { return tries(ways_.follow, kernel, context_); }
  bool replaces(const general::SettleClaims& kernel) const { return tries(ways_.settle, kernel); }
  static bool replaces(const auto& /*kernel*/) { return false; }

  const Ways& ways_;
  std::vector<std::shared_ptr<void>> memory_;
  EventStatus status_{};
  KernelContext context_{&status_, 1};
};

template <class T>
auto bytesOf(const T& value) {
  return std::bit_cast<std::array<std::byte, sizeof(T)>>(value);
}

}  // namespace

bool Finding::operator==(const Finding& other) const {
  return bytesOf(shortcuts) == bytesOf(other.shortcuts) &&
         std::ranges::equal(tracks, other.tracks, [](const FoundTrack& a, const FoundTrack& b) {
           return a.hits == b.hits && bytesOf(a.fit) == bytesOf(b.fit);
         });
}

pixel::Detector shippedDetector(const char* name) { return pixel::Detector::read(pixel::Detector::locate(name)); }

Finding find(const general::Plan& plan, const std::vector<generator::LayerHit>& hits, const Ways& ways) {
  Launcher launcher(ways);
  const auto size = static_cast<std::uint32_t>(hits.size());
  const auto positions = launcher.list<pixel::HitPosition>(size);
  const pixel::Hits input{positions,
                          {launcher.zeroed<pixel::HitShape>(size).data(), positions.counter(), size},
                          {launcher.zeroed<pixel::HitLocal>(size).data(), positions.counter(), size},
                          {},
                          launcher.zeroed<std::uint32_t>(static_cast<std::uint32_t>(plan.surfaces.size()) + 1)};
  positions.resize(size);
  for (std::uint32_t i = 0; i < size; ++i) {
    const pixel::Vector3 at = generator::narrow(hits[i].position);
    positions[i] = pixel::hitPosition(at.x, at.y, at.z);
    for (std::uint32_t layer = hits[i].layer + 1; layer < input.layerStart.size(); ++layer) ++input.layerStart[layer];
  }
  const general::Found found = general::findTracks(
      launcher, {plan.view(), plan.passes, plan.wanted, input, {}, {general::kMostSeeds * size, 0}, 1});
  Finding finding{{}, found.shortcuts[0]};
  for (std::uint32_t track = 0; track < found.tracks.size(); ++track) {
    const std::uint32_t* const first = found.trackHits.hits.data();
    finding.tracks.push_back(
        {{first + found.trackHits.begin(track), first + found.trackHits.end(track)}, found.tracks.fit(track)});
  }
  return finding;
}

}  // namespace hitstream::test
