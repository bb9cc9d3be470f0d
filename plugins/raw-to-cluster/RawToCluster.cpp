#include <algorithm>
#include <array>
#include <optional>

#include "Kernels.h"
#include "Triggers.h"
#include "UnpackingTables.h"
#include "hitstream/framework/Plugin.h"
#include "hitstream/phase1/Fragment.h"
#include "hitstream/phase1/Nominal.h"
#include "hitstream/phase1/RawFile.h"
#include "hitstream/tracker/Hits.h"

namespace hitstream::pixel {
namespace {

class RawToCluster : public Module {
 public:
  struct Staged {
    Span<const std::uint32_t> words;
    Upload<Payload> payloads;
    /// The words of all payloads.
    std::uint32_t size;
  };

  void begin() override {
    fedIds_ = feds_.constant().ids;
    tables_.emplace(UnpackingTables(feds_.constant(), cabling_.constant(), gains_.constant(), settings_));
  }

  /// Finds the payloads. The device reads them where they lie in the event.
  Staged acquire(Step& step) const {
    std::array<std::span<const std::byte>, kFeds> fragments{};
    step.get(raw_).forEachFragment([&](unsigned fedId, std::span<const std::byte> fragment) {
      if (fedId - kFirstFed < kFeds) fragments[fedId - kFirstFed] = fragment;
    });
    FragmentErrors errors;
    std::size_t bytes = 0;
    const std::optional<std::uint32_t> trigger = checkTriggers_ ? commonTrigger(fragments) : std::nullopt;
    for (const unsigned fedId : fedIds_) {
      auto& fragment = fragments[fedId - kFirstFed];
      if (trigger && triggerOf(fragment).value_or(*trigger) != *trigger)
        errors.push_back({fedId, ErrorType::EventNumberMismatch});
      fragment = payloadOf(fedId, fragment, errors);
      bytes += fragment.size();
    }
    const std::size_t size = bytes / sizeof(std::uint32_t);
    if (size > maxWords_) {
      throw EventRefused("it has {} payload words, more than the {} that 'maxWords' allows", size, maxWords_);
    }
    step.put(fragmentErrors_, std::move(errors));

    std::span<const std::byte> event = step.get(raw_).bytes();
    Span<const std::uint32_t> words;
    if (event.size() <= 2 * bytes + kFramingBytes) {
      words = step.borrow<std::uint32_t>(event);
    } else {
      // Most of it belongs to other detectors.
      const auto joined = step.upload<std::uint32_t>(static_cast<std::uint32_t>(size));
      std::byte* next = std::as_writable_bytes(joined.host).data();
      for (const unsigned fedId : fedIds_) {
        auto& fragment = fragments[fedId - kFirstFed];
        std::ranges::copy(fragment, next);
        fragment = {std::exchange(next, next + fragment.size()), fragment.size()};
      }
      event = std::as_bytes(joined.host);
      words = joined.device;
    }

    const auto payloads = step.upload<Payload>(static_cast<std::uint32_t>(fedIds_.size()));
    std::uint32_t end = 0;
    for (std::size_t i = 0; i < fedIds_.size(); ++i) {
      const unsigned fedIndex = fedIds_[i] - kFirstFed;
      const auto payload = fragments[fedIndex];
      const auto first = static_cast<std::uint32_t>(payload.empty() ? 0 : (payload.data() - event.data()) / kWordBytes);
      const std::uint32_t begin = std::exchange(end, end + static_cast<std::uint32_t>(payload.size() / kWordBytes));
      payloads.host[i] = {end, fedIndex, first - begin};
    }
    return {words, payloads, end};
  }

  void produce(Step& step, const Staged& staged) const {
    const std::uint32_t words = staged.size;
    const Room errorRoom = step.room(errors_, words / 16 + 256);
    // A cluster has about four digis.
    const Room clusterRoom = step.room(clusterCount_, words / 3 + 256);
    const Digis& digis = step.put(digis_, {step.allocate<Digi>(words), step.list<WordError>(errorRoom.size)});
    const Clusters& clusters =
        step.put(clusters_, {step.list<Cluster>(clusterRoom.size), step.allocate<std::uint32_t>(kModules + 1),
                             step.allocate<ClusterCounts>(1)});
    const Unpacking unpacking{step.get(*tables_), staged.words, staged.payloads.device, digis, errorRoom};
    if (step.backend() == Backend::Cpu) {
      step.launch({}, ClusterOnHost{unpacking, clusters, clusterRoom});
      return;
    }

    const auto [units, scratch] = stageUnits(step, staged.payloads.host);
    const UnitClusters found{units, step.allocate<Cluster>(words), step.allocate<std::uint32_t>(units.size()),
                             step.zeroed<std::uint32_t>(kModules)};
    step.launch({units.size()}, FindClusters{unpacking, found, step.allocate<std::uint32_t>(scratch)});
    step.launch({(units.size() - 1) / GatherClusters::kUnitsPerBlock + 1},
                GatherClusters{found, words, clusters, clusterRoom});
  }

 private:
  static constexpr std::uint32_t kWordCeiling = 1U << 26;
  static constexpr int kWordBytes = sizeof(std::uint32_t);
  /// More than the headers and trailers of all pixel FEDs take.
  static constexpr std::size_t kFramingBytes = 64 * kFeds;

  /// The units, and the size of the work space that the large ones need.
  std::pair<Span<const Unit>, std::uint32_t> stageUnits(Step& step, std::span<const Payload> payloads) const {
    const auto& ends = tables_->host().unitEnds();
    const auto units = step.upload<Unit>(static_cast<std::uint32_t>(ends.size()));
    Unit next{};
    for (std::size_t i = 0; i < ends.size(); ++i) {
      next.end = payloads[ends[i] - 1].end;
      units.host[i] = next;
      const std::uint32_t size = next.end - next.begin;
      if (size > FindClusters::kSharedWords) next.scratch += size * FindClusters::kScratchPerWord;
      next.begin = next.end;
      next.firstPayload = ends[i];
    }
    return {units.device, next.scratch};
  }

  Reads<RawEvent> raw_ = input("raw");
  Needs<FedList> feds_ = condition();
  Needs<CablingMap> cabling_ = condition();
  Needs<Gains> gains_ = condition();
  Writes<Digis> digis_ = output("digis");
  Writes<Clusters> clusters_ = output("clusters");
  Writes<FragmentErrors> fragmentErrors_ = output("fragmentErrors");

  UnpackingSettings settings_{
      parameter("skipBadRocs", true, {"ignore the words of ROCs that the cabling marks as bad"}),
      parameter("recordErrors", true, {"list error words and invalid addresses; they never give a digi"}),
      {parameter("layer1ElectronsPerUnit", kLayer1ChargeScale.electronsPerUnit,
                 {"calibration slope in barrel layer 1", "e", 0, 1e4}),
       parameter("layer1Offset", kLayer1ChargeScale.offset, {"calibration offset in barrel layer 1", "e", -1e5, 1e5}),
       parameter("electronsPerUnit", kOuterChargeScale.electronsPerUnit, {"calibration slope elsewhere", "e", 0, 1e4}),
       parameter("offset", kOuterChargeScale.offset, {"calibration offset elsewhere", "e", -1e5, 1e5}),
       parameter("lowestPixelCharge", 100, {"a lower charge is raised to this", "e", 0, 65535}),
       parameter("layer1ClusterThreshold", 2000U, {"a cluster in barrel layer 1 must exceed this", "e", 0, 1e9}),
       parameter("clusterThreshold", 4000U, {"a cluster elsewhere must exceed this", "e", 0, 1e9}),
       parameter("saturate", false, {"a pixel's charge stops at 65,535 e, rather than wraps round"}) ? UINT16_MAX
                                                                                                     : INT32_MAX},
      parameter("recordFillers", true, {"gap and dummy words count as errors"}),
      parameter("countOnce", false, {"only the first word of a repeated pixel has a charge"})};
  bool checkTriggers_ =
      parameter("checkTriggers", false, {"a fragment with another trigger number than most is an error"});
  std::uint32_t maxWords_ =
      parameter("maxWords", 4'000'000U, {"an event with more payload words is refused", "", 0, kWordCeiling});
  Capacity errors_ = capacity("unpacking errors", "maxErrors", 4'000'000, kWordCeiling);
  Capacity clusterCount_ = capacity("clusters", "maxClusters", 250'000, kMaxHits);

  std::vector<unsigned> fedIds_;
  std::optional<ESProduct<UnpackingTables>> tables_;
};

}  // namespace
}  // namespace hitstream::pixel

HITSTREAM_PLUGIN(registry) {
  registry.add<hitstream::pixel::RawToCluster>("RawToCluster", "unpacks, calibrates and clusters the FEDs' words");
}
