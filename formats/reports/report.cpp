#include "formats/reports/report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "formats/text/text.h"

namespace pqsign {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json, int indent) {
  return escape_controls(json.dump(indent, ' ', false, Json::error_handler_t::replace)) + '\n';
}

std::string markdown_cell(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("\\|*_`[]<>").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

std::string to_json(const Report& report) {
  Json json = {{"version", 1},
               {"operation", report.operation},
               {"alg", report.alg},
               {"items", {{"total", report.ok + report.failed}, {"ok", report.ok}, {"failed", report.failed}}},
               {"bytes", report.bytes},
               {"seconds", report.seconds},
               {"items_per_second", report.items_per_second()},
               {"devices", Json::array()}};
  for (const Report::Device& device : report.devices) {
    json["devices"].push_back({{"name", device.name}, {"model", device.model}, {"items", device.items}});
  }
  for (size_t i = 0; i < stage_names.size(); ++i) json["stages"][std::string(stage_names[i])] = report.stages[i];
  return dump(json, 2);
}

std::string to_markdown(const Report& report) {
  std::string text = fmt::format(
      "# pqsign {}\n\n"
      "| Algorithm | Items | OK | Failed | Bytes | Seconds | Items a second |\n"
      "| --- | ---: | ---: | ---: | ---: | ---: | ---: |\n"
      "| {} | {} | {} | {} | {} | {:.3f} | {:.0f} |\n\n"
      "| Device | Model | Items |\n| --- | --- | ---: |\n",
      report.operation, report.alg, report.ok + report.failed, report.ok, report.failed, report.bytes, report.seconds,
      report.items_per_second());
  for (const Report::Device& device : report.devices) {
    text += fmt::format("| {} | {} | {} |\n", device.name, markdown_cell(device.model), device.items);
  }
  text += "\n| Stage | Busy seconds |\n| --- | ---: |\n";
  for (size_t i = 0; i < stage_names.size(); ++i)
    text += fmt::format("| {} | {:.3f} |\n", stage_names[i], report.stages[i]);
  return text;
}

std::string to_json(const Measure& measure) {
  return dump({{"alg", measure.alg},
               {"op", measure.op},
               {"device", measure.device},
               {"keys", measure.keys},
               {"threads", measure.threads},
               {"streams", measure.streams},
               {"batch_size", measure.batch_size},
               {"ops_per_second", measure.ops_per_second},
               {"latency_ms", measure.latency_ms}},
              -1);
}

}  // namespace pqsign
