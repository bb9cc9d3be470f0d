#include "hitstream/job/JobText.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <set>

#include "hitstream/framework/detail/Schedule.h"

namespace hitstream {
namespace {

bool takes(const Port& port) { return port.kind == Port::Kind::Reads || port.kind == Port::Kind::Needs; }
bool isCondition(const Port& port) { return port.kind == Port::Kind::Needs || port.kind == Port::Kind::Provides; }

std::string keyText(const std::string& name) {
  const bool bare = !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  });
  return bare ? name : literal(name);
}

std::string absolute(const std::string& path) { return literal(std::filesystem::absolute(path).string()); }

/// The description, followed by the unit and what the value may be.
std::string explain(const About& about) {
  std::string limits = about.unit;
  const auto add = [&](const std::string& text) { limits += (limits.empty() ? "" : ", ") + text; };
  if (std::isfinite(about.min) && std::isfinite(about.max)) {
    add(fmt::format("{:.10g} to {:.10g}", about.min, about.max));
  } else if (std::isfinite(about.min)) {
    add(fmt::format("at least {:.10g}", about.min));
  } else if (std::isfinite(about.max)) {
    add(fmt::format("at most {:.10g}", about.max));
  }
  for (const std::string& choice : about.choices) add(literal(choice));
  std::string text = about.description + (limits.empty() ? "" : " [" + limits + "]");
  std::ranges::replace(text, '\n', ' ');
  return text;
}

enum class Purpose : std::uint8_t { Dump, Provenance };

/// The parameters of a source that differ between the parts of one job, or between ways to read the same events.
constexpr std::array kReadingParameters{"input",      "preload", "preloadLimit", "readers",
                                        "skipEvents", "shard",   "jobEvents",    "events"};

bool isLeftOut(const ModuleConfig& module, const ParameterInfo& parameter, const std::string& data, Purpose purpose) {
  if (parameter.name == "data" && parameter.value.as<std::string>("") == data) return true;
  const bool records = module.type == "Hdf5Output" || module.type == "Histograms";
  if ((parameter.name == "job" || parameter.name == "conditions") && records) return true;
  if (isShippedSource(module) && std::ranges::count(kReadingParameters, parameter.name) != 0) {
    // A dump does not hold --maxEvents, unless a shard's bounds follow from it.
    return purpose == Purpose::Provenance ||
           (parameter.name == "jobEvents" && module.parameters.get<std::string>("shard", "").empty());
  }
  return purpose == Purpose::Provenance && parameter.name == "saveFailed";
}

std::string tableOf(const Declarations& module, const std::string& data, Purpose purpose) {
  std::string text = fmt::format("\n[{}]\ntype = {}\n", module.config.label, literal(module.config.type));
  for (const Port& port : module.ports) {
    // Ports of different types can share a name. That of a condition is usually empty.
    const std::string line =
        fmt::format("{}.{} = {}\n", takes(port) ? "inputs" : "outputs", keyText(port.name), literal(port.label));
    if (!(port.name.empty() && port.label.empty()) && text.find('\n' + line) == std::string::npos) text += line;
  }
  for (const ParameterInfo& parameter : module.parameters) {
    if (isLeftOut(module.config, parameter, data, purpose)) continue;
    const std::string line = keyText(parameter.name) + " = " + valueText(parameter.value);
    text += purpose == Purpose::Dump ? fmt::format("{:<34} # {}\n", line, explain(parameter.about)) : line + '\n';
  }
  return text;
}

bool onlyCopies(const Schedule::Node& node) {
  const std::string& type = node.instance.declarations->config.type;
  return type.empty() || node.declarations().isHelper;
}

bool providesConditions(const Schedule::Node& node) {
  return std::ranges::count(node.instance.declarations->ports, Port::Kind::Provides, &Port::kind) != 0;
}

std::string edgesTo(const Schedule& schedule, const Schedule::Node& node, const Port& input) {
  std::string text;
  for (const Schedule::Node& giver : schedule.nodes()) {
    for (const Port& port : giver.instance.declarations->ports) {
      if (takes(port) || isCondition(port) != isCondition(input) || port.index != input.index) continue;
      text += fmt::format("  {} -> {} [label={}{}];\n", literal(giver.label()), literal(node.label()),
                          literal(port.typeName() + (port.label.empty() ? "" : '\n' + port.label)),
                          isCondition(port) ? ", style=dashed" : "");
    }
  }
  return text;
}

const char* shapeOf(const Schedule::Node& node) {
  if (node.adapter().isFilter()) return "diamond";
  if (providesConditions(node)) return "ellipse";
  return node.isObserver() ? "note" : "box";
}

}  // namespace

bool isShippedSource(const ModuleConfig& module) { return module.type == "RawSource" || module.type == "HitsSource"; }

std::string literal(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      result += {'\\', c};
    } else if (c == '\n') {
      result += "\\n";
    } else if (std::iscntrl(static_cast<unsigned char>(c)) != 0) {
      result += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      result += c;
    }
  }
  return result + '"';
}

std::string valueText(const Setting& value) {
  if (const auto* text = value.getIf<std::string>()) return literal(*text);
  if (const auto* flag = value.getIf<bool>()) return *flag ? "true" : "false";
  if (const auto* integer = value.getIf<std::int64_t>()) return std::to_string(*integer);
  std::string text = fmt::format("{}", value.as<double>(""));
  if (text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

std::string dumpJob(const Schedule& schedule, const JobFile& settings, const std::string& data) {
  std::string text =
      fmt::format("[job]\nbase = \"none\"\nnumberOfThreads = {}\nnumberOfStreams = {}\neventsPerLaunch = {}\n",
                  settings.threads.value_or(1), settings.streams.value_or(0), settings.eventsPerLaunch.value_or(1));
  if (!data.empty()) text += "data = " + absolute(data) + '\n';
  std::string plugins;
  for (const std::string& folder : settings.plugins) plugins += (plugins.empty() ? "" : ", ") + absolute(folder);
  text += "plugins = [" + plugins + "]\n";
  for (const Schedule::Node& node : schedule.nodes())
    if (!node.declarations().config.type.empty()) text += tableOf(*node.instance.declarations, data, Purpose::Dump);
  text.pop_back();
  return text;
}

std::string provenance(const Schedule& schedule, const std::string& data) {
  const auto nodes = schedule.nodes();
  std::vector<bool> matters(nodes.size());
  std::string tables;
  for (std::size_t i = nodes.size(); i-- != 0;) {
    const Schedule::Node& node = nodes[i];
    if (!matters[i] && (node.isObserver() || onlyCopies(node)) && !providesConditions(node)) continue;
    for (const unsigned earlier : node.after) matters[earlier] = true;
    tables.insert(0, tableOf(*node.instance.declarations, data, Purpose::Provenance));
  }
  return "[job]\nbase = \"none\"\n" + tables;
}

std::string graphOf(const Schedule& schedule) {
  std::string text = "digraph job {\n";
  for (const Schedule::Node& node : schedule.nodes()) {
    const Declarations& module = *node.instance.declarations;
    text += fmt::format("  {} [label={}, shape={}];\n", literal(node.label()),
                        literal(node.label() + '\n' + module.config.type), shapeOf(node));
    for (const Port& port : module.ports) {
      if (takes(port)) text += edgesTo(schedule, node, port);
    }
    for (const unsigned earlier : std::set(node.after.begin(), node.after.end())) {
      const Schedule::Node& filter = schedule.nodes()[earlier];
      if (!filter.adapter().isFilter()) continue;
      text += fmt::format("  {} -> {} [style=dotted];\n", literal(filter.label()), literal(node.label()));
    }
  }
  return text + "}";
}

std::string describeType(const Registry& registry, const std::string& type) {
  constexpr std::array kVerbs{"reads", "writes", "needs", "provides"};
  constexpr std::array kTypes{"boolean", "integer", "real", "string"};
  const Instance instance = registry.construct({type, type}, 1);
  const Registry::Entry& entry = registry.entries().at(type);
  std::string text = fmt::format("{} ({}{}): {}\n", type, instance.adapter->isFilter() ? "a filter in " : "",
                                 std::filesystem::path(entry.plugin).filename().string(), entry.description);
  for (const Port& port : instance.declarations->ports) {
    text += fmt::format("  {:<8} {}{}\n", kVerbs.at(static_cast<std::size_t>(port.kind)), port.typeName(),
                        port.name.empty() ? "" : ' ' + literal(port.name));
  }
  for (const ParameterInfo& parameter : instance.declarations->parameters) {
    text += fmt::format("  {:<8} {:<34} {}\n", kTypes.at(parameter.fallback.variant().index()),
                        parameter.name + " = " + valueText(parameter.fallback), explain(parameter.about));
  }
  return text;
}

}  // namespace hitstream
