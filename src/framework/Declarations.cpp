#include "hitstream/framework/Declarations.h"

#include <cxxabi.h>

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

}  // namespace

std::string suggestion(const std::string& name, std::span<const std::string> candidates) {
  if (candidates.empty()) return "";
  const auto nearest = std::ranges::min_element(candidates, {}, [&](const auto& c) { return editDistance(name, c); });
  return fmt::format("; did you mean '{}'?", *nearest);
}

std::string Port::typeName() const {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  std::string text = demangled ? demangled.get() : type.name();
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
  const About& about = parameter.about;
  const auto* integer = std::get_if<std::int64_t>(&parameter.value);
  const auto* real = std::get_if<double>(&parameter.value);
  if (integer != nullptr || real != nullptr) {
    const double value = integer != nullptr ? static_cast<double>(*integer) : *real;
    const bool inRange = value >= about.min && value <= about.max;
    if (!inRange) {
      throw SettingError(parameter.name, fmt::format("the parameter '{}' is {}, but must be from {} to {}",
                                                     parameter.name, value, about.min, about.max));
    }
  }
  const auto* text = std::get_if<std::string>(&parameter.value);
  if (text != nullptr && !about.choices.empty() && std::ranges::find(about.choices, *text) == about.choices.end()) {
    throw SettingError(parameter.name, fmt::format("the parameter '{}' cannot be '{}'{}", parameter.name, *text,
                                                   suggestion(*text, about.choices)));
  }
  parameters.push_back(std::move(parameter));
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
    (port.kind == Port::Kind::Reads || port.kind == Port::Kind::Needs ? inputs : outputs).push_back(port.name);
  }
  for (const auto& entry : config.inputs) checkKnown("input", entry.first, inputs);
  for (const auto& entry : config.outputs) checkKnown("output", entry.first, outputs);
}

}  // namespace hitstream
