// A job as a front end asks for it: by options. Every front end fills the same ones, and so gets the same refusals.
#pragma once

#include "engine/jobs/requests/common_options.h"
#include "engine/jobs/run/job.h"

namespace pqsign {

// How a summary speaks of a job.
struct Wording {
  std::string_view done;                                // "signed"; empty if there is no summary
  std::string_view noun;                                // of an item
  std::string_view unit = "signature";                  // of a device's work
  std::string_view nothing = "there is nothing to do";  // the error for a job without items
};

// Its constructor describes its options, which must outlive it.
class Request {
 public:
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  virtual ~Request() = default;

  // Throws RequestError, before any file is read or passphrase asked, unless the options describe a job.
  Outcome run(Session& session, VerdictReader& verdicts) const;

  // For a front end that has no session yet.
  const DeviceOptions& devices() const { return tuning_.devices; }
  virtual Wording wording() const = 0;
  virtual bool writes_standard_output() const = 0;
  virtual bool runs_until_cancelled() const { return false; }

 protected:
  Request(Options& options, const Catalogue& catalogue) : options_(options), catalogue_(catalogue) {}

  // The first adds the options that every job with items has, among which are the second's.
  void describe_results();
  void describe_tuning() { tuning_.describe(options_); }

  const Options& options() const { return options_; }
  const Catalogue& catalogue() const { return catalogue_; }
  const Tuning& tuning() const { return tuning_; }

 private:
  virtual Outcome run_job(Session& session, const JobSettings& settings) const = 0;

  Options& options_;
  const Catalogue catalogue_;
  OptionalPath report_;
  bool force_ = false;
  Tuning tuning_;
};

// One without items. It throws Error, or else its outcome has only a text, which may be empty.
class PlainRequest : public Request {
 public:
  Wording wording() const final { return {}; }
  bool writes_standard_output() const final { return false; }

 protected:
  using Request::Request;

 private:
  // `is_printed` says that the front end will write the text to standard output.
  virtual std::string answer(Session& session, bool is_printed) const = 0;
  Outcome run_job(Session& session, const JobSettings& settings) const final;
};

using MakeRequest = std::unique_ptr<Request> (*)(Options&, const Catalogue&);

std::unique_ptr<Request> keygen_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> pubkey_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> inspect_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> sign_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> verify_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> prove_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> merge_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> timestamp_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> trust_init_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> trust_set_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> trust_add_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> trust_remove_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> trust_revoke_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> trust_show_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> trust_update_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> cert_create_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> cert_request_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> cert_issue_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> cert_crl_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> cert_verify_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> encapsulate_request(Options& options, const Catalogue& catalogue);
std::unique_ptr<Request> decapsulate_request(Options& options, const Catalogue& catalogue);

}  // namespace pqsign
