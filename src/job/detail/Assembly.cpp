#include "hitstream/job/detail/Assembly.h"

#include <algorithm>
#include <ranges>

#include "hitstream/framework/detail/Completion.h"
#include "hitstream/framework/detail/Schedule.h"
#include "hitstream/job/detail/JobText.h"

namespace hitstream::job {
namespace {

/// Whether a key looks like a slip for "type", as "typ", "tpye" and "Type" do.
bool resemblesType(const std::string& key) {
  constexpr std::string_view kRest = "ype";
  if (key.size() > kRest.size() + 2 || !(key.starts_with('t') || key.starts_with('T'))) return false;
  return std::ranges::count_if(kRest, [&](char letter) { return key.find(letter) != std::string::npos; }) >= 2;
}

class Assembly {
 public:
  Assembly(const Registry& registry, const Description& description)
      : registry_(registry), description_(description.spelledOut()), menu_(description_.menu()) {}

  Assembled run() {
    for (const Edit& edit : description_.edits) {
      if (!edit.label.empty()) apply(edit);
    }
    removeDisabled();
    setUpSource();
    addEditedHelpers();
    for (const Edit& addition : description_.additions) add(addition);
    if (!waiting_.empty()) refuseUnknown(*waiting_.front());
    removeDisabled();
    distributeKept();
    const std::string data = distributeData();
    fillRecords(data);
    return {job_, data, menu_};
  }

 private:
  ModuleList::iterator find(const std::string& label) { return std::ranges::find(job_, label, &ModuleConfig::label); }
  Instance inspect(const ModuleConfig& module) const { return registry_.construct(module, 1); }

  bool takesText(const ModuleConfig& module, const std::string& name, const Setting& value = {}) const {
    const Instance instance = inspect(module);
    const ParameterInfo* declared = instance.declarations->findParameter(name);
    return declared != nullptr && declared->fallback.getIf<std::string>() != nullptr &&
           (!declared->takesList || value.getIf<Setting::List>() == nullptr);
  }

  std::vector<std::string> labels() const {
    std::vector<std::string> result;
    result.reserve(job_.size());
    for (const ModuleConfig& module : job_) result.push_back(module.label);
    return result;
  }

  static std::string placeOf(const Edit& edit, const std::string& key) {
    const auto found = edit.places.find(key);
    return found != edit.places.end() ? found->second : edit.place;
  }

  [[noreturn]] void refuseUnknown(const Edit& edit) const {
    std::vector<std::string> known = labels();
    for (const auto& [key, setting] : edit.parameters) {
      if (setting.value.getIf<Setting::Table>() != nullptr && std::ranges::count(known, key) != 0) {
        throw InputError("{0}: '{1}' is no module, but holds the table '{2}'; did you mean [{2}]?", placeOf(edit, key),
                         edit.label, key);
      }
      if (!resemblesType(key)) continue;
      throw InputError("{}: the new module '{}' has no type, but a key '{}'; did you mean 'type'?", placeOf(edit, key),
                       edit.label, key);
    }
    if (!edit.place.starts_with("--set")) known.emplace_back("job");
    throw InputError("{}: the job has no module '{}'{} (A new module needs a type.)", edit.place, edit.label,
                     suggestion(edit.label, known));
  }

  void apply(const Edit& edit) {
    auto module = find(edit.label);
    if (module == job_.end() && edit.type.empty()) {
      waiting_.push_back(&edit);
      return;
    }
    if (module == job_.end()) {
      create(edit.type, edit.label, placeOf(edit, "type"));
      module = find(edit.label);
    } else if (!edit.type.empty() && edit.type != module->type) {
      *module = {.type = edit.type, .label = edit.label, .place = placeOf(edit, "type")};
    }
    if (module->place.empty()) module->place = edit.place;
    change(*module, edit);
    if (edit.enabled) enabled_[edit.label] = *edit.enabled;
    if (!edit.before.empty()) moveBefore(edit);
  }

  void change(ModuleConfig& module, const Edit& edit) const {
    const auto set = [&](const std::string& name, const Setting& value) {
      module.parameters.set(name, value);
      module.places[name] = placeOf(edit, name);
    };
    for (const auto& [name, given] : edit.parameters) {
      set(name, given.text && takesText(module, name, given.value) ? Setting(*given.text) : given.value);
    }
    for (const auto& [name, value] : edit.defaults) {
      if (!module.parameters.contains(name)) set(name, value);
    }
    for (const auto& [name, label] : edit.inputs) module.inputs[name] = label;
    for (const auto& [name, label] : edit.outputs) module.outputs[name] = label;
    for (const auto& [name, place] : edit.places) module.places[name] = place;
  }

  /// Appends a module, with whatever was said about its label before it existed.
  void create(const std::string& type, const std::string& label, const std::string& place) {
    job_.push_back({.type = type, .label = label, .place = place});
    for (const Edit* edit : std::exchange(waiting_, {})) apply(*edit);
  }

  void moveBefore(const Edit& edit) {
    const ModuleConfig moved = *find(edit.label);
    job_.erase(find(edit.label));
    const auto target = find(edit.before);
    if (target == job_.end()) {
      throw InputError("{}: 'before' names '{}', which is not in the job so far{}", edit.places.at("before"),
                       edit.before, suggestion(edit.before, labels()));
    }
    job_.insert(target, moved);
  }

  void removeDisabled() {
    std::erase_if(job_, [&](const ModuleConfig& module) {
      const auto entry = enabled_.find(module.label);
      return entry != enabled_.end() && !entry->second;
    });
    enabled_.clear();
  }

  /// The choice of events stays.
  void replaceSource(ModuleConfig& source, const Edit& edit) const {
    const Instance old = inspect(source);
    source = {.type = edit.type, .label = source.label, .place = edit.place, .places = source.places};
    for (const ParameterInfo& parameter : old.declarations->parameters) {
      const bool isSet = old.declarations->config.parameters.contains(parameter.name);
      if (isSet && parameter.about.bearing == Bearing::Events) source.parameters.set(parameter.name, parameter.value);
    }
  }

  void setUpSource() {
    const auto source = std::ranges::find_if(job_, [&](const ModuleConfig& module) {
      return dynamic_cast<const Source*>(&inspect(module).adapter->module()) != nullptr;
    });
    if (source == job_.end()) throw InputError("the job has no source of events");
    // Conditions from one directory and events from another would be a trap, so the source's counts for all.
    if (!description_.dataIsForced) data_ = source->parameters.get<std::string>("data", "");
    if (data_.empty()) data_ = description_.dataDirectory();
    for (const Edit& edit : description_.edits) {
      if (!edit.label.empty() || !edit.defaults.empty()) continue;
      if (!edit.type.empty()) replaceSource(*source, edit);
      change(*source, edit);
    }
    // Of several defaults the last counts.
    for (const Edit& edit : std::views::reverse(description_.edits)) {
      if (edit.label.empty() && !edit.defaults.empty()) change(*source, edit);
    }
    if (source->parameters.contains("data")) source->parameters.set("data", data_);
    if (description_.onlySource) job_ = ModuleList{*source};
  }

  /// The schedule would add a helper only with its defaults.
  void addEditedHelpers() {
    for (const auto& [type, entry] : registry_.entries()) {
      if (std::ranges::count(waiting_, entry.helperLabel, &Edit::label) != 0) create(type, entry.helperLabel, "");
    }
  }

  bool fits(const Edit& addition) const {
    ModuleConfig config{addition.type, addition.label};
    change(config, addition);
    const Instance candidate = inspect(config);
    std::vector<Instance> others;
    others.reserve(job_.size());
    for (const ModuleConfig& module : job_) others.push_back(inspect(module));
    return std::ranges::all_of(candidate.declarations->ports, [&](Port port) {
      const bool wanted = port.takes();
      port.kind = port.isCondition() ? Port::Kind::Needs : Port::Kind::Reads;
      return wanted == std::ranges::any_of(others, [&](const Instance& other) {
               return std::ranges::any_of(other.declarations->ports,
                                          [&](const Port& own) { return detail::gives(own, port); });
             });
    });
  }

  void add(const Edit& addition) {
    const auto present = find(addition.label);
    if (addition.onlyIfPresent && (present == job_.end() || present->type != addition.type)) return;
    if (present == job_.end()) {
      if (addition.onlyIfItFits && !fits(addition)) return;
      create(addition.type, addition.label, addition.place);
    }
    const auto module = find(addition.label);
    if (module->type != addition.type) {
      throw InputError("{}: the label '{}' is that of the {} which {} adds", module->place, addition.label,
                       addition.type, addition.place);
    }
    change(*module, addition);
    if (!addition.beforeFilters) return;
    const auto isFilter = [&](const ModuleConfig& other) { return inspect(other).adapter->isFilter(); };
    std::rotate(std::find_if(job_.begin(), module, isFilter), module, module + 1);
  }

  void distributeKept() {
    if (description_.keep.empty()) return;
    for (ModuleConfig& module : job_) {
      if (!takesText(module, "keep")) continue;
      auto kept = module.parameters.get<std::string>("keep", "");
      for (const std::string& table : description_.keep) {
        if ((',' + kept + ',').find(',' + table + ',') == std::string::npos) kept += (kept.empty() ? "" : ",") + table;
      }
      module.parameters.set("keep", kept);
    }
  }

  std::string distributeData() {
    const auto readsData = [&](const ModuleConfig& module) {
      const auto bearing = [](const ParameterInfo& parameter) { return parameter.about.bearing; };
      const bool onlyRecords =
          std::ranges::count(inspect(module).declarations->parameters, Bearing::JobText, bearing) != 0;
      return takesText(module, "data") && !onlyRecords;
    };
    // A default that nothing reads must not be recorded.
    if (description_.data.empty() && std::ranges::none_of(job_, readsData)) return "";
    bool used = false;
    for (ModuleConfig& module : job_) {
      if (!takesText(module, "data")) continue;
      if (!module.parameters.contains("data")) module.parameters.set("data", data_);
      used = used || module.parameters.get<std::string>("data", "") == data_;
    }
    return used ? data_ : "";
  }

  void fillRecords(const std::string& data) {
    const JobRecord record = recordOf(Schedule(registry_, job_, 1, menu_), data);
    for (ModuleConfig& module : job_) {
      const Instance instance = inspect(module);
      for (const ParameterInfo& parameter : instance.declarations->parameters) {
        if (parameter.about.bearing == Bearing::JobText) module.parameters.set(parameter.name, record.job);
        if (parameter.about.bearing == Bearing::JobInputs) module.parameters.set(parameter.name, record.inputs);
      }
    }
  }

  const Registry& registry_;
  Description description_;
  std::shared_ptr<const Menu> menu_;
  ModuleList job_;
  std::string data_;
  std::map<std::string, bool> enabled_;
  /// Edits of modules that do not exist yet, but that may still be added.
  std::vector<const Edit*> waiting_;
};

}  // namespace

void loadPlugins(Registry& registry, const std::vector<std::string>& folders) {
  registry.loadDirectory(Registry::standardDirectory());
  for (const std::string& folder : folders) registry.loadDirectory(folder);
}

Assembled assemble(const Registry& registry, const Description& description) {
  return Assembly(registry, description).run();
}

}  // namespace hitstream::job
