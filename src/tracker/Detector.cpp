#include "hitstream/tracker/Detector.h"

#include <dlfcn.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <optional>

#include "hitstream/base/Error.h"
#include "hitstream/base/Files.h"
#include "hitstream/io/TextLines.h"

namespace hitstream::pixel {
namespace {

constexpr std::size_t kMaxPageBytes = std::size_t{1} << 20;
/// toml++ recurses once for each part of a dotted key. The longest sound page has half as many.
constexpr std::ptrdiff_t kMaxDots = 4096;
constexpr std::size_t kMaxFieldPoints = 512;
/// In cm.
constexpr double kFarthestOnPage = 1e4;
constexpr double kLeastRadius = 0.01;
constexpr double kFinestResolution = 1e-6;
constexpr double kCoarsestResolution = 10;

using Keys = std::initializer_list<std::string_view>;

class PageReader {
 public:
  explicit PageReader(std::string name) : name_(std::move(name)) {}

  Detector read(const toml::table& page) {
    onlyKeys(page, "the page", {"name", "unit", "field", "minPt", "beam", "cylinders", "discs", "layers"});
    detector_.name = std::filesystem::path(name_).stem();
    if (const toml::node* name = page.get("name")) {
      if (!name->is_string()) fail(*name, "'name' must be a string");
      detector_.name = name->as_string()->get();
    }
    readUnit(needed(page, "unit", R"(as in unit = "mm")"));
    readField(needed(page, "field", "in tesla, as in field = 2.0"));
    if (const toml::node* minPt = page.get("minPt")) detector_.minPt = number(*minPt, "minPt", 0.01, 1e4);
    readBeam(tableAt(page, "beam"));
    const toml::table& cylinders = tableAt(page, "cylinders");
    const toml::table& discs = tableAt(page, "discs");
    onlyKeys(cylinders, "'cylinders'",
             {"z", "thickness", "resolution", "material", "efficiency", "depthInPixels", "widthInPixels", "volume"});
    onlyKeys(discs, "'discs'",
             {"r", "thickness", "resolution", "material", "efficiency", "depthInPixels", "widthInPixels", "volume"});

    const toml::node& layers = needed(page, "layers", "as in layers = [{ r = 30, z = [-200, 200] }]");
    const toml::array* list = layers.as_array();
    if (list == nullptr || list->empty()) fail(layers, "'layers' must be a list of at least one layer");
    if (list->size() > Detector::kMaxLayers) {
      fail(layers, fmt::format("there are {} layers, and a detector may have {}", list->size(), Detector::kMaxLayers));
    }
    for (const toml::node& layer : *list) {
      if (!layer.is_table()) fail(layer, "a layer must be a table, as in { r = 30, z = [-200, 200] }");
      addLayer(*layer.as_table(), cylinders, discs);
    }
    return detector_;
  }

 private:
  [[noreturn]] void fail(const toml::node& node, std::string_view cause) const {
    throw InputError("{}:{}: {}", name_, node.source().begin.line, cause);
  }

  void onlyKeys(const toml::table& table, std::string_view what, Keys keys) const {
    for (const auto& [key, node] : table) {
      if (std::ranges::count(keys, key.str()) != 0) continue;
      const bool strayed = key == "layers" || key == "unit" || key == "field";
      fail(node, fmt::format("{} has no key '{:.40}'; {}", what, key.str(),
                             strayed ? "it must stand above the first [heading]"
                                     : fmt::format("its keys are {}", fmt::join(keys.begin(), keys.end(), ", "))));
    }
  }

  const toml::node& needed(const toml::table& page, std::string_view key, std::string_view example) const {
    if (const toml::node* node = page.get(key)) return *node;
    throw InputError("{}: the page needs '{}', {}, above any [heading]", name_, key, example);
  }

  const toml::table& tableAt(const toml::table& page, std::string_view key) const {
    const toml::node* node = page.get(key);
    if (node == nullptr) return none_;
    if (!node->is_table()) fail(*node, fmt::format("'{}' must be a table, as in {{ key = value }}", key));
    return *node->as_table();
  }

  /// The limits are in units of `scale` times the page's.
  float number(const toml::node& node, std::string_view key, double low, double high, double scale = 1) const {
    const std::optional<double> value = node.is_number() ? node.value<double>() : std::nullopt;
    if (value && *value >= low / scale && *value <= high / scale) return static_cast<float>(*value * scale);
    fail(node, fmt::format("'{}' must be a number from {:g} to {:g}", key, low / scale, high / scale));
  }

  float length(const toml::node& node, std::string_view key, double low = -kFarthestOnPage,
               double high = kFarthestOnPage) const {
    return number(node, key, low, high, detector_.unit);
  }

  std::int32_t integer(const toml::node& node, std::string_view key, std::int32_t high) const {
    const auto* value = node.as_integer();
    if (value != nullptr && value->get() >= 0 && value->get() <= high) return static_cast<std::int32_t>(value->get());
    fail(node, fmt::format("'{}' must be a whole number from 0 to {}", key, high));
  }

  const toml::array& tuple(const toml::node& node, std::size_t size, std::string_view form) const {
    if (!node.is_array() || node.as_array()->size() != size) fail(node, form);
    return *node.as_array();
  }

  void readUnit(const toml::node& node) {
    const std::optional<double> unit = Detector::unitOf(node.value_or(std::string()));
    if (!unit) fail(node, R"('unit' must be "mm", "cm" or "m")");
    detector_.unit = *unit;
  }

  void readField(const toml::node& node) {
    const auto tesla = [&](const toml::node& value) {
      return number(value, "field", -Detector::kMaxTesla, Detector::kMaxTesla);
    };
    const toml::array* points = node.as_array();
    if (points == nullptr) {
      detector_.field = {{0, tesla(node)}};
      return;
    }
    if (points->empty() || points->size() > kMaxFieldPoints) {
      fail(node, fmt::format("a table of the field must have from 1 to {} points", kMaxFieldPoints));
    }
    for (const toml::node& element : *points) {
      const toml::array& point = tuple(element, 2, "a point of the field must be [z, tesla]");
      const float z = length(point[0], "z");
      if (!detector_.field.empty() && z <= detector_.field.back().z) fail(element, "z must rise along the field");
      detector_.field.push_back({z, tesla(point[1])});
    }
  }

  void readBeam(const toml::table& table) {
    onlyKeys(table, "'beam'", {"position", "width", "length", "slopes"});
    BeamSpot& beam = detector_.beam;
    beam = {.position = {0, 0, 0}, .sigmaZ = 5, .widthX = 0.0015F, .widthY = 0.0015F};
    if (const toml::node* node = table.get("position")) {
      const toml::array& at = tuple(*node, 3, "the beam's 'position' must be [x, y, z]");
      beam.position = {length(at[0], "position"), length(at[1], "position"), length(at[2], "position")};
    }
    if (const toml::node* node = table.get("slopes")) {
      const toml::array& slopes = tuple(*node, 2, "the beam's 'slopes' must be [dx/dz, dy/dz]");
      beam.slopeX = number(slopes[0], "slopes", -BeamSpot::kSteepest, BeamSpot::kSteepest);
      beam.slopeY = number(slopes[1], "slopes", -BeamSpot::kSteepest, BeamSpot::kSteepest);
    }
    if (const toml::node* node = table.get("width")) beam.widthX = beam.widthY = length(*node, "width", 0);
    if (const toml::node* node = table.get("length")) beam.sigmaZ = length(*node, "length", 0);
  }

  void addLayer(const toml::table& table, const toml::table& cylinders, const toml::table& discs) {
    onlyKeys(table, "a layer",
             {"r", "z", "thickness", "resolution", "material", "efficiency", "depthInPixels", "widthInPixels", "volume",
              "id", "modules"});
    const bool isDisc = table["z"].is_number();
    if (isDisc == table["r"].is_number()) {
      fail(table,
           "a layer is a cylinder, as in { r = 30, z = [-200, 200] }, or a disc, as in { z = 250, r = [30, 160] }");
    }
    const auto find = [&](std::string_view key) {
      return table.contains(key) ? table.get(key) : (isDisc ? discs : cylinders).get(key);
    };
    const auto need = [&](std::string_view key) -> const toml::node& {
      if (const toml::node* node = find(key)) return *node;
      fail(table, fmt::format("the layer needs '{}', here or in '{}'", key, isDisc ? "discs" : "cylinders"));
    };

    Layer layer{.shape = isDisc ? Layer::Shape::Disc : Layer::Shape::Cylinder};
    layer.position = isDisc ? length(need("z"), "z") : length(need("r"), "r", kLeastRadius);
    const std::string_view across = isDisc ? "r" : "z";
    const std::string form = fmt::format("the extent '{}' must be [low, high], with low below high", across);
    const toml::array& extent = tuple(need(across), 2, form);
    layer.low = length(extent[0], across, isDisc ? 0 : -kFarthestOnPage);
    layer.high = length(extent[1], across, isDisc ? 0 : -kFarthestOnPage);
    if (layer.low >= layer.high) fail(extent, form);
    layer.thickness = length(need("thickness"), "thickness", 0);
    if (!isDisc && layer.thickness / 2 >= layer.position) fail(table, "the cylinder is thicker than its diameter");
    readResolution(need("resolution"), layer);
    layer.material = number(need("material"), "material", 0, 1);
    if (const toml::node* node = find("efficiency")) layer.efficiency = number(*node, "efficiency", 0.01, 1);
    if (const toml::node* node = find("depthInPixels")) layer.depthInPixels = number(*node, "depthInPixels", 0, 1000);
    if (const toml::node* node = find("widthInPixels")) layer.widthInPixels = number(*node, "widthInPixels", 0, 1000);
    readIds(table, find("volume"), layer);
    refuseClashes(table, layer);
    detector_.layers.push_back(layer);
    tables_.push_back(&table);
  }

  void readResolution(const toml::node& node, Layer& layer) const {
    const auto error = [&](const toml::node& value) {
      return length(value, "resolution", kFinestResolution, kCoarsestResolution);
    };
    if (!node.is_array()) {
      layer.resolutionPhi = layer.resolutionAlong = error(node);
      return;
    }
    const toml::array& pair = tuple(node, 2, "'resolution' must be a number, or [along the azimuth, along z or r]");
    layer.resolutionPhi = error(pair[0]);
    layer.resolutionAlong = error(pair[1]);
  }

  void readIds(const toml::table& table, const toml::node* volume, Layer& layer) const {
    for (const std::string_view key : {"id", "modules"}) {
      if (tables_.empty() || table.contains(key) == tables_[0]->contains(key)) continue;
      fail(table, fmt::format("either all layers have '{}', or none", key));
    }
    if (volume != nullptr) layer.volume = integer(*volume, "volume", INT32_MAX);
    const toml::node* id = table.get("id");
    layer.id = id != nullptr ? integer(*id, "id", INT32_MAX) : static_cast<std::int32_t>(tables_.size());
    const toml::node* modules = table.get("modules");
    if (modules == nullptr) return;
    constexpr std::string_view kForm = "'modules' must be [first, last]";
    const toml::array& range = tuple(*modules, 2, kForm);
    const std::int32_t first = integer(range[0], "modules", UINT16_MAX);
    const std::int32_t last = integer(range[1], "modules", UINT16_MAX);
    if (last < first) fail(range, kForm);
    layer.firstModule = static_cast<std::uint32_t>(first);
    layer.modules = static_cast<std::uint32_t>(last - first + 1);
  }

  void refuseClashes(const toml::table& table, const Layer& layer) const {
    for (std::size_t i = 0; i < tables_.size(); ++i) {
      const Layer& other = detector_.layers[i];
      const auto refuse = [&](std::string_view what) {
        fail(table, fmt::format("layer {}, in line {}, already has {}", i, tables_[i]->source().begin.line, what));
      };
      if (other.volume == layer.volume && other.id == layer.id) {
        refuse(fmt::format("volume {} and id {}", layer.volume, layer.id));
      }
      const std::uint32_t shared = std::max(other.firstModule, layer.firstModule);
      if (shared < std::min(other.firstModule + other.modules, layer.firstModule + layer.modules)) {
        refuse(fmt::format("module {}", shared));
      }
      if (other.shape == layer.shape && other.position == layer.position && other.low == layer.low &&
          other.high == layer.high) {
        refuse("this place and extent");
      }
    }
  }

  std::string name_;
  toml::table none_;
  Detector detector_;
  /// Of the layers so far.
  std::vector<const toml::table*> tables_;
};

std::filesystem::path shippedPages() {
  static const char kAnchor = 0;
  Dl_info library{};
  if (dladdr(&kAnchor, &library) == 0) throw Error("cannot find the place of the tracker's library");
  return std::filesystem::canonical(library.dli_fname).parent_path().parent_path() / "share/hitstream/detectors";
}

}  // namespace

std::optional<double> Detector::unitOf(std::string_view name) {
  if (name == "mm") return 0.1;
  if (name == "cm") return 1;
  return name == "m" ? std::optional(100.) : std::nullopt;
}

Detector Detector::parse(std::string_view text, const std::string& name) {
  std::string page;
  std::ptrdiff_t dots = 0;
  for (TextLines lines(name, bytesOf(std::as_bytes(std::span(text)))); lines.next();) {
    page.append(lines.text()).push_back('\n');
    dots += std::ranges::count(lines.text(), '.');
    if (dots <= kMaxDots) continue;
    throw InputError("{}:{}: the page is too long; a detector may have {} layers and {} points of the field", name,
                     lines.number(), kMaxLayers, kMaxFieldPoints);
  }
  try {
    return PageReader(name).read(toml::parse(page));
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}: {}", name, error.source().begin.line, error.description());
  }
}

Detector Detector::read(const std::filesystem::path& path) {
  std::error_code error;
  if (const auto size = std::filesystem::file_size(path, error); !error && size > kMaxPageBytes) {
    throw InputError("{} has {} bytes, which is too many for the page of a detector", path.string(), size);
  }
  const std::vector<std::byte> bytes = readFile(path);
  return parse({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, path);
}

std::filesystem::path Detector::locate(const std::filesystem::path& nameOrFile) {
  if (nameOrFile.has_parent_path() || nameOrFile.has_extension()) return nameOrFile;
  std::error_code error;
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(shippedPages(), error)) {
    if (entry.path().stem() == nameOrFile) return entry.path();
    names.push_back(entry.path().stem());
  }
  if (std::filesystem::is_regular_file(nameOrFile, error)) return nameOrFile;
  std::ranges::sort(names);
  throw InputError("there is no detector '{}'; give a FILE.toml, or one of {}", nameOrFile.string(),
                   fmt::join(names, ", "));
}

}  // namespace hitstream::pixel
