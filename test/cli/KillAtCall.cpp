// Preloaded into a program, it kills that just before a chosen change to the file system. KILL_AT is "N TEXT": the Nth
// call whose name and path, as in "rename /a/b", hold TEXT.

#include <dlfcn.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string>

namespace {

template <class... Arguments>
int callUnlessChosen(const char* name, const char* path, Arguments... arguments) {
  static std::atomic<long> calls{0};
  if (const char* choice = std::getenv("KILL_AT")) {
    char* text = nullptr;
    const long chosen = std::strtol(choice, &text, 10);
    const bool matches = (std::string(name) + ' ' + path).find(text + 1) != std::string::npos;
    if (matches && ++calls == chosen) static_cast<void>(std::raise(SIGKILL));
  }
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones
extern "C" {
int mkdir(const char* path, mode_t mode) noexcept { return callUnlessChosen("mkdir", path, path, mode); }
int rename(const char* from, const char* to) noexcept { return callUnlessChosen("rename", to, from, to); }
int link(const char* from, const char* to) noexcept { return callUnlessChosen("link", to, from, to); }
int remove(const char* path) noexcept { return callUnlessChosen("remove", path, path); }
int unlink(const char* path) noexcept { return callUnlessChosen("unlink", path, path); }
int unlinkat(int folder, const char* path, int flags) noexcept {
  return callUnlessChosen("unlinkat", path, folder, path, flags);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
