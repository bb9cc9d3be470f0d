#include "hitstream/framework/detail/Gate.h"

#include <algorithm>

#include "hitstream/framework/Menu.h"

namespace hitstream::detail {
namespace {

/// The slot has decided the paths just before.
class Gate : public Module {
 public:
  bool produce(Step& step) const { return menu()->selects(step.decisions()); }
};

bool writesResults(const Instance& module) {
  return !module.adapter->isFilter() &&
         std::ranges::count(module.declarations->ports, Port::Kind::Writes, &Port::kind) == 0 &&
         std::ranges::count(module.declarations->files, FileUse::Kind::Output, &FileUse::kind) != 0;
}

std::ptrdiff_t placeOfFilter(const std::vector<Instance>& modules, const Path& path, const std::string& label) {
  const auto found = std::ranges::find(modules, label, &Instance::label);
  if (found != modules.end() && found->adapter->isFilter()) return found - modules.begin();
  std::vector<std::string> filters;
  for (const Instance& module : modules) {
    if (module.adapter->isFilter()) filters.push_back(module.label());
  }
  throw InputError("{}: the path '{}' names '{}', which is {}{}", path.place, path.name, label,
                   found != modules.end() ? "not a filter" : "no module of the job", suggestion(label, filters));
}

}  // namespace

void addGate(std::vector<Instance>& modules, const std::shared_ptr<const Menu>& menu) {
  std::ptrdiff_t end = 0;
  for (const Path& path : menu->paths()) {
    for (const std::string& label : path.filters) end = std::max(end, placeOfFilter(modules, path, label) + 1);
  }
  const auto outputs = std::ranges::stable_partition(modules.begin(), end != 0 ? modules.begin() + end : modules.end(),
                                                     std::not_fn(writesResults));
  Registry own;
  own.add<Gate>("", "");
  modules.insert(outputs.begin(), own.construct({"", kGateLabel}, modules.front().declarations->slots, menu));
}

}  // namespace hitstream::detail
