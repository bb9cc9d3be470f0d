#include "hitstream/ranges/Launch.h"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <climits>
#include <cstdlib>

#include "hitstream/base/Log.h"
#include "hitstream/framework/Registry.h"

namespace hitstream {
namespace {

/// The ranks that Open MPI's mpirun, MPICH's, or srun says it has started; 1 without any of them.
unsigned launchedRanks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const char* value = std::getenv(name);
    if (value == nullptr) continue;
    const std::string_view text = value;
    unsigned ranks = 1;
    std::from_chars(text.begin(), text.end(), ranks);
    return ranks;
  }
  return 1;
}

}  // namespace

std::unique_ptr<Network> joinMpi() {
  const std::filesystem::path path = Registry::standardDirectory().parent_path() / "libhitstream_mpi.so";
  if (!std::filesystem::exists(path)) {
    throw InputError("--mpi needs {}, but this build was made without MPI; see docs/building.md", path.string());
  }
  // MPI's own plugins may expect its symbols to be global. It leaves handlers behind, so it is never unloaded.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = library != nullptr ? dlsym(library, "hitstreamJoinMpi") : nullptr;
  if (entry == nullptr) throw InputError("--mpi needs the MPI that Hitstream was built with: {}", dlerror());
  std::unique_ptr<Network> network(reinterpret_cast<decltype(&hitstreamJoinMpi)>(entry)());
  if (!network) throw InputError("this MPI does not offer MPI_THREAD_SERIALIZED, which --mpi needs");
  if (network->ranks() == 1 && launchedRanks() > 1) {
    throw InputError(
        "{} ranks were started, but MPI sees one; use the launcher of the MPI that Hitstream was built with",
        launchedRanks());
  }
  return network;
}

void warnOfOtherRanks() {
  if (launchedRanks() <= 1) return;
  logWarning("this is one of {} ranks, but without --mpi they do not share the events", launchedRanks());
}

std::string hostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "an unnamed host";
}

}  // namespace hitstream
