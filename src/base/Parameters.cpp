#include "hitstream/base/Parameters.h"

namespace hitstream {

std::vector<std::string> Parameters::names() const {
  std::vector<std::string> result;
  result.reserve(values_.size());
  for (const auto& entry : values_) result.push_back(entry.first);
  return result;
}

void Parameters::refuse(const std::string& name, const char* expected) {
  throw SettingError(name, fmt::format("the parameter '{}' must be {}", name, expected));
}

}  // namespace hitstream
