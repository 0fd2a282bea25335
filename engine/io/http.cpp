#include "engine/io/http.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/http.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <system_error>

#include "engine/core/base/owned.h"
#include "engine/io/broken_pipes.h"
#include "formats/keys/der.h"

namespace pqsign {
namespace {

// The first cause in libcrypto's queue, which this empties.
std::string cause_in_queue() {
  constexpr size_t longest_detail = 200;
  const char* data = "";
  const unsigned long code = ERR_get_error_all(nullptr, nullptr, nullptr, &data, nullptr);
  const std::string detail(std::string_view(data).substr(0, longest_detail));
  ERR_clear_error();

  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = code == 0 ? nullptr : ERR_reason_error_string(code);
  if (reason == nullptr) return "it is cut short, too large or of another kind";
  return detail.empty() ? reason : fmt::format("{} ({})", reason, detail);
}

// Does not block, so that it can keep a deadline and heed a cancellation.
class HttpConnection {
 public:
  HttpConnection(const std::string& host, const std::string& port, bool is_secure, std::chrono::seconds patience,
                 const Cancellation& cancellation)
      : bio_(BIO_new_connect(fmt::format("{}:{}", host, port).c_str())),
        patience_(patience),
        cancellation_(cancellation) {
    check(bio_ != nullptr && BIO_set_nbio(bio_.get(), 1) == 1, "cannot be reached");
    if (is_secure) add_tls(host.starts_with('[') ? host.substr(1, host.size() - 2) : host);
    while (BIO_do_connect(bio_.get()) <= 0) {
      check(BIO_should_retry(bio_.get()) != 0, "cannot be reached");
      wait();
    }
  }

  // libcrypto keeps the status of an answer to itself, so its first bytes are noted as they are read.
  void watch_answer() {
    BIO_set_callback_arg(bio_.get(), reinterpret_cast<char*>(&answer_start_));
    BIO_set_callback_ex(bio_.get(), note_read);
  }

  void check_status() const {
    const std::string_view line =
        as_text(answer_start_.view()).substr(0, as_text(answer_start_.view()).find_first_of("\r\n"));
    const std::string_view status = line.substr(std::min(line.size(), std::string_view("HTTP/1.0 ").size()));
    if (!line.starts_with("HTTP/1.") || status.size() < 3 || status.starts_with("200")) return;
    ERR_clear_error();
    throw SystemError(fmt::format("answered with the HTTP status {}", status));
  }

  BIO* bio() const { return bio_.get(); }

  static void check(bool succeeded, std::string_view what) {
    if (!succeeded) throw SystemError(fmt::format("{}: {}", what, cause_in_queue()));
  }

  // Until it is worth trying again.
  void wait() const {
    constexpr int milliseconds = 100;
    pollfd watched{.fd = -1, .events = static_cast<short>(BIO_should_read(bio_.get()) != 0 ? POLLIN : POLLOUT)};
    BIO_get_fd(bio_.get(), &watched.fd);
    do {
      cancellation_.throw_if_requested();
      if (std::chrono::steady_clock::now() - start_ >= patience_) {
        throw SystemError(fmt::format("did not answer within {} s", patience_.count()));
      }
    } while (poll(&watched, 1, milliseconds) <= 0);
  }

 private:
  static constexpr size_t noted_size = 80;

  static long note_read(BIO* bio, int operation, const char* data, size_t /*wanted*/, int /*unused*/, long /*unused*/,
                        int result, size_t* size) {
    if (operation != (BIO_CB_READ | BIO_CB_RETURN) || result <= 0) return result;
    auto& start = *reinterpret_cast<ShortBytes<noted_size>*>(BIO_get_callback_arg(bio));
    start.append(as_bytes({data, std::min(*size, noted_size - start.view().size())}));
    return result;
  }

  void add_tls(const std::string& host) {
    const Owned<SSL_CTX, SSL_CTX_free> context(SSL_CTX_new(TLS_client_method()));
    check(context && SSL_CTX_set_default_verify_paths(context.get()) == 1, "needs TLS");
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);

    Owned<BIO, BIO_free_all> tls(BIO_new_ssl(context.get(), 1));
    SSL* session = nullptr;
    check(tls && BIO_get_ssl(tls.get(), &session) == 1 && SSL_set1_host(session, host.c_str()) == 1 &&
              SSL_set_tlsext_host_name(session, host.c_str()) == 1,
          "needs TLS");
    BIO* socket = bio_.release();
    bio_.reset(BIO_push(tls.release(), socket));
  }

  const BrokenPipesIgnored broken_pipes_;
  ShortBytes<noted_size> answer_start_;
  Owned<BIO, BIO_free_all> bio_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  const std::chrono::seconds patience_;
  const Cancellation& cancellation_;
};

}  // namespace

HttpEndpoint::HttpEndpoint(const std::string& url) {
  const auto is_plain = [](unsigned char c) { return c > ' ' && c <= '~'; };
  int is_secure = 0;
  char *user = nullptr, *host = nullptr, *port = nullptr, *path = nullptr;
  const bool parsed =
      url.find("://") != std::string::npos && std::ranges::all_of(url, is_plain) &&
      OSSL_HTTP_parse_url(url.c_str(), &is_secure, &user, &host, &port, nullptr, &path, nullptr, nullptr) == 1;
  ERR_clear_error();
  const char* expected = "it takes a URL that begins with http:// or https://, and has no user's name or password";
  if (!parsed) throw RequestError(expected);

  const auto take = [](char* part) {
    std::string text = part;
    OPENSSL_free(part);
    return text;
  };
  is_secure_ = is_secure != 0;
  host_ = take(host);
  port_ = take(port);
  path_ = take(path);
  if (!take(user).empty() || host_.empty()) throw RequestError(expected);
}

Bytes HttpEndpoint::post(const Exchange& exchange, const Cancellation& cancellation) const {
  const Owned<ASN1_TYPE, ASN1_TYPE_free> body(parse_whole(d2i_ASN1_TYPE, ASN1_TYPE_free, exchange.body, "request"));
  ERR_clear_error();
  HttpConnection connection(host_, port_, is_secure_, exchange.patience, cancellation);
  connection.watch_answer();

  const Owned<OSSL_HTTP_REQ_CTX, OSSL_HTTP_REQ_CTX_free> request(
      OSSL_HTTP_REQ_CTX_new(connection.bio(), connection.bio(), 0));
  const std::string host = port_ == (is_secure_ ? "443" : "80") ? host_ : host_ + ":" + port_;
  HttpConnection::check(
      request && OSSL_HTTP_REQ_CTX_set_request_line(request.get(), 1, nullptr, nullptr, path_.c_str()) == 1 &&
          OSSL_HTTP_REQ_CTX_add1_header(request.get(), "Host", host.c_str()) == 1 &&
          OSSL_HTTP_REQ_CTX_set_expected(request.get(), nullptr, 1, 0, 0) == 1 &&
          OSSL_HTTP_REQ_CTX_set1_req(request.get(), exchange.content_type, ASN1_ITEM_rptr(ASN1_ANY),
                                     reinterpret_cast<const ASN1_VALUE*>(body.get())) == 1,
      "cannot be asked");
  OSSL_HTTP_REQ_CTX_set_max_response_length(request.get(), exchange.largest_answer);

  int result = 0;
  while ((result = OSSL_HTTP_REQ_CTX_nbio(request.get())) < 0) connection.wait();
  connection.check_status();
  HttpConnection::check(result == 1, "gave no usable answer");

  char* answer = nullptr;
  const long size = BIO_get_mem_data(OSSL_HTTP_REQ_CTX_get0_mem_bio(request.get()), &answer);
  return {answer, answer + size};
}

}  // namespace pqsign
