#include "hitstream/results/LooseTracks.h"

#include "hitstream/kernel/Team.h"

namespace hitstream::pixel {

void SelectLoose::onHost(const KernelContext& /*context*/) const { run(HostTeam{}); }

Pending<LooseTracks> downloadLoose(Step& step, const Tracks& all) {
  const auto numbers = step.list<std::uint32_t>(all.capacity());
  const LooseTracks loose{{step.column<Ntuplet>(numbers), step.column<TrackStatus>(numbers),
                           step.column<TrackFit>(numbers), all.id, all.hitsId},
                          numbers};
  step.launch(Blocks{1}, SelectLoose{all, loose});
  return step.download(loose);
}

const detail::Derivation* downloadOf(const Arrived<LooseTracks>* tag) {
  static const detail::Derivation kSelection{
      typeid(Tracks), nullptr,
      [](Step& step, const void* all) { return box(downloadLoose(step, *static_cast<const Tracks*>(all))); },
      detail::downloadOf(tag)->produce};
  return &kSelection;
}

}  // namespace hitstream::pixel
