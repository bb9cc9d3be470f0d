#include "hitstream/framework/Module.h"

#include <charconv>

namespace hitstream {

Declarations*& Module::underConstruction() {
  thread_local Declarations* declarations = nullptr;  // NOLINT(misc-use-internal-linkage): it is local
  return declarations;
}

Module::Module() : declarations_(underConstruction()) {
  if (declarations_ == nullptr) throw Error("a module was constructed outside the registry");
}

Capacity Module::capacity(const std::string& what, const std::string& limitName, std::uint32_t limit,
                          std::uint32_t ceiling) {
  const About about{fmt::format("an event with more {} is refused", what), "", 1, static_cast<double>(ceiling)};
  return Capacity(
      declarations_->capacities.emplace_back(CapacityInfo{what, limitName, parameter(limitName, limit, about)}));
}

double Module::shortestDouble(float value) {
  const std::string text = fmt::format("{}", value);
  double result = value;
  std::from_chars(text.data(), text.data() + text.size(), result);
  return static_cast<float>(result) == value ? result : double{value};
}

}  // namespace hitstream
