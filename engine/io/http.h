// The one way in which pqsign reaches a network: a question in DER, posted to an address that the user gave.
#pragma once

#include <chrono>
#include <string>

#include "engine/core/base/bytes.h"
#include "engine/io/cancellation.h"

namespace pqsign {

// It uses no proxy, and follows no redirect.
class HttpEndpoint {
 public:
  // Throws RequestError unless it is an http or https URL without a user's name.
  explicit HttpEndpoint(const std::string& url);

  // Without the path, which may hold an account's secret.
  std::string origin() const { return (is_secure_ ? "https://" : "http://") + host_ + ":" + port_; }

  struct Exchange {
    const char* content_type;
    ByteView body;
    size_t largest_answer;
    std::chrono::seconds patience;  // for all of it, once the host's name has been looked up
  };

  // Gives the DER element that is the answer. Throws Error, which completes "the server ...". Any thread may call it.
  Bytes post(const Exchange& exchange, const Cancellation& cancellation) const;

 private:
  bool is_secure_ = false;
  std::string host_;
  std::string port_;
  std::string path_;
};

}  // namespace pqsign
