#include "hitstream/framework/detail/Schedule.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace hitstream {
namespace {

bool gives(const Port& port) { return port.kind == Port::Kind::Writes || port.kind == Port::Kind::Provides; }
bool isCondition(const Port& port) { return port.kind == Port::Kind::Needs || port.kind == Port::Kind::Provides; }

/// Types are told apart by name, which also holds between plugins.
using Key = std::tuple<bool, std::string, std::string>;
Key keyOf(const Port& port) { return {isCondition(port), port.type.name(), port.label}; }

struct Giver {
  unsigned node;
  const Port* port;
};

std::string describe(const Port& port) {
  return fmt::format("the {} {}{}", isCondition(port) ? "condition" : "product", port.typeName(),
                     port.label.empty() ? "" : fmt::format(" with the label '{}'", port.label));
}

[[noreturn]] void refuseMissing(const ModuleConfig& config, const Port& port, const std::map<Key, Giver>& givers) {
  std::vector<std::string> labels;
  for (const auto& entry : givers) {
    if (entry.second.port->type == port.type) labels.push_back(entry.second.port->label);
  }
  const auto found = config.places.find(port.name);
  const std::string& place = found != config.places.end() ? found->second : config.place;
  throw InputError("{}{}module '{}' takes {}, which no module gives{}", place, place.empty() ? "" : ": ", config.label,
                   describe(port), suggestion(port.label, labels));
}

void wireInputs(Schedule::Node& node, const std::map<Key, Giver>& givers, const EventSetup& setup) {
  for (Port& port : node.instance.declarations->ports) {
    if (gives(port)) continue;
    const auto giver = givers.find(keyOf(port));
    if (giver == givers.end()) refuseMissing(node.instance.declarations->config, port, givers);
    port.index = giver->second.port->index;
    port.setup = &setup;
    node.after.push_back(giver->second.node);
  }
}

}  // namespace

Schedule::Schedule(const Registry& registry, const Job& job, unsigned slots) {
  std::set<std::string> labels;
  for (const ModuleConfig& config : job) {
    if (!labels.insert(config.label).second) throw InputError("two modules have the label '{}'", config.label);
    nodes_.push_back({registry.construct(config, slots)});
  }
  wire();
  sort();
  index();
}

void Schedule::wire() {
  std::map<Key, Giver> givers;
  for (unsigned i = 0; i < nodes_.size(); ++i) {
    for (Port& port : nodes_[i].instance.declarations->ports) {
      if (!gives(port)) continue;
      const auto [other, added] = givers.emplace(keyOf(port), Giver{i, &port});
      if (!added) {
        throw InputError("modules '{}' and '{}' both give {}", nodes_[other->second.node].label(), nodes_[i].label(),
                         describe(port));
      }
      port.index = isCondition(port) ? setup_.add(port.versions) : productCount_++;
      if (!isCondition(port)) nodes_[i].outputs.push_back(&port);
    }
    if (!nodes_[i].outputs.empty() && !nodes_[i].worker().seesEvents()) {
      throw InputError("module '{}' has outputs, but no produce()", nodes_[i].label());
    }
  }
  for (Node& node : nodes_) wireInputs(node, givers, setup_);
}

void Schedule::sort() {
  std::vector<bool> placed(nodes_.size(), false);
  std::vector<unsigned> order;
  std::vector<unsigned> position(nodes_.size());
  const auto ready = [&](unsigned i) {
    return !placed[i] && std::ranges::all_of(nodes_[i].after, [&](unsigned other) { return placed[other]; });
  };
  while (order.size() < nodes_.size()) {
    unsigned next = 0;
    while (next < nodes_.size() && !ready(next)) ++next;
    if (next == nodes_.size()) refuseCycle(placed);
    placed[next] = true;
    position[next] = static_cast<unsigned>(order.size());
    order.push_back(next);
  }

  std::vector<Node> sorted;
  std::vector<unsigned> filters;
  for (const unsigned i : order) {
    Node& node = sorted.emplace_back(std::move(nodes_[i]));
    for (unsigned& other : node.after) other = position[other];
    node.after.insert(node.after.end(), filters.begin(), filters.end());
    if (node.worker().isFilter()) filters.push_back(position[i]);
  }
  nodes_ = std::move(sorted);
}

void Schedule::refuseCycle(const std::vector<bool>& placed) const {
  // Every module that is left waits for another one that is left, so following them must come round.
  std::vector<unsigned> path;
  auto current = static_cast<unsigned>(std::ranges::find(placed, false) - placed.begin());
  while (std::ranges::find(path, current) == path.end()) {
    path.push_back(current);
    current = *std::ranges::find_if(nodes_[current].after, [&](unsigned other) { return !placed[other]; });
  }
  std::string text;
  for (auto i = std::ranges::find(path, current); i != path.end(); ++i) {
    text += fmt::format("'{}' takes from ", nodes_[*i].label());
  }
  throw InputError("the modules form a cycle: {}'{}'", text, nodes_[current].label());
}

void Schedule::index() {
  for (const Node& node : nodes_) {
    if (auto* source = dynamic_cast<Source*>(&node.worker().module())) {
      if (source_ != nullptr) throw InputError("both '{}' and '{}' are sources", source_->label(), node.label());
      source_ = source;
    }
    for (CapacityInfo& capacity : node.instance.declarations->capacities) {
      capacity.id = static_cast<std::uint32_t>(capacities_.size());
      capacities_.push_back({&capacity, &node});
    }
  }
  if (source_ == nullptr) throw InputError("the job has no source of events");
  for (const Node& node : nodes_) node.instance.declarations->source = source_;
  if (capacities_.size() > kMaxCapacities) {
    throw InputError("the modules declare {} capacities, but a job can have {}", capacities_.size(), kMaxCapacities);
  }
}

void Schedule::begin() const {
  for (const Node& node : nodes_) {
    try {
      node.worker().module().begin();
    } catch (const InputError&) {
      throw;
    } catch (...) {
      rethrowWithContext(fmt::format("module '{}'", node.label()));
    }
  }
}

}  // namespace hitstream
