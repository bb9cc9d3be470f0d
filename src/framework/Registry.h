#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "hitstream/framework/detail/Adapter.h"

namespace hitstream {

/// A module that has been constructed, with what it declared.
struct Instance {
  // In this order, since the module points into its declarations.
  std::unique_ptr<Declarations> declarations;
  std::unique_ptr<Adapter> adapter;

  const std::string& label() const { return declarations->config.label; }
};

/// The types of module that a job can name.
class Registry {
 public:
  struct Entry {
    std::string description;
    std::string plugin;
    std::function<std::unique_ptr<Adapter>()> make;
    /// Empty unless it is a helper.
    std::string helperLabel{};
  };

  template <class M>
  void add(const std::string& type, const std::string& description) {
    insert(type, {description, loading_,
                  []() -> std::unique_ptr<Adapter> { return std::make_unique<detail::AdapterFor<M>>(); }});
  }

  /// The same for a program that hands each such module something, right after it is constructed.
  template <class M>
  void add(const std::string& type, const std::string& description, std::function<void(M&)> setUp) {
    insert(type, {description, loading_, [setUp = std::move(setUp)]() -> std::unique_ptr<Adapter> {
                    auto adapter = std::make_unique<detail::AdapterFor<M>>();
                    setUp(static_cast<M&>(adapter->module()));
                    return adapter;
                  }});
  }

  /// Adds a type of module that only passes on what others have found. The schedule adds one under `label` if a module
  /// reads what it gives, and no other gives that.
  template <class M>
  void addHelper(const std::string& type, const std::string& description, const std::string& label) {
    add<M>(type, description);
    entries_.at(type).helperLabel = label;
  }

  /// Loads every *.so in a directory. Plugins stay loaded until the process ends.
  void loadDirectory(const std::filesystem::path& directory);
  void loadPlugin(const std::filesystem::path& file);

  /// Where the plugins that come with Hitstream are, found from the place of this library.
  static std::filesystem::path standardDirectory();

  const std::map<std::string, Entry>& entries() const { return entries_; }

  /// Throws InputError for an unknown type, or a setting that the module does not accept.
  Instance construct(const ModuleConfig& config, unsigned slots, std::shared_ptr<const Menu> menu = {}) const;

 private:
  void insert(const std::string& type, Entry entry);

  std::map<std::string, Entry> entries_;
  /// The plugin that is adding its modules now.
  std::string loading_;
};

}  // namespace hitstream
