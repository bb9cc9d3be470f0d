#include "hitstream/job/detail/MenuKeys.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "hitstream/framework/Declarations.h"

namespace hitstream::job {
namespace {

constexpr double kHighestRate = 1e15;

/// A --set needs no quotes or brackets, so a text is a list with commas.
std::vector<std::string> labelsOf(const Edit::Value& given, const std::string& place) {
  std::vector<std::string> labels;
  const auto* text = given.value.getIf<std::string>();
  if (text != nullptr) {
    std::string spaced = *text;
    std::ranges::replace_if(spaced, [](char c) { return c == ',' || c == '[' || c == ']'; }, ' ');
    std::istringstream words(spaced);
    for (std::string label; words >> label;) labels.push_back(label);
    if (!labels.empty()) return labels;
  } else if (const auto* list = given.value.getIf<Setting::List>()) {
    for (const Setting& element : *list) {
      if (const auto* label = element.getIf<std::string>()) labels.push_back(*label);
    }
    if (labels.size() == list->size()) return labels;
  }
  throw InputError(R"({}: 'filters' must be a list of labels, as in ["ht", "jet"])", place);
}

}  // namespace

void setMenuKey(Description& job, const std::string& key, const Edit::Value& value, const std::string& place) {
  if (key == "select") {
    const std::string* text = value.text ? &*value.text : value.value.getIf<std::string>();
    if (text == nullptr) throw InputError(R"({}: 'select' must be a string, as in "A or B")", place);
    job.select = {*text, place};
    return;
  }
  const bool isNumber = value.value.getIf<double>() != nullptr || value.value.getIf<std::int64_t>() != nullptr;
  const double rate = isNumber ? value.value.as<double>(key) : 0;
  if (std::isnan(rate) || rate <= 0 || rate > kHighestRate) {
    throw InputError("{}: 'inputRate' must be a number of Hz, above 0 and up to {:g}", place, kHighestRate);
  }
  job.inputRate = rate;
}

void setPathKey(PathEdit& path, const std::string& key, const Edit::Value& value, const std::string& place) {
  if (key == "filters") {
    path.filters = labelsOf(value, place);
    path.place = place;
  } else if (key == "prescale") {
    const auto* prescale = value.value.getIf<std::int64_t>();
    if (prescale == nullptr || *prescale < 1) throw InputError("{}: 'prescale' must be an integer from 1 up", place);
    path.prescale = *prescale;
  } else {
    const std::vector<std::string> keys{"filters", "prescale"};
    throw InputError("{}: a path has no key '{}'{}", place, key,
                     key == "select" || key == "inputRate" ? "; put it directly under [job]" : suggestion(key, keys));
  }
}

std::shared_ptr<const Menu> Description::menu() const {
  if (onlySource) return nullptr;
  std::vector<Path> all;
  std::vector<std::string> names;
  // The Menu refuses the first that is too many.
  for (auto edit = paths.begin(); edit != paths.end() && all.size() <= kMaxPaths; ++edit) {
    auto path = std::ranges::find(all, edit->name, &Path::name);
    if (path == all.end()) {
      if (!edit->filters) {
        throw InputError("{}: the job has no path '{}'{} (A new path needs filters; [] takes every event.)",
                         edit->place, edit->name, suggestion(edit->name, names));
      }
      names.push_back(edit->name);
      path = all.insert(all.end(), {edit->name});
    }
    if (edit->filters) *path = {path->name, *edit->filters, path->prescale, edit->place};
    path->prescale = edit->prescale.value_or(path->prescale);
  }
  if (!all.empty()) return std::make_shared<const Menu>(std::move(all), select, inputRate);
  if (select) throw InputError("{}: 'select' needs paths, as in [job.paths.NAME]", select->place);
  if (inputRate) throw InputError("an input rate is given, but the job has no paths");
  return nullptr;
}

}  // namespace hitstream::job
