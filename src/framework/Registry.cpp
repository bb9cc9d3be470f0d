#include "hitstream/framework/Registry.h"

#include <dlfcn.h>

#include <algorithm>
#include <vector>

#include "hitstream/framework/Plugin.h"

namespace hitstream {
namespace fs = std::filesystem;

void Registry::insert(const std::string& type, Entry entry) {
  const auto [existing, added] = entries_.emplace(type, std::move(entry));
  if (!added) throw InputError("the module type '{}' is already defined by {}", type, existing->second.plugin);
}

fs::path Registry::standardDirectory() {
  static const char kAnchor = 0;
  Dl_info info{};
  if (dladdr(&kAnchor, &info) == 0) throw Error("cannot find the place of the framework's library");
  return fs::canonical(info.dli_fname).parent_path() / "hitstream";
}

void Registry::loadDirectory(const fs::path& directory) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(directory, error)) {
    if (entry.path().extension() == ".so") files.push_back(entry.path());
  }
  if (error) throw InputError("cannot read the plugin directory {}: {}", directory.string(), error.message());
  std::ranges::sort(files);
  for (const fs::path& file : files) loadPlugin(file);
}

void Registry::loadPlugin(const fs::path& file) {
  const std::string name = fs::weakly_canonical(fs::absolute(file));
  if (std::ranges::any_of(entries_, [&](const auto& entry) { return entry.second.plugin == name; })) return;
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw InputError("cannot load the plugin {}: {}", name, dlerror());
  const auto version = reinterpret_cast<int (*)()>(dlsym(library, "hitstreamInterfaceVersion"));
  const auto addModules = reinterpret_cast<void (*)(Registry&)>(dlsym(library, "hitstreamAddModules"));
  if (version == nullptr || addModules == nullptr) {
    throw InputError("{} is not a Hitstream plugin: it does not use HITSTREAM_PLUGIN", name);
  }
  if (version() != HITSTREAM_INTERFACE_VERSION) {
    throw InputError(
        "the plugin {} was built for interface version {}, but this Hitstream has version {}; build it again", name,
        version(), HITSTREAM_INTERFACE_VERSION);
  }
  loading_ = name;
  try {
    addModules(*this);
  } catch (...) {
    loading_.clear();
    rethrowWithContext("the plugin " + name);
  }
  loading_.clear();
}

Instance Registry::construct(const ModuleConfig& config, unsigned slots, std::shared_ptr<const Menu> menu) const {
  const auto context = [&](const std::string& place) {
    return fmt::format("{}{}module '{}'", place, place.empty() ? "" : ": ", config.label);
  };
  try {
    const auto entry = entries_.find(config.type);
    if (entry == entries_.end()) {
      std::vector<std::string> types;
      types.reserve(entries_.size());
      for (const auto& known : entries_) types.push_back(known.first);
      throw SettingError("type", fmt::format("no plugin has the type '{}'{}\nA plugin of your own needs --plugins DIR.",
                                             config.type, suggestion(config.type, types)));
    }
    Instance instance{std::make_unique<Declarations>(Declarations{config, slots}), nullptr};
    instance.declarations->menu = std::move(menu);
    Module::underConstruction() = instance.declarations.get();
    instance.adapter = entry->second.make();
    Module::underConstruction() = nullptr;
    instance.declarations->isHelper = !entry->second.helperLabel.empty();
    if (dynamic_cast<const Source*>(&instance.adapter->module()) != nullptr)
      EventChoice::declare(*instance.declarations);
    instance.declarations->checkAllUsed();
    return instance;
  } catch (const SettingError& error) {
    Module::underConstruction() = nullptr;
    const auto place = config.places.find(error.name());
    rethrowWithContext(context(place != config.places.end() ? place->second : config.place));
  } catch (...) {
    Module::underConstruction() = nullptr;
    rethrowWithContext(context(config.place));
  }
}

}  // namespace hitstream
