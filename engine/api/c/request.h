// A request as the library fills it in. It knows no option of any one job, so a new one needs nothing here.
#pragma once

#include <variant>

#include "engine/api/c/handles.h"
#include "engine/api/c/key_file.h"
#include "engine/api/c/outcome.h"
#include "engine/jobs/requests/certificate_requests.h"
#include "engine/jobs/requests/request.h"
#include "engine/jobs/requests/token_requests.h"

struct pqsign_request {  // NOLINT(readability-identifier-naming): the C API's name
 public:
  // `spelling` is given an option's long name.
  explicit pqsign_request(std::string_view name, pqsign::Spelling spelling = pqsign::api::library_name);

  const pqsign_option* option(size_t index) const { return index < listed_.size() ? &listed_[index] : nullptr; }

  // It may outlive the request.
  const pqsign::Spelling& spelling() const { return spelling_; }

  // `option` is in the library's spelling. These throw Error.
  void give(std::string_view option, const char* value);
  void give_key(std::string_view option, const pqsign_key& key);
  void give_secret(std::string_view option, pqsign::ByteView secret);

  // A caller that has missed a failure must not get a job without that option, which may have been a restriction.
  void spoil() { is_spoiled_ = true; }

  // Readies it for one use, and gives the request itself. Throws Error if that is of another kind, or is not sound.
  template <class Kind>
  const Kind& ready(pqsign::api::Call& call) {
    const auto* made = std::get_if<std::unique_ptr<Kind>>(&made_);
    if (made == nullptr) throw pqsign::RequestError("a request of '" + name_ + "' is not for this function");
    prepare(call);
    return **made;
  }

  pqsign::api::Result run(pqsign::api::Call& call, pqsign_engine* engine, pqsign::api::VerdictList::Keeping keeping,
                          pqsign_outcome** outcome);

 private:
  const pqsign::Option::Description& described(std::string_view option) const;
  void list_options();
  void prepare(pqsign::api::Call& call);

  const std::string name_;
  pqsign::Spelling spelling_;
  pqsign::Options options_{[this](std::string_view option) { return spelling_(option); }};
  std::variant<std::unique_ptr<pqsign::Request>, std::unique_ptr<pqsign::SignTokensRequest>,
               std::unique_ptr<pqsign::VerifyTokensRequest>, std::unique_ptr<pqsign::IssueBatchRequest>>
      made_;

  std::deque<std::string> texts_;
  std::vector<pqsign_option> listed_;  // in the order of options_, pointing into texts_

  pqsign::api::Secrets secrets_;
  pqsign::KeyOrigins origins_;
  std::deque<pqsign::api::KeyFileInMemory> key_files_;
  std::map<std::string, pqsign::api::KeyFileInMemory*> shared_key_files_;  // by option
  bool is_spoiled_ = false;
};

namespace pqsign::api {

// For work with a request, which may be null.
Manner with_spelling(Manner manner, const pqsign_request* request);

}  // namespace pqsign::api
