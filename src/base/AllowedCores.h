#pragma once

#include <filesystem>

namespace hitstream {

/// The cores that this thread may run on, or fewer if the CPU quota of its cgroups pays for no more. `system` holds
/// proc/ and sys/.
unsigned allowedCores(const std::filesystem::path& system = "/");

}  // namespace hitstream
