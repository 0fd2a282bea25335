#include "formats/reports/report.h"

#include <fmt/core.h>
#include <simdjson.h>

#include "formats/text/json_writer.h"

namespace pqsign {
namespace {

std::string markdown_cell(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("\\|*_`[]<>").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

void write_measure(JsonWriter& json, const Measure& measure) {
  json.begin_object().name("alg").text(measure.alg).name("op").text(measure.op);
  json.name("device").text(measure.device).name("keys").text(measure.keys);
  json.name("threads").number(measure.threads).name("streams").number(measure.streams);
  json.name("batch_size").number(measure.batch_size);
  json.name("ops_per_second").number(measure.ops_per_second).name("latency_ms").number(measure.latency_ms);
  json.name("model").text(measure.model).name("cpu").text(measure.cpu);
  if (measure.self_check) json.name("self_check").boolean(*measure.self_check);
  json.end_object();
}

JsonWriter begin_report(TextBuffer& out, std::string_view operation) {
  JsonWriter json(out, JsonWriter::Layout::Indented);
  json.begin_object().name("version").number(1).name("operation").text(operation);
  return json;
}

}  // namespace

std::string to_json(const Report& report) {
  TextBuffer text;
  JsonWriter json = begin_report(text, report.operation);
  json.name("alg").text(report.alg).name("status").number(report.status);
  json.name("items").begin_object().name("total").number(report.ok + report.failed);
  json.name("ok").number(report.ok).name("failed").number(report.failed).end_object();
  json.name("not_checked").number(report.not_checked).name("bytes").number(report.bytes);
  json.name("seconds").number(report.seconds).name("items_per_second").number(report.items_per_second());

  json.name("devices").begin_array();
  for (const Report::Device& device : report.devices) {
    json.begin_object().name("name").text(device.name).name("model").text(device.model);
    json.name("items").number(device.items).end_object();
  }
  json.end_array();

  if (report.policy_met) json.name("policy").word(*report.policy_met ? "met" : "failed");
  json.name("stages").begin_object();
  for (size_t i = 0; i < stage_names.size(); ++i) json.name(stage_names[i]).number(report.stages[i]);
  json.end_object().end_object().end_line();
  return std::string(text.view());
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
  simdjson::dom::parser parser;
  const auto json = parser.parse(text.data(), text.size());
  const auto has = [&](std::string_view name) { return json[name].error() == simdjson::SUCCESS; };
  return has("version") && has("operation") && (has("devices") || has("measures"));
}

bool is_markdown_report(std::string_view text) {
  constexpr std::string_view first_table = "\n\n| Algorithm | ";
  return text.starts_with("# pqsign ") && text.find(first_table) == text.find('\n');
}

std::string to_json(const Measure& measure) {
  TextBuffer text;
  JsonWriter json(text);
  write_measure(json, measure);
  json.end_line();
  return std::string(text.view());
}

std::string to_json(const std::vector<Measure>& measures) {
  TextBuffer text;
  JsonWriter json = begin_report(text, "bench");
  json.name("measures").begin_array();
  for (const Measure& measure : measures) write_measure(json, measure);
  json.end_array().end_object().end_line();
  return std::string(text.view());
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
