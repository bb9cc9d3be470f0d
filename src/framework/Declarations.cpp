#include "hitstream/framework/Declarations.h"

#include <cxxabi.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <numeric>

namespace hitstream {
namespace {

std::size_t editDistance(const std::string& a, const std::string& b) {
  const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (lower(c) == lower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

void checkKnown(const char* kind, const std::string& name, std::vector<std::string> known,
                std::initializer_list<const char*> alsoSuggested = {}) {
  if (std::ranges::find(known, name) != known.end()) return;
  known.insert(known.end(), alsoSuggested.begin(), alsoSuggested.end());
  throw SettingError(name, fmt::format("there is no {} '{}'{}", kind, name, suggestion(name, known)));
}

/// The limits hold for every member of a list or table.
void checkRange(const std::string& name, const Setting& setting, const About& about) {
  if (const auto* list = setting.getIf<Setting::List>()) {
    for (const Setting& element : *list) checkRange(name, element, about);
  } else if (const auto* table = setting.getIf<Setting::Table>()) {
    for (const auto& member : *table) checkRange(name, member.second, about);
  } else if (const auto* text = setting.getIf<std::string>()) {
    if (about.choices.empty() || std::ranges::find(about.choices, *text) != about.choices.end()) return;
    throw SettingError(
        name, fmt::format("the parameter '{}' cannot be '{}'{}", name, *text, suggestion(*text, about.choices)));
  } else if (setting.getIf<bool>() == nullptr) {
    const auto value = setting.as<double>(name);
    if (value >= about.min && value <= about.max) return;
    throw SettingError(name, fmt::format("the parameter '{}' is {}, but must be from {} to {}{}{}", name, value,
                                         about.min, about.max, about.unit.empty() ? "" : " ", about.unit));
  }
}

}  // namespace

std::string suggestion(const std::string& name, std::span<const std::string> candidates) {
  constexpr std::size_t kLongestName = 200;
  constexpr std::size_t kMostListed = 12;
  if (candidates.empty() || name.size() > kLongestName) return "";
  const auto nearest = std::ranges::min_element(candidates, {}, [&](const auto& c) { return editDistance(name, c); });
  if (2 * editDistance(name, *nearest) <= std::max(name.size(), nearest->size())) {
    return fmt::format("; did you mean '{}'?", *nearest);
  }
  return candidates.size() <= kMostListed ? fmt::format("; known are '{}'", fmt::join(candidates, "', '")) : "";
}

std::string Port::typeName() const {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  std::string text = demangled ? demangled.get() : type.name();
  if (text.starts_with("std::vector<")) text = text.substr(0, text.rfind(", std::allocator<")) + ">";
  for (const std::string prefix : {"hitstream::", "pixel::", "(anonymous namespace)::"}) {
    for (auto at = text.find(prefix); at != std::string::npos; at = text.find(prefix)) text.erase(at, prefix.size());
  }
  return text;
}

Port& Declarations::addPort(Port::Kind kind, std::type_index type, const std::string& name) {
  const auto& labels = kind == Port::Kind::Reads || kind == Port::Kind::Needs ? config.inputs : config.outputs;
  const auto renamed = labels.find(name);
  return ports.emplace_back(Port{kind, type, name, renamed != labels.end() ? renamed->second : name});
}

void Declarations::addParameter(ParameterInfo parameter) {
  checkRange(parameter.name, parameter.value, parameter.about);
  parameters.push_back(std::move(parameter));
}

const ParameterInfo* Declarations::findParameter(const std::string& name) const {
  const auto found = std::ranges::find(parameters, name, &ParameterInfo::name);
  return found != parameters.end() ? &*found : nullptr;
}

void Declarations::checkAllUsed() const {
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const ParameterInfo& parameter : parameters) names.push_back(parameter.name);
  for (const std::string& name : config.parameters.names()) {
    // A job file takes these keys in the same table as the parameters.
    checkKnown("parameter", name, names, {"type", "enabled", "before", "inputs", "outputs"});
  }

  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  for (const Port& port : ports) {
    (port.takes() ? inputs : outputs).push_back(port.name);
  }
  for (const auto& [name, label] : config.inputs) {
    if (name != label || std::ranges::count(dormantInputs, name) == 0) checkKnown("input", name, inputs);
  }
  for (const auto& entry : config.outputs) checkKnown("output", entry.first, outputs);
}

}  // namespace hitstream
