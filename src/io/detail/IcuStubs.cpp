// What lets Debian's archive of ICU go into a shared library, and without its data. See cmake/Text.cmake.

#include <unicode/utypes.h>

#include <array>
#include <atomic>
#include <mutex>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
/// ICU takes data without a valid header for none.
alignas(16) [[gnu::visibility("hidden")]] extern const std::array<char, 64> U_ICUDATA_ENTRY_POINT{};
/// The archive expects these at a fixed distance from its code. Only its clocks read them.
[[gnu::visibility("hidden")]] long __wrap___timezone = 0;
[[gnu::visibility("hidden")]] std::array<const char*, 2> __wrap_tzname{"", ""};
}

// These replace the archive's locks, which expect libstdc++'s thread-local variables at a fixed place. With those,
// a program that already uses them, as Python does after `import pandas`, could not load this library.
#pragma GCC visibility push(hidden)
U_NAMESPACE_BEGIN
// NOLINTBEGIN(misc-use-internal-linkage): the names are part of the archive's symbols
struct UMutex {
  static void cleanup();
};
struct UInitOnce {
  static constexpr std::int32_t kDone = 2;
  std::atomic<std::int32_t> state;
};
// NOLINTEND(misc-use-internal-linkage)

namespace {
std::recursive_mutex onlyLock;  // NOLINT(*-non-const-global-variables)
}  // namespace

void UMutex::cleanup() {}
extern "C" void umtx_lock(UMutex* /*own*/) { onlyLock.lock(); }
extern "C" void umtx_unlock(UMutex* /*own*/) { onlyLock.unlock(); }

// NOLINTBEGIN(misc-use-internal-linkage)
/// True if the caller is to initialise, and then to call the next.
UBool umtx_initImplPreInit(UInitOnce& once) {
  onlyLock.lock();
  if (once.state != UInitOnce::kDone) return 1;
  onlyLock.unlock();
  return 0;
}

void umtx_initImplPostInit(UInitOnce& once) {
  once.state = UInitOnce::kDone;
  onlyLock.unlock();
}
// NOLINTEND(misc-use-internal-linkage)
U_NAMESPACE_END
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
