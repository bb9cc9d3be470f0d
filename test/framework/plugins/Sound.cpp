#include "hitstream/framework/Plugin.h"

namespace hitstream::test {
namespace {

struct KeepEven : Module {
  Reads<std::uint64_t> total = input("total");

  bool produce(Step& step) const { return step.event().number % 2 == 0; }
};

}  // namespace
}  // namespace hitstream::test

HITSTREAM_PLUGIN(registry) { registry.add<hitstream::test::KeepEven>("KeepEven", "keeps events with even numbers"); }
