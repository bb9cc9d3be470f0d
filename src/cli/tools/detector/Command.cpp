// hitstream detector --fromHits FILE... --unit mm --field T --out FILE.toml

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>

#include "hitstream/base/Log.h"
#include "hitstream/cli/tools/Numbers.h"
#include "hitstream/cli/tools/Subcommand.h"
#include "hitstream/cli/tools/detector/Beam.h"
#include "hitstream/io/OutputFile.h"

namespace hitstream::survey {
namespace {
using pixel::Detector;

// What hits cannot tell, in cm and radiation lengths. The resolution is that of pixels of 50 um without charge sharing.
constexpr double kResolution = 0.0015;
constexpr double kMaterial = 0.015;
constexpr double kBeamWidth = 0.0015;
constexpr double kBeamLength = 5.5;
/// Layers that reach further out, in cm, are seldom pixels.
constexpr double kOutermostPixels = 45;

struct DetectorOptions {
  std::vector<std::filesystem::path> files;
  std::string unit;
  std::string field;
  std::optional<std::string> volumes;
  std::filesystem::path out;
  bool overwrite = false;
};

std::string rowOf(const pixel::Layer& layer, Survey::Naming naming, double unit) {
  std::string name = fmt::format("id = {}", layer.id);
  if (naming == Survey::Naming::VolumeAndId) name = fmt::format("volume = {}, {}", layer.volume, name);
  if (naming == Survey::Naming::Module) {
    name = fmt::format("modules = [{}, {}]", layer.firstModule, layer.firstModule + layer.modules - 1);
  }
  return fmt::format("  {{ {} = {:.6g}, {} = [{:.5g}, {:.5g}], thickness = {:.3g}, {} }},\n",
                     layer.isDisc() ? 'z' : 'r', layer.position / unit, layer.isDisc() ? 'r' : 'z', layer.low / unit,
                     layer.high / unit, layer.thickness / unit, name);
}

std::string pageOf(const Survey& survey, const std::string& unitName, double unit, double tesla) {
  std::string page =
      fmt::format("# Derived from {} hits.\nunit = \"{}\"\nfield = {}\n\n", survey.hits, unitName, tesla);
  const std::optional<Beam> beam = measureBeam(survey, tesla);
  page += beam
              ? fmt::format("# Along z the beam is measured, from {} tracks. Its width and its x and y are defaults.\n",
                            beam->tracks)
              : "# Defaults: the hits show too few collisions on the z axis to measure the beam.\n";
  page += fmt::format("beam = {{ position = [0, 0, {:.3g}], width = {:g}, length = {:.3g} }}\n\n",
                      beam ? beam->centre / unit : 0, kBeamWidth / unit, (beam ? beam->length : kBeamLength) / unit);
  page += "# Defaults, for pixels of 50 micrometres. The material is in radiation lengths. A layer may give its own.\n";
  for (const char* shape : {"cylinders", "discs"}) {
    page += fmt::format("{} = {{ resolution = {:g}, material = {:g} }}\n", shape, kResolution / unit, kMaterial);
  }
  page += "\nlayers = [\n";
  for (const pixel::Layer& layer : survey.layers) page += rowOf(layer, survey.naming, unit);
  return page + "]\n";
}

int derive(const DetectorOptions& options) {
  const auto tesla = numberOf<double>("--field", options.field);
  if (!(std::abs(tesla) <= Detector::kMaxTesla)) {
    throw InputError("--field is {}, but must be in tesla, and at most {}", tesla, Detector::kMaxTesla);
  }
  const std::optional<double> unit = Detector::unitOf(options.unit);
  if (!unit) throw InputError("--unit must be mm, cm or m, not '{}'", options.unit);
  const auto volumes =
      options.volumes ? numbersOf<std::uint32_t>("--volumes", *options.volumes) : std::vector<std::uint32_t>();
  for (const std::filesystem::path& file : options.files) {
    std::error_code missing;
    if (std::filesystem::equivalent(file, options.out, missing))
      throw InputError("--out would replace {}", file.string());
  }
  OutputFile out(options.out, options.overwrite);

  const Survey survey = surveyHits(options.files, options.unit, *unit, volumes);
  const std::string page = pageOf(survey, options.unit, *unit, tesla);
  const Detector detector = Detector::parse(page, fmt::format("the page derived from {}", options.files[0].string()));
  out.write(page);
  out.commit();

  const auto discs = std::ranges::count_if(detector.layers, &pixel::Layer::isDisc);
  report("Wrote {}: {} cylinders and {} discs, from {} hits. Its comments say which values are defaults.",
         options.out.string(), std::ssize(detector.layers) - discs, discs, survey.hits);
  const auto outer = std::ranges::count_if(detector.layers, [](const pixel::Layer& layer) {
    return (layer.isDisc() ? layer.high : layer.position) > kOutermostPixels;
  });
  if (outer != 0) {
    logWarning(
        "{} layers reach beyond r = {} cm, and all have the resolution of pixels. If some are strips, give their "
        "resolution, or choose the pixels with --volumes. If none is so large, --unit is wrong.",
        outer, kOutermostPixels);
  }
  return 0;
}

Subcommand::Action declare(CLI::App& command) {
  const auto options = std::make_shared<DetectorOptions>();
  command.add_option("--fromHits", options->files, "Tables of hits")->type_name("FILE")->required();
  command.add_option("--unit", options->unit, "Of their lengths")->type_name("mm|cm|m")->required();
  command.add_option("--field", options->field, "Along +z, in tesla")->type_name("T")->required();
  command.add_option("--volumes", options->volumes, "Use only these values of volume_id, as in 7,8,9")
      ->type_name("LIST");
  command.add_option("--out", options->out, "The page to write")->type_name("FILE.toml")->required();
  command.add_flag("--overwrite", options->overwrite, "Replace an existing page");
  return [options] { return derive(*options); };
}

const Subcommand kDetector("detector", "Derive the page of a detector from its hits", &declare);

}  // namespace
}  // namespace hitstream::survey
