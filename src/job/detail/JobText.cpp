#include "hitstream/job/detail/JobText.h"

#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <set>
#include <sstream>

#include "hitstream/base/InputIdentity.h"
#include "hitstream/framework/EventProcessor.h"

namespace hitstream::job {
namespace {

constexpr std::size_t kElementsOnOneLine = 8;

std::string tomlText(const toml::node& node) {
  std::ostringstream text;
  text << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return text.str();
}

std::string literal(const std::string& text) { return tomlText(toml::value(text)); }

std::string keyText(const std::string& name) {
  const std::string line = tomlText(toml::table{{name, 0}});
  return line.substr(0, line.rfind(" = "));
}

/// For Graphviz.
std::string dotText(const std::string& line, const std::string& second = "") {
  const auto quote = [](const std::string& text) { return (std::ostringstream() << std::quoted(text)).str(); };
  std::string text = quote(line);
  if (!second.empty()) text.replace(text.size() - 1, 1, "\\n" + quote(second).substr(1));
  return text;
}

/// Throws if a job file would not give a string back as it is.
void refuseUnwritable(const Setting& value) {
  if (const auto* list = value.getIf<Setting::List>()) std::ranges::for_each(*list, refuseUnwritable);
  const auto* text = value.getIf<std::string>();
  if (text == nullptr) return;
  try {
    if (toml::parse("text = " + literal(*text))["text"].value<std::string>() == *text) return;
  } catch (const toml::parse_error&) {  // NOLINT(bugprone-empty-catch): the same fault
  }
  throw InputError("'{}' is not UTF-8, so no job file can hold it; rename it, or make a link to it", *text);
}

std::string absolute(const std::string& path) {
  const std::string whole = std::filesystem::absolute(path);
  refuseUnwritable(whole);
  return literal(whole);
}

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

bool isLeftOut(const ModuleConfig& module, const ParameterInfo& parameter, const std::string& data, Purpose purpose) {
  const Bearing bearing = parameter.about.bearing;
  if (isJobData(parameter, data) || bearing == Bearing::JobText || bearing == Bearing::JobInputs) return true;
  if (purpose == Purpose::Provenance) return bearing != Bearing::Results;
  // A dump does not hold --maxEvents, unless a shard's bounds follow from it.
  return bearing == Bearing::Events && parameter.name == "jobEvents" &&
         valueText(module.parameters.get<Setting>("shard", "")) == literal("");
}

std::string tableOf(const Declarations& module, const std::string& data, Purpose purpose) {
  // What the schedule has derived, it derives again.
  if (module.config.type.empty()) return "";
  std::string text = fmt::format("\n[{}]\ntype = {}\n", module.config.label, literal(module.config.type));
  for (const Port& port : module.ports) {
    // Not where the helpers have led it, from where they would lead it on.
    const auto wired = module.config.inputs.find(port.name);
    const std::string& asked = wired != module.config.inputs.end() ? wired->second : port.name;
    // Ports of different types can share a name. That of a condition is usually empty.
    const std::string line = fmt::format("{}.{} = {}\n", port.takes() ? "inputs" : "outputs", keyText(port.name),
                                         literal(port.followsHelpers ? asked : port.label));
    if (!(port.name.empty() && port.label.empty()) && text.find('\n' + line) == std::string::npos) text += line;
  }
  for (const ParameterInfo& parameter : module.parameters) {
    if (isLeftOut(module.config, parameter, data, purpose)) continue;
    if (purpose == Purpose::Dump) refuseUnwritable(parameter.value);
    const std::string line = keyText(parameter.name) + " = " + valueText(parameter.value);
    text += purpose == Purpose::Dump ? fmt::format("{:<34} # {}\n", line, explain(parameter.about)) : line + '\n';
  }
  return text;
}

bool providesConditions(const Schedule::Node& node) {
  return std::ranges::count(node.instance.declarations->ports, Port::Kind::Provides, &Port::kind) != 0;
}

std::string edgesTo(const Schedule& schedule, const Schedule::Node& node, const Port& input) {
  std::string text;
  for (const Schedule::Node& giver : schedule.nodes()) {
    for (const Port& port : giver.instance.declarations->ports) {
      if (port.takes() || port.isCondition() != input.isCondition() || port.index != input.index) continue;
      text += fmt::format("  {} -> {} [label={}{}];\n", dotText(giver.label()), dotText(node.label()),
                          dotText(port.typeName(), port.label), port.isCondition() ? ", style=dashed" : "");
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

std::string valueText(const Setting& value) {
  if (const auto* text = value.getIf<std::string>()) return literal(*text);
  if (const auto* flag = value.getIf<bool>()) return tomlText(toml::value(*flag));
  if (const auto* integer = value.getIf<std::int64_t>()) return tomlText(toml::value(*integer));
  if (const auto* real = value.getIf<double>()) {
    // toml++ would write 0.9 with 17 digits.
    const std::string text = fmt::format("{}", *real);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }
  std::vector<std::string> members;
  if (const auto* table = value.getIf<Setting::Table>()) {
    for (const auto& [key, member] : *table) members.push_back(keyText(key) + " = " + valueText(member));
    return fmt::format("{{{}}}", fmt::join(members, ", "));
  }
  for (const Setting& element : *value.getIf<Setting::List>()) members.push_back(valueText(element));
  return fmt::format("[{}]", fmt::join(members, members.size() > kElementsOnOneLine ? ",\n  " : ", "));
}

bool isJobData(const ParameterInfo& parameter, const std::string& data) {
  const auto* text = parameter.value.getIf<std::string>();
  return parameter.name == "data" && text != nullptr && *text == data;
}

std::string menuText(const Schedule& schedule) {
  const Menu* menu = schedule.menu();
  if (menu == nullptr) return "";
  std::string text;
  if (const auto& select = menu->select()) text += "select = " + literal(select->text) + '\n';
  if (const auto rate = menu->inputRate()) text += "inputRate = " + valueText(*rate) + '\n';
  for (const Path& path : menu->paths()) {
    text += fmt::format("\n[job.paths.{}]\nfilters = {}\nprescale = {}\n", path.name,
                        valueText(Setting::of(path.filters)), path.prescale);
  }
  return text;
}

std::string dumpJob(const Schedule& schedule, const Description& description, const std::string& data) {
  std::string text = fmt::format(
      "[job]\nbase = \"none\"\nnumberOfThreads = {}\nnumberOfStreams = {}\neventsPerLaunch = {}\n",
      description.threads.value_or(1), description.streams.value_or(0),
      description.eventsPerLaunch == kAutomaticBatches ? literal("auto")
                                                       : std::to_string(description.eventsPerLaunch.value_or(1)));
  if (!data.empty()) text += "data = " + absolute(data) + '\n';
  std::string plugins;
  for (const std::string& folder : description.plugins) plugins += (plugins.empty() ? "" : ", ") + absolute(folder);
  if (!description.keep.empty()) text += "keep = " + valueText(Setting::of(description.keep)) + '\n';
  text += "plugins = [" + plugins + "]\n" + menuText(schedule);
  for (const Schedule::Node& node : schedule.nodes()) text += tableOf(*node.instance.declarations, data, Purpose::Dump);
  text.pop_back();
  return text;
}

JobRecord recordOf(const Schedule& schedule, const std::string& data) {
  const auto nodes = schedule.nodes();
  std::vector<bool> matters(nodes.size());
  std::string tables;
  std::string inputs;
  for (std::size_t i = nodes.size(); i-- != 0;) {
    const Schedule::Node& node = nodes[i];
    if (!matters[i] && (node.isObserver() || node.declarations().isHelper) && !providesConditions(node)) continue;
    for (const unsigned earlier : node.after) matters[earlier] = true;
    tables.insert(0, tableOf(node.declarations(), data, Purpose::Provenance));
    if (dynamic_cast<const IdentifiesInput*>(&node.adapter().module()) != nullptr) continue;
    for (const FileUse& file : node.declarations().files) {
      if (file.kind == FileUse::Kind::Input) inputs += file.path.string() + '\n';
    }
  }
  return {data, "[job]\nbase = \"none\"\n" + menuText(schedule) + tables, inputs};
}

std::string graphOf(const Schedule& schedule) {
  std::string text = "digraph job {\n";
  for (const Schedule::Node& node : schedule.nodes()) {
    const Declarations& module = *node.instance.declarations;
    text += fmt::format("  {} [label={}, shape={}];\n", dotText(node.label()),
                        dotText(node.label(), module.config.type), shapeOf(node));
    for (const Port& port : module.ports) {
      if (port.takes()) text += edgesTo(schedule, node, port);
    }
    for (const unsigned earlier : std::set(node.after.begin(), node.after.end())) {
      const Schedule::Node& filter = schedule.nodes()[earlier];
      if (!filter.adapter().isFilter()) continue;
      text += fmt::format("  {} -> {} [style=dotted];\n", dotText(filter.label()), dotText(node.label()));
    }
  }
  return text + "}";
}

std::string describeType(const Registry& registry, const std::string& type) {
  constexpr std::array kVerbs{"reads", "writes", "needs", "provides"};
  constexpr std::array kTypes{"boolean", "integer", "real", "string", "list", "table"};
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

}  // namespace hitstream::job
