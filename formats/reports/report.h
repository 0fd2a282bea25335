// The throughput report of one run, and the measures of a benchmark.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace pqsign {

enum class Stage { Startup, Read, Hash, Compute, Write };
inline constexpr std::array<std::string_view, 5> stage_names = {"startup", "read", "hash", "compute", "write"};

struct Report {
  struct Device {
    std::string name;
    std::string model;
    uint64_t items;
  };

  std::string operation;
  std::string alg;  // a comma list if the keys are of several
  int status = 0;   // as the command exits
  std::optional<bool> policy_met;
  uint64_t ok = 0;
  uint64_t failed = 0;
  uint64_t not_checked = 0;  // files that were excused, and that are no items
  uint64_t bytes = 0;
  double seconds = 0;
  std::vector<Device> devices;
  std::array<double, stage_names.size()> stages{};  // busy seconds, summed over threads

  double items_per_second() const { return static_cast<double>(ok + failed) / seconds; }
};

std::string to_json(const Report& report);
std::string to_markdown(const Report& report);

// Whether a text is what one of those wrote.
bool is_json_report(std::string_view text);
bool is_markdown_report(std::string_view text);

struct Measure {
  std::string alg;
  std::string op;
  std::string device;
  std::string keys;
  unsigned threads;
  unsigned streams;  // 0 on a CPU
  size_t batch_size;
  double ops_per_second;
  double latency_ms;
  std::optional<bool> self_check;  // for signing alone
  std::string model;               // of the device
  std::string cpu;                 // the model of the host, which bounds a GPU too

  // For a table.
  std::string_view self_check_in_words() const { return !self_check ? "-" : *self_check ? "on" : "off"; }
  std::string hardware() const { return model == cpu ? cpu : model + ", " + cpu; }
};

// One line.
std::string to_json(const Measure& measure);

// Reports, which is_json_report and is_markdown_report know too.
std::string to_json(const std::vector<Measure>& measures);
std::string to_markdown(const std::vector<Measure>& measures);

inline bool names_markdown(std::string_view path) { return path.ends_with(".md"); }

// A Report or measures, in the form that the file's name asks for.
template <class Content>
std::string report_text(std::string_view path, const Content& content) {
  return names_markdown(path) ? to_markdown(content) : to_json(content);
}

// Throughput and latency against batch size, with a curve for each kind of measure.
std::string to_svg(const std::vector<Measure>& measures);
bool is_chart(std::string_view text);

}  // namespace pqsign
