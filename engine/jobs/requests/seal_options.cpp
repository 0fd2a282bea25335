#include "engine/jobs/requests/seal_options.h"

#include <ctime>

namespace pqsign {

void SealingOptions::describe(Options& options, const ItemOptions& items) {
  options.flag("--follow", follow_, "Go on sealing the log as it grows").needs_one_of({"--seal", "--seal-dir"});
  options.number("--every", every_, 1e6, "Seconds between checkpoints (default: 1)").needs("--follow");
  options.number("--linger", linger_, 1e6, "Seconds to wait for an old writer (default: 5)")
      .needs_one_of({"--follow", "--seal-dir"});
  options.text({"--old-logs", "DIR", "Where else rotation puts the log"}, old_logs_)
      .needs_one_of({"--follow", "--seal-dir"});
  options.also_check([this, &options, &items] {
    if (items.seal_dir && !items.lines) options.refuse("{--seal-dir} requires {--lines}");
    if (items.seals() && items.single && !follow_) {
      options.refuse("with a seal, {-o} names the log that a stream is appended to, and requires {--follow}");
    }
  });
}

SealLog SealingOptions::job(const ItemOptions& items) const {
  SealLog job{.mode = items.mode,
              .files = {items.stream(), items.seal.value_or("")},
              .directory = items.seal_dir,
              .old_logs = old_logs_,
              .copy = items.single,
              .linger = SealLog::Seconds(linger_)};
  if (follow_) job.follow_every.emplace(every_);
  return job;
}

void AuditOptions::describe(Options& options, const ItemOptions& items) {
  const auto take = [this](const std::string& text) {
    const When when = When::parse(text);
    const int64_t now = std::time(nullptr);
    since_ = when.is_span ? now - when.seconds : when.from(now);
  };
  options.value({"--since", "WHEN", "Only generations closed before this may be absent"}, take)
      .needs("--seal-dir")
      .needs("--ignore-missing");
  options.also_check([this, &options, &items] {
    if (items.seals() && items.single) options.refuse("a seal excludes {--signature}");
    if (items.seal_dir && options.given("--ignore-missing") && !since_) {
      options.refuse("with {--seal-dir}, {--ignore-missing} requires {--since}",
                     "say how far back the history must be whole, as in {--since} 30d");
    }
  });
}

AuditLogs AuditOptions::job(const ItemOptions& items, const Trust& trust, const Allowances& allowances) const {
  return {.trust = trust,
          .mode = items.mode,
          .directory = items.seal_dir.value_or(""),
          .logs = items.lines ? Words{*items.lines} : items.files.names,
          .root = items.files.root,
          .allow_unsealed = allowances.extra,
          .since = since_};
}

}  // namespace pqsign
