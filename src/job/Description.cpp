#include "hitstream/job/Description.h"

#include <toml++/toml.h>

#include <algorithm>

#include "hitstream/base/AllowedCores.h"
#include "hitstream/base/Files.h"
#include "hitstream/framework/EventProcessor.h"
#include "hitstream/framework/Registry.h"
#include "hitstream/job/detail/DeepKeys.h"
#include "hitstream/job/detail/MenuKeys.h"

namespace hitstream::job {
namespace {
namespace fs = std::filesystem;

constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20;
constexpr unsigned kMaxNesting = 8;

bool isBare(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
}

void checkLabel(const std::string& label, const std::string& place) {
  if (!label.empty() && std::ranges::all_of(label, isBare)) return;
  throw InputError("{}: '{}' cannot be a module's label; use letters, digits, _ and -", place, label);
}

/// Nothing if it is or holds a date or a time, or is nested too deeply.
std::optional<Setting> valueOf(const toml::node& node, unsigned depth = 0) {
  if (const auto* flag = node.as_boolean()) return flag->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* real = node.as_floating_point()) return real->get();
  if (const auto* text = node.as_string()) return text->get();
  if (depth == kMaxNesting || node.is_value()) return std::nullopt;
  bool sound = true;
  const auto inner = [&](const toml::node& member) {
    std::optional<Setting> value = valueOf(member, depth + 1);
    sound = sound && value;
    return std::move(value).value_or(false);
  };
  Setting::List list;
  Setting::Table table;
  if (node.is_array()) {
    for (const toml::node& element : *node.as_array()) list.push_back(inner(element));
  } else {
    for (const auto& [key, member] : *node.as_table()) table.emplace(key.str(), inner(member));
  }
  if (!sound) return std::nullopt;
  return node.is_array() ? Setting(std::move(list)) : Setting(std::move(table));
}

std::string textOf(const Edit::Value& setting, const std::string& key, const std::string& place) {
  if (setting.text) return *setting.text;
  if (const auto* text = setting.value.getIf<std::string>()) return *text;
  throw InputError("{}: '{}' must be a string", place, key);
}

void assign(Edit& edit, const std::string& key, const Edit::Value& setting, const std::string& place) {
  edit.places[key] = place;
  if (key == "type" || key == "before") {
    const std::string text = textOf(setting, key, place);
    if (text.empty()) throw InputError("{}: '{}' must not be empty", place, key);
    (key == "type" ? edit.type : edit.before) = text;
  } else if (key == "enabled") {
    const auto* flag = setting.value.getIf<bool>();
    if (flag == nullptr) throw InputError("{}: 'enabled' must be true or false", place);
    edit.enabled = *flag;
  } else if (key == "inputs" || key == "outputs") {
    throw InputError("{0}: '{1}' maps names to labels, as in {1}.tracks = \"myTracks\"", place, key);
  } else {
    edit.parameters.insert_or_assign(key, setting);
  }
}

void assignPort(Edit& edit, std::string_view side, const std::string& name, const Edit::Value& setting,
                const std::string& place) {
  edit.places[name] = place;
  (side == "inputs" ? edit.inputs : edit.outputs)[name] = textOf(setting, name, place);
}

/// toml++ sorts by key, but the order of the file is the order of the modules and of the paths.
std::vector<std::pair<std::string, const toml::node*>> inOrderOfFile(const toml::table& table) {
  std::vector<std::pair<std::string, const toml::node*>> members;
  for (const auto& [key, node] : table) members.emplace_back(key.str(), &node);
  std::ranges::sort(members,
                    [](const auto& a, const auto& b) { return a.second->source().begin < b.second->source().begin; });
  return members;
}

class Reader {
 public:
  explicit Reader(std::string name) : name_(std::move(name)) {}

  Description read(const toml::table& document) {
    for (const auto& [label, node] : inOrderOfFile(document)) {
      const toml::table* table = node->as_table();
      if (table == nullptr) {
        throw InputError("{}: '{}' must stand under a heading: [job], or a module's label such as [tracks]",
                         placeOf(*node), label);
      }
      if (label != "job") {
        readModule(label, *table);
        continue;
      }
      for (const auto& [key, value] : *table) readJobKey(std::string(key.str()), value);
    }
    return file_;
  }

 private:
  std::string placeOf(const toml::node& node) const { return fmt::format("{}:{}", name_, node.source().begin.line); }

  Edit::Value setting(const std::string& key, const toml::node& node) const {
    if (const auto value = valueOf(node)) return {*value};
    throw InputError(
        "{}: '{}' must be a number, a string, true or false, or lists and tables of those, at most {} deep",
        placeOf(node), key, kMaxNesting);
  }

  std::string text(const std::string& key, const toml::node& node) const {
    return textOf(setting(key, node), key, placeOf(node));
  }

  unsigned count(const std::string& key, const toml::node& node, std::int64_t least, std::int64_t most) const {
    const auto* value = node.as_integer();
    if (value != nullptr && value->get() >= least && value->get() <= most) return static_cast<unsigned>(value->get());
    throw InputError("{}: '{}' must be an integer from {} to {}", placeOf(node), key, least, most);
  }

  void readJobKey(const std::string& key, const toml::node& node) {
    if (key == "numberOfThreads") {
      file_.threads = count(key, node, 0, kMaxThreads);
    } else if (key == "numberOfStreams") {
      file_.streams = count(key, node, 0, kMaxStreams);
    } else if (key == "eventsPerLaunch") {
      file_.eventsPerLaunch =
          node.value<std::string>() == "auto" ? kAutomaticBatches : count(key, node, 1, kMaxEventsPerLaunch);
    } else if (key == "data") {
      file_.data = text(key, node);
    } else if (key == "events") {
      file_.edits.push_back({.defaults = {{key, text(key, node)}}, .place = placeOf(node)});
    } else if (key == "base") {
      const std::string base = text(key, node);
      if (base != "standard" && base != "general" && base != "none") {
        throw InputError(R"({}: 'base' must be "standard", "general" or "none", not "{}")", placeOf(node), base);
      }
      file_.fromStandard = base != "none";
      file_.fromGeneral = base == "general";
    } else if (key == "select" || key == "inputRate") {
      setMenuKey(file_, key, setting(key, node), placeOf(node));
    } else if (key == "keep") {
      if (!node.is_array()) throw InputError(R"({}: 'keep' is a list of tables, as in ["hits"])", placeOf(node));
      for (const toml::node& table : *node.as_array()) file_.keep.push_back(text(key, table));
    } else if (key == "paths") {
      readPaths(node);
    } else if (key == "plugins" && node.is_array()) {
      for (const toml::node& folder : *node.as_array()) file_.plugins.push_back(text(key, folder));
    } else if (key == "plugins") {
      file_.plugins.push_back(text(key, node));
    } else {
      const std::vector<std::string> keys{
          "numberOfThreads", "numberOfStreams", "eventsPerLaunch", "data",      "events", "base",
          "plugins",         "paths",           "select",          "inputRate", "keep"};
      throw InputError("{}: [job] has no key '{}'{}", placeOf(node), key, suggestion(key, keys));
    }
  }

  void readPaths(const toml::node& paths) {
    const auto tableOf = [&](const toml::node& node) -> const toml::table& {
      if (node.is_table()) return *node.as_table();
      throw InputError(R"({}: a path is a table, as in [job.paths.NAME] with filters = ["label"])", placeOf(node));
    };
    for (const auto& [name, node] : inOrderOfFile(tableOf(paths))) {
      PathEdit& path = file_.paths.emplace_back(PathEdit{.name = name, .place = placeOf(*node)});
      for (const auto& [tomlKey, value] : tableOf(*node)) {
        const std::string key(tomlKey.str());
        setPathKey(path, key, setting(key, value), placeOf(value));
      }
    }
  }

  void readModule(const std::string& label, const toml::table& table) {
    Edit& edit = file_.edits.emplace_back(Edit{.label = label, .place = placeOf(table)});
    checkLabel(label, edit.place);
    for (const auto& [tomlKey, node] : table) {
      const std::string key(tomlKey.str());
      if (node.is_table() && (key == "inputs" || key == "outputs")) {
        for (const auto& [port, value] : *node.as_table()) {
          const std::string name(port.str());
          assignPort(edit, key, name, setting(name, value), placeOf(value));
        }
      } else {
        assign(edit, key, setting(key, node), placeOf(node));
      }
    }
  }

  std::string name_;
  Description file_;
};

toml::table parseToml(std::string_view text, const std::string& name) {
  refuseDeepKeys(text, name);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: {}", name, error.source().begin.line, error.description());
  }
}

/// A TOML value, or else the text as a string.
Edit::Value settingOf(const std::string& text) {
  if (text.find('\n') != std::string::npos) return {text, text};
  try {
    const toml::table document = parseToml("value = " + text, "");
    const auto value = valueOf(*document.get("value"));
    if (value && value->getIf<std::string>() != nullptr) return {*value};
    return {value.value_or(text), text};
  } catch (const InputError&) {
    return {text, text};
  }
}

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(' ') - first + 1);
}

fs::path locate(const fs::path& file) {
  std::error_code error;
  if (file.has_parent_path() || fs::is_regular_file(file, error)) return file;
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(sharedDirectory() / "configs", error)) {
    if (entry.path().filename() == file || entry.path().stem() == file) return entry.path();
    names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  throw InputError("there is no job file '{}', here or among the shipped ones{}", file.string(),
                   suggestion(file.stem(), names));
}

}  // namespace

void Description::overlay(const Description& later) {
  fromStandard = fromStandard && later.fromStandard;
  if (later.threads) threads = later.threads;
  if (later.streams) streams = later.streams;
  if (later.eventsPerLaunch) eventsPerLaunch = later.eventsPerLaunch;
  if (!later.data.empty()) data = later.data;
  if (!later.defaultData.empty()) defaultData = later.defaultData;
  dataIsForced = dataIsForced || later.dataIsForced;
  onlySource = onlySource || later.onlySource;
  plugins.insert(plugins.end(), later.plugins.begin(), later.plugins.end());
  edits.insert(edits.end(), later.edits.begin(), later.edits.end());
  additions.insert(additions.end(), later.additions.begin(), later.additions.end());
  files.insert(files.end(), later.files.begin(), later.files.end());
  paths.insert(paths.end(), later.paths.begin(), later.paths.end());
  if (later.select) select = later.select;
  if (later.inputRate) inputRate = later.inputRate;
  for (const std::string& table : later.keep) {
    if (std::ranges::count(keep, table) == 0) keep.push_back(table);
  }
}

Description Description::spelledOut() const {
  if (!fromStandard) return *this;
  Description whole = readJobFile(sharedDirectory() / "configs/default.toml");
  // A user's mistake is never there.
  for (Edit& edit : whole.edits) {
    edit.place.clear();
    edit.places.clear();
  }
  whole.overlay(*this);
  return whole;
}

unsigned Description::threadCount() const {
  return threads == 0U ? std::min(allowedCores(), unsigned{kMaxThreads}) : threads.value_or(1);
}

std::string Description::dataDirectory() const {
  if (!data.empty()) return data;
  return defaultData.empty() ? (sharedDirectory() / "sample").string() : defaultData;
}

fs::path sharedDirectory() { return Registry::standardDirectory().parent_path().parent_path() / "share/hitstream"; }

Description parseJobFile(std::string_view text, const std::string& name) {
  return Reader(name).read(parseToml(text, name));
}

Edit editOf(const std::string& key, const Edit::Value& value, const std::string& place) {
  const std::size_t dot = key.find('.');
  if (dot == std::string::npos)
    throw InputError("{}: the form is MODULE.PARAMETER=VALUE, as in tracks.minHits=4", place);
  Edit edit{.label = trimmed(key.substr(0, dot)), .place = place};
  checkLabel(edit.label, place);
  if (edit.label == "job")
    throw InputError("{}: the keys of [job] have flags of their own, but for select and paths; see --help", place);
  const std::string name = trimmed(key.substr(dot + 1));
  if (name.starts_with("inputs.") || name.starts_with("outputs.")) {
    assignPort(edit, name.substr(0, name.find('.')), name.substr(name.find('.') + 1), value, place);
  } else {
    assign(edit, name, value, place);
  }
  return edit;
}

Description changeOf(const std::string& key, const Edit::Value& value, const std::string& place) {
  constexpr std::string_view kJob = "job.";
  constexpr std::string_view kPaths = "job.paths.";
  const std::string name = trimmed(key);
  Description change;
  if (name == "job.select" || name == "job.inputRate") {
    setMenuKey(change, name.substr(kJob.size()), value, place);
  } else if (name.starts_with(kPaths)) {
    const std::size_t dot = name.find('.', kPaths.size());
    if (dot == std::string::npos) throw InputError("{}: the form is job.paths.NAME.KEY=VALUE", place);
    change.paths.push_back({.name = name.substr(kPaths.size(), dot - kPaths.size()), .place = place});
    setPathKey(change.paths.back(), name.substr(dot + 1), value, place);
  } else {
    change.edits.push_back(editOf(key, value, place));
  }
  return change;
}

Description parseSetting(const std::string& setting) {
  const std::size_t equals = setting.find('=');
  const std::string key = equals != std::string::npos ? setting.substr(0, equals) : "";
  return changeOf(key, settingOf(trimmed(setting.substr(equals + 1))), "--set " + setting);
}

Description readJobFile(const fs::path& file) {
  const fs::path path = locate(file);
  std::error_code error;
  if (const auto size = fs::file_size(path, error); !error && size > kMaxFileBytes) {
    throw InputError("{} has {} bytes, which is too many for a job file", path.string(), size);
  }
  const auto bytes = readFile(path);
  if (bytes.empty()) throw InputError("the job file {} is empty", path.string());
  Description job = parseJobFile({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, path);
  if (!job.data.empty()) job.data = path.parent_path() / job.data;
  for (std::string& folder : job.plugins) folder = path.parent_path() / folder;
  job.files.push_back(path);
  if (!job.fromGeneral) return job;
  Description whole = readJobFile(sharedDirectory() / "configs/general.toml");
  whole.overlay(job);
  return whole;
}

}  // namespace hitstream::job
