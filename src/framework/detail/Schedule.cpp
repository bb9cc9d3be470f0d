#include "hitstream/framework/detail/Schedule.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "hitstream/framework/Reusable.h"
#include "hitstream/framework/detail/Completion.h"
#include "hitstream/framework/detail/Gate.h"

namespace hitstream {
namespace {

/// Types are told apart by name, which also holds between plugins.
using Key = std::tuple<bool, std::string, std::string>;
Key keyOf(const Port& port) { return {port.isCondition(), port.type.name(), port.label}; }

struct Giver {
  unsigned node;
  const Port* port;
};

std::string describe(const Port& port) {
  return fmt::format("the {} {}{}", port.isCondition() ? "condition" : "product", port.typeName(),
                     port.label.empty() ? "" : fmt::format(" with the label '{}'", port.label));
}

[[noreturn]] void refuseMissing(const ModuleConfig& config, const Port& port, const std::map<Key, Giver>& givers) {
  std::vector<std::string> labels;
  for (const auto& entry : givers) {
    const Port& given = *entry.second.port;
    const bool canBeDerived = port.derivation != nullptr ? given.type == port.derivation->from
                                                         : port.type == typeid(Table) && given.derivation != nullptr;
    if (given.type == port.type || canBeDerived) labels.push_back(entry.second.port->label);
  }
  const auto found = config.places.find(port.name);
  const std::string& place = found != config.places.end() ? found->second : config.place;
  throw InputError("{}{}module '{}' takes {}, which no module gives{}", place, place.empty() ? "" : ": ", config.label,
                   describe(port), suggestion(port.label, labels));
}

void wireInputs(Schedule::Node& node, const std::map<Key, Giver>& givers, const EventSetup& setup) {
  for (Port& port : node.instance.declarations->ports) {
    if (!port.takes()) continue;
    const auto giver = givers.find(keyOf(port));
    if (giver == givers.end()) refuseMissing(node.instance.declarations->config, port, givers);
    port.index = giver->second.port->index;
    port.setup = &setup;
    port.layout = giver->second.port->layout;
    node.after.push_back(giver->second.node);
  }
}

}  // namespace

Schedule::Schedule(const Registry& registry, const ModuleList& job, unsigned slots, std::shared_ptr<const Menu> menu)
    : menu_(std::move(menu)) {
  for (Instance& instance : detail::constructAll(registry, job, slots, menu_)) nodes_.push_back({std::move(instance)});
  wire();
  if (menu_) wirePaths();
  sort();
  index();
}

// A module may have a thread that uses the choice, or the conditions of those before it.
Schedule::~Schedule() {
  while (!nodes_.empty()) nodes_.pop_back();
}

void Schedule::wire() {
  std::map<Key, Giver> givers;
  for (unsigned i = 0; i < nodes_.size(); ++i) {
    for (Port& port : nodes_[i].instance.declarations->ports) {
      if (port.takes()) continue;
      const auto [other, added] = givers.emplace(keyOf(port), Giver{i, &port});
      if (!added) {
        throw InputError("modules '{}' and '{}' both give {}", nodes_[other->second.node].label(), nodes_[i].label(),
                         describe(port));
      }
      port.index = port.isCondition() ? setup_.add(port.versions) : productCount_++;
      if (!port.isCondition()) nodes_[i].outputs.push_back(&port);
    }
    if (!nodes_[i].outputs.empty() && !nodes_[i].adapter().seesEvents()) {
      throw InputError("module '{}' has outputs, but no produce()", nodes_[i].label());
    }
  }
  for (Node& node : nodes_) wireInputs(node, givers, setup_);
}

unsigned Schedule::find(const std::string& label) const {
  return static_cast<unsigned>(std::ranges::find(nodes_, label, &Node::label) - nodes_.begin());
}

void Schedule::wirePaths() {
  for (const Node& node : nodes_) {
    if (std::ranges::count(node.outputs, Menu::kTable, &Port::label) == 0) continue;
    throw InputError("module '{}' gives a product '{}', which is the name of the paths' table", node.label(),
                     Menu::kTable);
  }
  const unsigned gate = find(detail::kGateLabel);
  for (const Path& path : menu_->paths()) {
    for (const std::string& label : path.filters) {
      const unsigned filter = find(label);
      if (!std::exchange(nodes_[filter].onPath, true)) nodes_[gate].after.push_back(filter);
    }
  }
  // A module behind the gate stays there even if a filter has to wait for a later one, unless it serves that filter.
  std::vector<bool> serves(nodes_.size());
  for (std::vector<unsigned> open{gate}; !open.empty();) {
    const unsigned node = open.back();
    open.pop_back();
    if (serves[node]) continue;
    serves[node] = true;
    open.insert(open.end(), nodes_[node].after.begin(), nodes_[node].after.end());
  }
  for (unsigned i = gate + 1; i < nodes_.size(); ++i) {
    if (!serves[i]) nodes_[i].after.push_back(gate);
  }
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
    if (node.adapter().isFilter() && !node.onPath) filters.push_back(position[i]);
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
    if (auto* source = dynamic_cast<Source*>(&node.adapter().module())) {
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
  if (menu_) {
    gate_ = find(detail::kGateLabel);
    for (const Path& path : menu_->paths()) {
      std::vector<unsigned>& filters = pathFilters_.emplace_back();
      for (const std::string& label : path.filters) filters.push_back(find(label));
    }
  }
  if (capacities_.size() > kMaxCapacities) {
    throw InputError("the modules declare {} capacities, but a job can have {}", capacities_.size(), kMaxCapacities);
  }
}

void Schedule::begin(const Rank& rank, std::span<const std::shared_ptr<Device>> slots) {
  std::vector<std::shared_ptr<Device>> devices;
  for (const auto& device : slots) {
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);
  }
  for (const Node& node : nodes_) {
    node.instance.declarations->rank = rank;
    node.instance.declarations->devices = devices;
    begin(node);
  }
}

void Schedule::begin(const Node& node) {
  try {
    if (&node.adapter().module() != source_) return node.adapter().module().begin();
    choice_ = std::make_unique<EventChoice>(*source_, node.declarations());
  } catch (const InputError&) {
    throw;
  } catch (...) {
    rethrowWithContext(fmt::format("module '{}'", node.label()));
  }
}

bool Schedule::renew(const Registry& registry) {
  const auto isSpent = [](const Node& node) {
    const auto* reusable = dynamic_cast<const Reusable*>(&node.adapter().module());
    return node.adapter().hasFinish() && (reusable == nullptr || !reusable->canRunAgain());
  };
  const auto isBound = [&](const Node& node) {
    const Declarations& module = node.declarations();
    return isSpent(node) && (&node.adapter().module() == source_ || !module.capacities.empty() ||
                             std::ranges::count(module.ports, Port::Kind::Provides, &Port::kind) != 0);
  };
  if (std::ranges::any_of(nodes_, isBound)) return false;
  for (Node& node : nodes_) {
    if (!isSpent(node)) continue;
    const Declarations& old = node.declarations();
    Instance fresh = registry.construct(old.config, old.slots, menu_);
    std::ranges::copy(old.ports, fresh.declarations->ports.begin());
    fresh.declarations->source = source_;
    fresh.declarations->rank = old.rank;
    fresh.declarations->devices = old.devices;
    node.outputs.clear();
    for (const Port& port : fresh.declarations->ports) {
      if (port.kind == Port::Kind::Writes) node.outputs.push_back(&port);
    }
    node.instance.adapter.reset();
    node.instance = std::move(fresh);
    begin(node);
  }
  return true;
}

}  // namespace hitstream
