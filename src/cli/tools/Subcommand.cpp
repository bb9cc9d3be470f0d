#include "hitstream/cli/tools/Subcommand.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace hitstream {
namespace {

/// The head of a list through the objects themselves, so that nothing can fail before main.
const Subcommand*& newest() {
  static const Subcommand* head = nullptr;
  return head;
}

}  // namespace

Subcommand::Subcommand(const char* name, const char* summary, Declare declaration) noexcept
    : name_(name), summary_(summary), declare_(declaration), previous_(std::exchange(newest(), this)) {}

std::vector<const Subcommand*> Subcommand::all() {
  std::vector<const Subcommand*> found;
  for (const Subcommand* next = newest(); next != nullptr; next = next->previous_) found.push_back(next);
  std::ranges::sort(found, {}, [](const Subcommand* subcommand) { return std::string_view(subcommand->name()); });
  return found;
}

}  // namespace hitstream
