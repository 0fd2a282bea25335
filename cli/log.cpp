#include "cli/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <mutex>
#include <set>

#include "engine/core/base/error.h"
#include "formats/text/text.h"

namespace pqsign::log {
namespace {

struct Console {
  std::mutex mutex;
  spdlog::logger logger{"pqsign", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  bool terminal = isatty(STDERR_FILENO) == 1 && !is("TERM", "dumb");
  bool colour = terminal && (std::getenv("NO_COLOR") == nullptr || is("NO_COLOR", ""));
  size_t progress_width = 0;
  std::set<std::string> hints;
  Spelling spelling = [](std::string_view option) { return std::string(option); };

  Console() { logger.set_pattern("%n: %v"); }

  static bool is(const char* variable, std::string_view value) {
    const char* actual = std::getenv(variable);
    return actual != nullptr && actual == value;
  }

  // Spaces, not an escape code, so that NO_COLOR leaves none at all.
  void set_progress(const std::string& line) {
    if (line.empty() && progress_width == 0) return;
    std::fputs(fmt::format("\r{:{}}\r", line, std::max(progress_width, line.size())).c_str(), stderr);
    progress_width = line.size();
  }

  void write(spdlog::level::level_enum level, std::string_view label, int ansi_colour, const std::string& message) {
    if (!logger.should_log(level)) return;
    set_progress("");
    const bool painted = colour && !label.empty();
    logger.log(level, "{}{}", painted ? fmt::format("\x1b[1;{}m{}\x1b[0m", ansi_colour, label) : std::string(label),
               printable(message));
  }
};

Console& console() {
  static Console instance;
  return instance;
}

void write(spdlog::level::level_enum level, std::string_view label, int ansi_colour, const std::string& message) {
  const std::lock_guard lock(console().mutex);
  console().write(level, label, ansi_colour, message);
}

std::string in_words(const Hint& hint) { return hint.spelled(console().spelling); }

constexpr int red = 31;
constexpr int yellow = 33;
constexpr int cyan = 36;

}  // namespace

void set_verbosity(Verbosity verbosity) {
  console().logger.set_level(verbosity == Verbosity::Quiet    ? spdlog::level::err
                             : verbosity == Verbosity::Normal ? spdlog::level::info
                                                              : spdlog::level::debug);
}

void set_spelling(Spelling spelling) { console().spelling = std::move(spelling); }

bool is_verbose() { return console().logger.should_log(spdlog::level::debug); }

void detail(const std::string& message) { write(spdlog::level::debug, "", 0, message); }
void info(const std::string& message) { write(spdlog::level::info, "", 0, message); }

void warning(const std::string& message, const Hint& hint) {
  write(spdlog::level::warn, "warning: ", yellow, message);
  if (!hint.empty()) write(spdlog::level::warn, "hint: ", cyan, in_words(hint));
}

void error(const std::string& message, const Hint& hint) {
  const std::lock_guard lock(console().mutex);
  if (!message.empty()) console().write(spdlog::level::err, "error: ", red, message);
  const std::string words = in_words(hint);
  if (!hint.empty() && console().hints.insert(words).second) console().write(spdlog::level::err, "hint: ", cyan, words);
}

void error(const std::exception& exception) {
  if (const auto* known = dynamic_cast<const Error*>(&exception)) return error(known->what(), known->hint());
  if (dynamic_cast<const std::bad_alloc*>(&exception) == nullptr) return error(exception.what());
  error("out of memory", "lower --threads or --batch-size, or split the job");
}

bool shows_progress() { return console().terminal && console().logger.should_log(spdlog::level::info); }

void progress(const std::string& line) {
  const std::lock_guard lock(console().mutex);
  console().set_progress(line);
}

}  // namespace pqsign::log
