#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "formats/reports/report.h"

namespace pqsign {
namespace {

constexpr int panel_width = 340;
constexpr int panel_height = 260;
constexpr int margin = 60;
constexpr int legend_row = 18;

// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
constexpr std::array<std::string_view, 7> colours = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                     "#e69f00", "#56b4e9", "#000000"};

struct Curve {
  std::string name;
  std::vector<const Measure*> points;
};

// A logarithmic axis over whole powers of ten.
struct Axis {
  int low;
  int high;

  template <class Value>
  Axis(const std::vector<Measure>& measures, Value value) {
    const auto [least, most] = std::ranges::minmax(measures, {}, value);
    low = static_cast<int>(std::floor(std::log10(std::invoke(value, least))));
    high = std::max(low + 1, static_cast<int>(std::ceil(std::log10(std::invoke(value, most)))));
  }

  double share(double value) const { return (std::log10(value) - low) / (high - low); }
};

std::string tick_label(int power) {
  if (power >= 6) return fmt::format("{:g} M", std::pow(10.0, power - 6));
  return power >= 3 ? fmt::format("{:g} k", std::pow(10.0, power - 3)) : fmt::format("{:g}", std::pow(10.0, power));
}

std::string label(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x=\"{:.0f}\" y=\"{:.0f}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor, text);
}

std::string line(std::string_view points, std::string_view style) {
  return fmt::format("<polyline points=\"{}\" fill=\"none\" {}/>\n", points, style);
}

std::string style_of(size_t curve) {
  return fmt::format(R"(stroke="{}" stroke-width="2" stroke-dasharray="{}")", colours[curve % colours.size()],
                     curve / colours.size() * 3);
}

std::string panel(const std::vector<Measure>& measures, const std::vector<Curve>& curves, double Measure::*value,
                  std::string_view title, int left) {
  const Axis across(measures, &Measure::batch_size);
  const Axis up(measures, value);
  constexpr int top = margin / 2 + 6;
  constexpr int bottom = top + panel_height;
  const auto x = [&](double size) { return left + panel_width * across.share(size); };
  const auto y = [&](double height) { return bottom - panel_height * up.share(height); };

  std::string svg = label(x(std::pow(10.0, across.low)), top - 14, "start", title) +
                    label(left + panel_width / 2.0, bottom + 36, "middle", "batch size");
  for (int power = across.low; power <= across.high; ++power) {
    const double at = x(std::pow(10.0, power));
    svg += line(fmt::format("{0:.0f},{1} {0:.0f},{2}", at, top, bottom), R"(stroke="#ddd")");
    svg += label(at, bottom + 18, "middle", tick_label(power));
  }
  for (int power = up.low; power <= up.high; ++power) {
    const double at = y(std::pow(10.0, power));
    svg += line(fmt::format("{1},{0:.0f} {2},{0:.0f}", at, left, left + panel_width), R"(stroke="#ddd")");
    svg += label(left - 6, at + 4, "end", tick_label(power));
  }
  for (size_t i = 0; i < curves.size(); ++i) {
    std::string points;
    for (const Measure* point : curves[i].points) {
      points += fmt::format("{:.1f},{:.1f} ", x(static_cast<double>(point->batch_size)), y(point->*value));
    }
    svg += line(points, style_of(i));
  }
  return svg;
}

}  // namespace

std::string to_svg(const std::vector<Measure>& measures) {
  std::vector<Curve> curves;
  for (const Measure& measure : measures) {
    const std::string name = fmt::format("{} {}, {} key{}, {}, {} {}{}", measure.alg, measure.op, measure.keys,
                                         measure.keys == "one" ? "" : "s", measure.device,
                                         measure.streams != 0 ? measure.streams : measure.threads,
                                         measure.streams != 0 ? "stream" : "thread",
                                         (measure.streams != 0 ? measure.streams : measure.threads) == 1 ? "" : "s");
    const auto found = std::ranges::find(curves, name, &Curve::name);
    (found != curves.end() ? *found : curves.emplace_back(Curve{name})).points.push_back(&measure);
  }

  constexpr int legend_top = panel_height + margin + 36;
  std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" font-family=\"sans-serif\" "
      "font-size=\"12\">\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n",
      2 * (panel_width + margin) + margin / 2, legend_top + legend_row * curves.size());
  svg += panel(measures, curves, &Measure::ops_per_second, "Operations per second", margin);
  svg += panel(measures, curves, &Measure::latency_ms, "Milliseconds for one batch", 2 * margin + panel_width);
  for (size_t i = 0; i < curves.size(); ++i) {
    const auto y = static_cast<double>(legend_top + legend_row * i);
    svg += line(fmt::format("{1},{0} {2},{0}", y - 4, margin, margin + 24), style_of(i));
    svg += label(margin + 30, y, "start", curves[i].name);
  }
  return svg + "</svg>\n";
}

bool is_chart(std::string_view text) {
  return text.starts_with("<svg ") && text.find(">Milliseconds for one batch<") != std::string_view::npos;
}

}  // namespace pqsign
