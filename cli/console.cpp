#include "cli/console.h"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>

#include "cli/log.h"
#include "cli/process.h"
#include "engine/core/base/threads.h"
#include "engine/io/file.h"
#include "engine/io/terminal.h"
#include "engine/schemes/table.h"
#include "formats/envelopes/table.h"
#include "formats/text/text.h"

namespace pqsign {

void print(std::string_view text) {
  File output = File::duplicate(STDOUT_FILENO, "standard output", &interruption());
  output.write(text);
  output.close();
}

Catalogue builtin_catalogue() { return {builtin_algorithms(), builtin_envelopes()}; }

Console::Console(std::string_view noun, Prompts prompts)
    : environment_{builtin_catalogue(), *this, interruption()}, noun_(noun), prompts_(prompts) {}

bool Console::wants_details() const { return log::is_verbose(); }
void Console::detail(const std::string& message) { log::detail(message); }
void Console::info(const std::string& message) { log::info(message); }
void Console::warning(const std::string& message, const Hint& hint) { log::warning(message, hint); }

void Console::job_failed(const std::exception& cause) {
  work_ends();
  was_cut_short_ = was_cut_short_ || dynamic_cast<const Interrupted*>(&cause) != nullptr;
  log::error(cause);
}

void Console::work_begins() {
  catch_interrupts();
  if (noun_.empty() || !log::shows_progress()) return;
  progress_ = try_thread([this](const std::stop_token& stop) { show_progress(stop); });
}

void Console::progress(uint64_t items, std::optional<double> fraction) {
  items_ = items;
  if (fraction) fraction_ = *fraction;
}

void Console::work_ends() { progress_ = {}; }
void Console::before_results() { log::progress(""); }

void Console::show_progress(const std::stop_token& stop) const {
  constexpr int bar_width = 24;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any tick;
  while (!tick.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return stop.stop_requested(); })) {
    const double fraction = std::min(fraction_.load(), 1.0);
    const std::string filled(static_cast<size_t>(std::max(fraction, 0.0) * bar_width), '#');
    const std::string bar = fraction < 0 ? "" : fmt::format("[{:-<{}}] {:3.0f}%  ", filled, bar_width, 100 * fraction);
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start_;
    log::progress(fmt::format("{}{}, {:.0f} a second", bar, counted(items_, noun_),
                              static_cast<double>(items_) / seconds.count()));
  }
  log::progress("");
}

std::optional<SecretBytes> Console::ask_secret(std::string_view what, const std::string& key_name, bool is_new) const {
  const bool is_watched = prompts_ == Prompts::OnAnyTerminal || isatty(STDERR_FILENO) == 1;
  if (!is_watched) return std::nullopt;
  const auto ask = [&](std::string_view which) {
    return ask_terminal(fmt::format("{} for {}{}: ", what, printable(key_name), which), &interruption());
  };
  std::optional<SecretBytes> typed = ask("");
  if (typed && !typed->empty() && is_new && !equal_secrets(*typed, ask(", again").value_or(SecretBytes()))) {
    throw KeyError("the new passphrase was not the same twice");
  }
  return typed;
}

std::optional<SecretBytes> Console::ask_passphrase(const std::string& key_name, bool is_new) {
  return ask_secret(is_new ? "New passphrase" : "Passphrase", key_name, is_new);
}
std::optional<SecretBytes> Console::ask_pin(const std::string& key_name) { return ask_secret("PIN", key_name, false); }

}  // namespace pqsign
