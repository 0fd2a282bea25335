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

Json fields_of(const Measure& measure) {
  Json json = {{"alg", measure.alg},
               {"op", measure.op},
               {"device", measure.device},
               {"keys", measure.keys},
               {"threads", measure.threads},
               {"streams", measure.streams},
               {"batch_size", measure.batch_size},
               {"ops_per_second", measure.ops_per_second},
               {"latency_ms", measure.latency_ms},
               {"model", measure.model},
               {"cpu", measure.cpu}};
  if (measure.self_check) json["self_check"] = *measure.self_check;
  return json;
}

}  // namespace

std::string to_json(const Report& report) {
  Json json = {{"version", 1},
               {"operation", report.operation},
               {"alg", report.alg},
               {"status", report.status},
               {"items", {{"total", report.ok + report.failed}, {"ok", report.ok}, {"failed", report.failed}}},
               {"not_checked", report.not_checked},
               {"bytes", report.bytes},
               {"seconds", report.seconds},
               {"items_per_second", report.items_per_second()},
               {"devices", Json::array()}};
  if (report.policy_met) json["policy"] = *report.policy_met ? "met" : "failed";
  for (const Report::Device& device : report.devices) {
    json["devices"].push_back({{"name", device.name}, {"model", device.model}, {"items", device.items}});
  }
  for (size_t i = 0; i < stage_names.size(); ++i) json["stages"][std::string(stage_names[i])] = report.stages[i];
  return dump(json, 2);
}

std::string to_markdown(const Report& report) {
  std::string text = fmt::format(
      "# pqsign {}\n\n"
      "| Algorithm | Items | OK | Failed | Bytes | Seconds | Items per second |\n"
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
  text += fmt::format("\nExit status: {}.", report.status);
  if (report.policy_met) text += *report.policy_met ? " The policy is met." : " The policy is not met.";
  if (report.not_checked > 0) text += fmt::format(" Files that were not checked: {}.", report.not_checked);
  return text + '\n';
}

bool is_json_report(std::string_view text) {
  const Json json = Json::parse(text, nullptr, false);
  return json.is_object() && json.contains("version") && json.contains("operation") &&
         (json.contains("devices") || json.contains("measures"));
}

bool is_markdown_report(std::string_view text) {
  constexpr std::string_view first_table = "\n\n| Algorithm | ";
  return text.starts_with("# pqsign ") && text.find(first_table) == text.find('\n');
}

std::string to_json(const Measure& measure) { return dump(fields_of(measure), -1); }

std::string to_json(const std::vector<Measure>& measures) {
  Json json = {{"version", 1}, {"operation", "bench"}, {"measures", Json::array()}};
  for (const Measure& measure : measures) json["measures"].push_back(fields_of(measure));
  return dump(json, 2);
}

std::string to_markdown(const std::vector<Measure>& measures) {
  std::string text =
      "# pqsign bench\n\n"
      "| Algorithm | Operation | Keys | Self-check | Device | Hardware | Threads | Batch | Per second | Latency, ms |\n"
      "| --- | --- | --- | --- | --- | --- | ---: | ---: | ---: | ---: |\n";
  for (const Measure& measure : measures) {
    text += fmt::format("| {} | {} | {} | {} | {} | {} | {} | {} | {:.0f} | {:.2f} |\n", measure.alg, measure.op,
                        measure.keys, measure.self_check_in_words(), measure.device, markdown_cell(measure.hardware()),
                        measure.threads, measure.batch_size, measure.ops_per_second, measure.latency_ms);
  }
  return text;
}

}  // namespace pqsign
