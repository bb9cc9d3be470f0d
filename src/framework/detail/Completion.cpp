#include "hitstream/framework/detail/Completion.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <set>

#include "hitstream/framework/detail/Gate.h"

namespace hitstream::detail {

/// Runs a Derivation.
class Deriver : public Module {
 public:
  Boxed acquire(Step& step) const {
    return how->acquire != nullptr ? how->acquire(step, step.products_[from->index].get()) : Boxed(nullptr, nullptr);
  }

  void produce(Step& step, Boxed acquired) const {
    step.store(*to, how->produce(step.products_[from->index].get(), acquired.get()));
  }

  const Derivation* how = nullptr;
  const Port* from = nullptr;
  const Port* to = nullptr;
};

namespace {

class Completion {
 public:
  Completion(const Registry& registry, const ModuleList& modules, unsigned slots,
             const std::shared_ptr<const Menu>& menu)
      : registry_(registry), slots_(slots) {
    for (const ModuleConfig& config : modules) {
      if (!labels_.insert(config.label).second) throw InputError("two modules have the label '{}'", config.label);
      all_.push_back(registry.construct(config, slots, menu));
    }
    // First, so that the downloads of the outputs come behind it.
    if (menu && !all_.empty()) addGate(all_, menu);
  }

  std::vector<Instance> run() {
    for (const Instance& instance : all_) {
      for (Port& port : instance.declarations->ports) {
        if (port.followsHelpers) port.label = labelOnDevice(port.type, port.label);
      }
    }
    for (std::size_t i = 0; i < all_.size();) {
      std::optional<Instance> added = nextFor(*all_[i].declarations);
      if (!added) {
        ++i;
        continue;
      }
      added->declarations->config.place = all_[i].declarations->config.place;
      all_.insert(all_.begin() + static_cast<std::ptrdiff_t>(i), std::move(*added));
    }
    return std::move(all_);
  }

 private:
  template <class Is>
  const Port* findPort(Is is) const {
    for (const Instance& instance : all_) {
      const auto& ports = instance.declarations->ports;
      if (const auto port = std::ranges::find_if(ports, is); port != ports.end()) return &*port;
    }
    return nullptr;
  }

  bool isGiven(const Port& input) const {
    return findPort([&](const Port& port) { return gives(port, input); }) != nullptr;
  }

  /// The product that reaches the host under a label. A job can give a helper another one to download.
  std::string labelOnDevice(std::type_index type, const std::string& onHost) const {
    for (const Instance& instance : all_) {
      const auto& ports = instance.declarations->ports;
      if (!instance.declarations->isHelper || ports.size() != 2) continue;
      const auto read = std::ranges::find(ports, Port::Kind::Reads, &Port::kind);
      const auto written = std::ranges::find(ports, Port::Kind::Writes, &Port::kind);
      if (read == ports.end() || written == ports.end() || written->label != onHost) continue;
      if (std::strcmp(read->type.name(), type.name()) == 0) return read->label;
    }
    return onHost;
  }

  std::optional<Instance> nextFor(const Declarations& module) {
    for (const Port& input : module.ports) {
      if (input.kind != Port::Kind::Reads || isGiven(input)) continue;
      if (const Derivation* download = input.derivation) {
        const std::string from = labelOnDevice(download->from, input.label);
        if (isGiven({Port::Kind::Reads, download->from, "", from})) return derive(input, *download, from, "ToHost");
      }
      if (std::optional<Instance> helper = helperFor(input)) return helper;
      const Port* withColumns = findPort([&](const Port& port) {
        return port.kind == Port::Kind::Writes && port.label == input.label && port.derivation != nullptr;
      });
      if (input.type == typeid(Table) && withColumns != nullptr)
        return derive(input, *withColumns->derivation, input.label, "Table");
    }
    return std::nullopt;
  }

  /// One that gives the input, or a product whose Table it is.
  std::optional<Instance> helperFor(const Port& input) {
    const auto serves = [&](const Port& port) {
      const bool hasTable = port.kind == Port::Kind::Writes && port.derivation != nullptr && port.label == input.label;
      return gives(port, input) ||
             (input.type == typeid(Table) && hasTable && !isGiven({Port::Kind::Reads, port.type, "", port.label}));
    };
    for (const auto& [type, entry] : registry_.entries()) {
      if (entry.helperLabel.empty() || labels_.contains(entry.helperLabel)) continue;
      Instance helper = registry_.construct({type, entry.helperLabel}, slots_);
      if (std::ranges::none_of(helper.declarations->ports, serves)) continue;
      labels_.insert(entry.helperLabel);
      return helper;
    }
    return std::nullopt;
  }

  /// Its type is empty, since no job file can name it.
  Instance derive(const Port& wanted, const Derivation& how, const std::string& from, const char* suffix) {
    std::string label = wanted.label + suffix;
    while (!labels_.insert(label).second) label += '_';
    Registry own;
    own.addHelper<Deriver>("", "", label);
    Instance instance = own.construct({"", label}, slots_);
    auto& ports = instance.declarations->ports;
    auto& deriver = static_cast<Deriver&>(instance.adapter->module());
    deriver.how = &how;
    deriver.from = &ports.emplace_back(Port{Port::Kind::Reads, how.from, wanted.label, from});
    ports.back().derivation = how.before;
    deriver.to = &ports.emplace_back(Port{Port::Kind::Writes, wanted.type, wanted.label, wanted.label});
    ports.back().layout = how.layout;
    return instance;
  }

  const Registry& registry_;
  unsigned slots_;
  std::set<std::string> labels_;
  std::vector<Instance> all_;
};

}  // namespace

bool gives(const Port& giver, const Port& taker) {
  return !giver.takes() && giver.isCondition() == taker.isCondition() && giver.label == taker.label &&
         std::strcmp(giver.type.name(), taker.type.name()) == 0;
}

std::vector<Instance> constructAll(const Registry& registry, const ModuleList& modules, unsigned slots,
                                   const std::shared_ptr<const Menu>& menu) {
  return Completion(registry, modules, slots, menu).run();
}

}  // namespace hitstream::detail
