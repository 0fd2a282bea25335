#include "engine/jobs/seals/log_feeder.h"

#include <sys/ioctl.h>

#include "engine/io/growth.h"

namespace pqsign {

LogFeeder::LogFeeder(File source, const PlannedOutput& log, bool reopens, const Cancellation& cancellation)
    : source_(File::duplicate(source.descriptor(), source.name())),  // which a cancellation does not stop
      log_(log),
      reopens_(reopens),
      cancellation_(cancellation),
      output_(log.open_to_append()),
      buffer_(size_t{256} << 10) {}

void LogFeeder::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    try {
      feed(stop);
      fed_.leave(output_->file());
    } catch (...) {
      failure_ = std::current_exception();
    }
    output_.reset();
    has_ended_ = true;
  });
}

void LogFeeder::finish() {
  stop();
  if (failure_) std::rethrow_exception(failure_);
}

void LogFeeder::feed(const std::stop_token& stop) {
  constexpr int milliseconds_between_looks = 20;
  constexpr size_t most_held = size_t{64} << 20;
  end_older_line();
  bool is_open = true;
  while (is_open && !cancellation_.requested() && !stop.stop_requested()) {
    if (source_.readable(milliseconds_between_looks)) is_open = take(buffer_.size()) > 0;
    if (held_.size() > most_held) await_log();
    if (has_log()) write_whole_lines();
  }
  if (int arrived = 0; is_open && ioctl(source_.descriptor(), FIONREAD, &arrived) == 0) {
    for (size_t left = arrived, count = 1; left > 0 && count > 0; left -= count) {
      count = take(left);
      await_log();
      write_whole_lines();
    }
  }
  if (held_.empty() && !is_within_line_) return;
  await_log();
  write(held_.ends_with('\n') ? held_ : held_ + '\n');
}

size_t LogFeeder::take(size_t most) {
  const size_t count = source_.read_without_waiting(ByteSpan(buffer_).first(std::min(most, buffer_.size())));
  held_ += as_text(buffer_).substr(0, count);
  return count;
}

void LogFeeder::write_whole_lines() {
  size_t ready = held_.rfind('\n') + 1;
  if (ready == 0 && held_.size() > buffer_.size()) ready = held_.size();
  write(std::string_view(held_).substr(0, ready));
  held_.erase(0, ready);
}

void LogFeeder::write(std::string_view text) {
  if (text.empty()) return;
  output_->file().write(text);
  fed_.note_written(output_->file(), text);
  is_within_line_ = !text.ends_with('\n');
}

// logrotate makes the new log just after it has renamed the old one, and fails if someone else was sooner.
// Meanwhile nothing goes to the old one, which may have been compressed and removed already.
bool LogFeeder::has_log() {
  constexpr std::chrono::milliseconds time_to_create{500};
  if (!reopens_ || is_within_line_) return true;
  const auto now = std::chrono::steady_clock::now();
  if (!is_at(output_->file(), log_.path())) {
    if (is_absent(log_.path()) && now - last_in_place_ < time_to_create) return false;
    fed_.leave(output_->file());
    output_ = log_.open_to_append(output_->file().status().st_mode & DEFFILEMODE);
    end_older_line();
  }
  last_in_place_ = now;
  return true;
}

void LogFeeder::await_log() {
  while (!has_log()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

// A writer that was killed may have left one unfinished, which the stream's first line must not join.
void LogFeeder::end_older_line() {
  const off_t size = output_->file().status().st_size;
  uint8_t last = '\n';
  if (size > 0) output_->file().read_at({&last, 1}, size - 1);
  if (last != '\n') write("\n");
}

}  // namespace pqsign
