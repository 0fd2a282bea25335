// The user's end of a job: standard output, the log, the progress line and the prompt for a passphrase.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "engine/io/environment.h"

namespace pqsign {

// Writes to standard output, and makes sure that it arrived. Throws Error.
void print(std::string_view text);

Catalogue builtin_catalogue();

class Console final : public Listener {
 public:
  // A job whose messages go elsewhere is taken to have no one watching, unless its caller is known to collect them.
  enum class Prompts { WhereMessagesAreSeen, OnAnyTerminal };

  // The progress line counts in `noun`s. Without one, there is no such line.
  explicit Console(std::string_view noun = {}, Prompts prompts = Prompts::WhereMessagesAreSeen);

  const Environment& environment() const { return environment_; }

  // Whether a job has failed because it was cancelled.
  bool was_cut_short() const { return was_cut_short_; }

  bool wants_details() const override;
  void detail(const std::string& message) override;
  void info(const std::string& message) override;
  void warning(const std::string& message, const Hint& hint) override;
  void job_failed(const std::exception& cause) override;
  void work_begins() override;
  void progress(uint64_t items, std::optional<double> fraction) override;
  void work_ends() override;
  void before_results() override;
  std::optional<SecretBytes> ask_passphrase(const std::string& key_name, bool is_new) override;
  std::optional<SecretBytes> ask_pin(const std::string& key_name) override;

 private:
  void show_progress(const std::stop_token& stop) const;
  std::optional<SecretBytes> ask_secret(std::string_view what, const std::string& key_name, bool is_new) const;

  const Environment environment_;
  const std::string_view noun_;
  const Prompts prompts_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<uint64_t> items_ = 0;
  std::atomic<double> fraction_ = -1;  // while it is not known
  bool was_cut_short_ = false;
  std::jthread progress_;
};

}  // namespace pqsign
