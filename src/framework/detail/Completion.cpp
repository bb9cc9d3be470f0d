#include "hitstream/framework/detail/Completion.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <set>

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
  Completion(const Registry& registry, const ModuleList& modules, unsigned slots) : registry_(registry), slots_(slots) {
    for (const ModuleConfig& config : modules) {
      if (!labels_.insert(config.label).second) throw InputError("two modules have the label '{}'", config.label);
      all_.push_back(registry.construct(config, slots));
    }
  }

  std::vector<Instance> run() {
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

  std::optional<Instance> nextFor(const Declarations& module) {
    for (const Port& input : module.ports) {
      if (input.kind != Port::Kind::Reads || isGiven(input)) continue;
      const Derivation* download = input.derivation;
      if (download != nullptr && isGiven({Port::Kind::Reads, download->from, "", input.label})) {
        return derive(input, *download, "ToHost");
      }
      if (std::optional<Instance> helper = helperFor(input)) return helper;
      const Port* withColumns = findPort([&](const Port& port) {
        return port.kind == Port::Kind::Writes && port.label == input.label && port.derivation != nullptr;
      });
      if (input.type == typeid(Table) && withColumns != nullptr)
        return derive(input, *withColumns->derivation, "Table");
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
  Instance derive(const Port& wanted, const Derivation& how, const char* suffix) {
    std::string label = wanted.label + suffix;
    while (!labels_.insert(label).second) label += '_';
    Registry own;
    own.addHelper<Deriver>("", "", label);
    Instance instance = own.construct({"", label}, slots_);
    auto& ports = instance.declarations->ports;
    auto& deriver = static_cast<Deriver&>(instance.adapter->module());
    deriver.how = &how;
    deriver.from = &ports.emplace_back(Port{Port::Kind::Reads, how.from, wanted.label, wanted.label});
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

std::vector<Instance> constructAll(const Registry& registry, const ModuleList& modules, unsigned slots) {
  return Completion(registry, modules, slots).run();
}

}  // namespace hitstream::detail
