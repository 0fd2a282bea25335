// Makes and changes a trust file. A change raises its serial, and a request that changes nothing leaves it alone.
#pragma once

#include <variant>

#include "engine/jobs/run/job.h"

namespace pqsign {

struct EditTrust {
  // What is left out stays as it is.
  struct Rules {
    std::optional<unsigned> threshold;
    std::optional<int64_t> expires;
    Meta values;
  };

  struct Create {
    std::string name;
    Rules rules;
  };

  // The next two are for a signer, for authorities, or for both.
  struct Add {
    std::optional<std::string> signer;
    Sources keys;
    bool required = false;
    Sources authorities;
  };

  struct Remove {
    std::optional<std::string> signer;
    Sources authorities;
  };

  struct Revoke {
    Sources keys;
    TrustFile::Since since;
  };

  std::string file;
  std::variant<Create, Rules, Add, Remove, Revoke> change;
};

Outcome run(Session& session, const JobSettings& settings, const EditTrust& request);

// The output of a job that reads a trust file and then replaces it. Throws Error unless that can be done in place.
PlannedOutput& plan_trust_file(Plan& plan, const std::string& path);

// Once the plan is approved. It opens the output first, whose lock makes two runs take turns. Throws Error.
TrustFile open_trust_file(Job& job, PlannedOutput& output);

}  // namespace pqsign
