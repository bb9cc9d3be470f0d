#include "hitstream/kernel/Kernel.h"
#include "support/Catch.h"

namespace hitstream::test {
namespace {

struct Plain {
  static constexpr const char* kName = "Plain";
  void onHost(const KernelContext& /*context*/) const {}
};

struct Spreading : Plain {
  static constexpr unsigned kSpreadAlone = 4;
};

struct Wide;

struct Narrow : Plain {
  using Alone = Wide;
};

struct Wide : Narrow {
  static constexpr const char* kName = "Wide";
};

}  // namespace

TEST_CASE("a kernel describes its form for an event that is alone") {
  CHECK(kernelInfo<Plain>().alone == nullptr);

  const KernelInfo& spreading = kernelInfo<Spreading>();
  REQUIRE(spreading.alone != nullptr);
  CHECK(spreading.spread == 1);
  CHECK(spreading.alone->spread == 4);

  const KernelInfo& narrow = kernelInfo<Narrow>();
  REQUIRE(narrow.alone != nullptr);
  CHECK(std::string(narrow.alone->name) == "Wide");
  CHECK(narrow.alone->spread == 1);
}

}  // namespace hitstream::test
