#if HITSTREAM_CATCH_VERSION >= 3
#include <catch2/catch_session.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using Listener = Catch::EventListenerBase;
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
using Listener = Catch::TestEventListenerBase;
#endif

#include "hitstream/base/Log.h"
#include "support/Catch.h"

namespace {

struct Outcome {
  bool skipped = false;
  bool checked = false;
};

Outcome& outcome() {
  static Outcome instance;
  return instance;
}

struct AssertionCounter : Listener {
  using Listener::Listener;
  void testRunEnded(const Catch::TestRunStats& stats) override {
    outcome().checked = stats.totals.assertions.total() != 0;
  }
};

}  // namespace

CATCH_REGISTER_LISTENER(AssertionCounter)

void hitstream::test::skip(const std::string& reason) {
  outcome().skipped = true;
  report("skipped: {}", reason);
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  // Catch2 3.7 tells CTest this code, whatever the test's properties say.
  constexpr int kSkipped = 4;
  if (Catch::Session().run(argc, argv) != 0) return 1;
  return outcome().skipped && !outcome().checked ? kSkipped : 0;
}
