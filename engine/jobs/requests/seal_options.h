// The options that only seals have. pqsign-seal(1) gives each one's meaning.
#pragma once

#include "engine/jobs/requests/item_options.h"
#include "engine/jobs/seals/audit.h"
#include "engine/jobs/seals/seal_log.h"
#include "formats/text/time.h"

namespace pqsign {

// For `sign`.
class SealingOptions {
 public:
  void describe(Options& options, const ItemOptions& items);

  // With its files and its timing, for the caller to add the rest.
  SealLog job(const ItemOptions& items) const;

  bool follows() const { return follow_; }

 private:
  bool follow_ = false;
  double every_ = 1;
  double linger_ = SealLog().linger.count();
  OptionalText old_logs_;
};

// For `verify`.
class AuditOptions {
 public:
  void describe(Options& options, const ItemOptions& items);
  AuditLogs job(const ItemOptions& items, const Trust& trust, const Allowances& allowances) const;

 private:
  std::optional<int64_t> since_;
};

}  // namespace pqsign
