// Through the shared library, as a C program sees it.
#include <gtest/gtest.h>
#include <openssl/err.h>
#include <pqsign.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <thread>

namespace {

using Key = std::shared_ptr<pqsign_key>;

pqsign_bytes bytes(std::string_view text) { return {text.data(), text.size()}; }

std::vector<pqsign_bytes> views(const std::vector<std::string>& texts) {
  std::vector<pqsign_bytes> all(texts.size());
  std::ranges::transform(texts, all.begin(), bytes);
  return all;
}

class CApi : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(pqsign_engine_open("cpu", 3, &engine_, &error_), PQSIGN_OK) << error_.message;
    ASSERT_NE(mkdtemp(directory_.data()), nullptr);
  }

  void TearDown() override {
    pqsign_engine_free(engine_);
    std::filesystem::remove_all(directory_);
  }

  pqsign_engine* engine() const { return engine_; }
  pqsign_error* error() { return &error_; }
  std::string message() const { return error_.message; }
  std::string path(const char* name) const { return directory_ + "/" + name; }

  std::shared_ptr<pqsign_request> request(const char* name) {
    pqsign_request* made = nullptr;
    EXPECT_EQ(pqsign_request_new(name, &made, &error_), PQSIGN_OK) << error_.message;
    return {made, pqsign_request_free};
  }

  Key generate(const char* algorithm) {
    pqsign_key* key = nullptr;
    EXPECT_EQ(pqsign_key_generate(engine_, algorithm, &key, &error_), PQSIGN_OK) << error_.message;
    return {key, pqsign_key_free};
  }

  std::vector<std::string> sign(const Key& key, const std::vector<std::string>& messages,
                                const char* context = "") const {
    const size_t width = pqsign_key_signature_size(key.get());
    std::vector<uint8_t> flat(messages.size() * width);
    std::vector<size_t> sizes(messages.size());
    EXPECT_EQ(pqsign_sign(engine_, key.get(), views(messages).data(), messages.size(), bytes(context), 0, flat.data(),
                          sizes.data(), nullptr),
              PQSIGN_OK);
    std::vector<std::string> signatures(messages.size());
    for (size_t i = 0; i < sizes.size(); ++i) signatures[i].assign(&flat[i * width], &flat[i * width] + sizes[i]);
    return signatures;
  }

  pqsign_code verify(const Key& key, const std::vector<std::string>& messages,
                     const std::vector<std::string>& signatures, const char* context = "",
                     bool* valid = nullptr) const {
    return pqsign_verify(engine_, key.get(), views(messages).data(), views(signatures).data(), messages.size(),
                         bytes(context), valid, nullptr);
  }

 private:
  pqsign_engine* engine_ = nullptr;
  pqsign_error error_{};
  std::string directory_ = std::filesystem::temp_directory_path() / "pqsign-test-XXXXXX";
};

TEST_F(CApi, VerifyingIsOkOnlyIfEverySignatureIs) {
  for (const char* algorithm : {"ml-dsa-44", "falcon-512"}) {
    const Key key = generate(algorithm);
    std::vector<std::string> messages = {"", "one", std::string(200'000, 'x'), "three"};
    std::vector<std::string> signatures = sign(key, messages);
    EXPECT_EQ(verify(key, messages, signatures), PQSIGN_OK);

    messages[2].back() = 'y';
    signatures[3].clear();
    std::array<bool, 4> valid{};
    EXPECT_EQ(verify(key, messages, signatures, "", valid.data()), PQSIGN_MISMATCH);
    EXPECT_EQ(valid, (std::array{true, true, false, false}));
    EXPECT_EQ(verify(key, {}, {}), PQSIGN_INCOMPLETE);
  }
}

TEST_F(CApi, AContextMustBeTheSigners) {
  const Key key = generate("ml-dsa-44");
  const std::vector<std::string> signatures = sign(key, {"one"}, "release");
  EXPECT_EQ(verify(key, {"one"}, signatures, "release"), PQSIGN_OK);
  EXPECT_EQ(verify(key, {"one"}, signatures), PQSIGN_MISMATCH);
  bool valid = true;
  EXPECT_EQ(verify(key, {"one"}, signatures, std::string(256, 'c').c_str(), &valid), PQSIGN_ERROR_INPUT);
  EXPECT_FALSE(valid);
}

TEST_F(CApi, EightThreadsShareAKeyAndAnEngine) {
  const Key key = generate("ml-dsa-44");
  std::vector<std::jthread> threads(8);
  for (size_t number = 0; number < threads.size(); ++number) {
    threads[number] = std::jthread([&, number] {
      for (size_t round = 1; round <= 4; ++round) {
        const std::vector<std::string> messages(round * 3, std::to_string(number));
        EXPECT_EQ(verify(key, messages, sign(key, messages)), PQSIGN_OK);
      }
    });
  }
}

TEST_F(CApi, SecretsAgree) {
  const Key key = generate("ml-kem-768");
  constexpr size_t count = 5;
  const size_t width = pqsign_key_ciphertext_size(key.get());
  std::vector<uint8_t> ciphertexts(count * width);
  std::vector<uint8_t> sent(count * pqsign_key_secret_size(key.get()));
  ASSERT_EQ(pqsign_encapsulate(engine(), key.get(), count, ciphertexts.data(), sent.data(), error()), PQSIGN_OK);

  std::array<pqsign_bytes, count> each{};
  for (size_t i = 0; i < count; ++i) each[i] = {&ciphertexts[i * width], width};
  std::vector<uint8_t> received(sent.size());
  ASSERT_EQ(pqsign_decapsulate(engine(), key.get(), each.data(), count, received.data(), error()), PQSIGN_OK);
  EXPECT_EQ(received, sent);
  EXPECT_NE(received, std::vector<uint8_t>(sent.size()));

  each.back().size = 0;
  EXPECT_EQ(pqsign_decapsulate(engine(), key.get(), each.data(), count, received.data(), error()), PQSIGN_ERROR_INPUT);
  EXPECT_EQ(received, std::vector<uint8_t>(sent.size()));
}

TEST_F(CApi, MisuseGivesACodeAndAMessage) {
  pqsign_key* none = nullptr;
  EXPECT_EQ(pqsign_key_generate(engine(), "rsa\n", &none, error()), PQSIGN_ERROR_REQUEST);
  EXPECT_EQ(message().find("there is no algorithm called 'rsa\\"), 0);
  EXPECT_EQ(pqsign_key_generate(nullptr, "ml-dsa-44", &none, error()), PQSIGN_ERROR_REQUEST);
  EXPECT_EQ(message(), "engine is NULL");
  EXPECT_EQ(pqsign_public_key_parse(bytes("not a key"), &none, error()), PQSIGN_ERROR_KEY);
  EXPECT_EQ(pqsign_public_key_load((std::string(3000, 'n') + ".pub").c_str(), &none, error()), PQSIGN_ERROR_SYSTEM);
  EXPECT_EQ(message().size(), sizeof error()->message - 1);
  EXPECT_STREQ(pqsign_error_hint(error()), "");
  EXPECT_EQ(none, nullptr);

  const pqsign_bytes one = bytes("one");
  std::array<uint8_t, 64> signature{};
  size_t size = 1;
  for (const char* algorithm : {"ml-kem-512", "ed25519"}) {
    EXPECT_EQ(pqsign_sign(engine(), generate(algorithm).get(), &one, 1, {}, 0, signature.data(), &size, error()),
              PQSIGN_ERROR_REQUEST);
    EXPECT_EQ(size, 0);
  }
  EXPECT_EQ(pqsign_sign(engine(), generate("ml-dsa-44").get(), &one, 1, {}, 0, nullptr, &size, error()),
            PQSIGN_ERROR_REQUEST);
}

TEST_F(CApi, AChildKeepsItsKeysAndOpensItsOwnEngine) {
  const Key key = generate("ml-dsa-44");
  const std::vector<std::string> signatures = sign(key, {"one"});
  const pid_t child = fork();
  if (child == 0) {
    pqsign_engine* own = nullptr;
    const pqsign_bytes one = bytes("one");
    const bool right =
        verify(key, {"one"}, signatures) == PQSIGN_ERROR_REQUEST &&
        pqsign_engine_open("cpu", 1, &own, nullptr) == PQSIGN_OK &&
        pqsign_verify(own, key.get(), &one, views(signatures).data(), 1, {}, nullptr, nullptr) == PQSIGN_OK;
    _exit(right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(CApi, AJobOnATreeSaysWhatFailedAndPrintsNothing) {
  const pqsign_bytes passphrase = bytes("two words");
  ASSERT_EQ(pqsign_key_save(generate("ml-dsa-44").get(), path("k").c_str(), &passphrase, error()), PQSIGN_OK)
      << message();
  EXPECT_EQ(pqsign_key_save(generate("ml-dsa-44").get(), path("k").c_str(), nullptr, error()), PQSIGN_ERROR_REFUSED);
  const std::string tree = path("dist");
  const std::string bundle = path("bundle.json");
  const std::array key_paths = {path("k.key"), path("k.pub")};
  std::filesystem::create_directory(tree);
  std::ofstream(tree + "/app") << "app";

  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  std::array<const char*, 2> keys = {key_paths[0].c_str()};
  std::array<const char*, 2> meta = {"version=1"};
  pqsign_job job = {
      .size = sizeof job, .keys = keys.data(), .tree = tree.c_str(), .bundle = bundle.c_str(), .meta = meta.data()};
  EXPECT_EQ(pqsign_sign_files(&job, nullptr, error()), PQSIGN_ERROR_KEY);
  job.passphrase = &passphrase;
  EXPECT_EQ(pqsign_sign_files(&job, nullptr, error()), PQSIGN_OK) << message();
  keys[0] = key_paths[1].c_str();
  EXPECT_EQ(pqsign_verify_files(&job, nullptr, error()), PQSIGN_OK) << message();

  std::ofstream(tree + "/new") << "new";
  pqsign_outcome* outcome = nullptr;
  EXPECT_EQ(pqsign_verify_files(&job, &outcome, error()), PQSIGN_INCOMPLETE);
  EXPECT_EQ(pqsign_outcome_ok(outcome), 1);
  EXPECT_EQ(pqsign_outcome_failure(outcome, 0), "new: the file is extra: it is not listed in " + bundle);
  EXPECT_EQ(pqsign_outcome_failure(outcome, 1), nullptr);
  pqsign_outcome_free(outcome);

  meta[0] = "version=2";
  EXPECT_EQ(pqsign_verify_files(&job, nullptr, error()), PQSIGN_MISMATCH);
  job.bundle = nullptr;
  EXPECT_EQ(pqsign_verify_files(&job, nullptr, error()), PQSIGN_ERROR_REQUEST);
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  for (const int signal : {SIGINT, SIGTERM, SIGURG}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    EXPECT_TRUE(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
  }
}

TEST_F(CApi, ARequestThatRefusedAnOptionDoesNotRunWithoutIt) {
  const Key key = generate("ml-dsa-44");
  std::ofstream(path("app")) << "app";
  const auto signing = request("sign");
  pqsign_request_give(signing.get(), "file", path("app").c_str(), nullptr);
  pqsign_request_give_key(signing.get(), "key", key.get(), nullptr);
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(pqsign_request_run(engine(), signing.get(), nullptr, error()), PQSIGN_OK) << message();
  }

  const auto verifying = request("verify");
  pqsign_request_give(verifying.get(), "file", path("app").c_str(), nullptr);
  pqsign_request_give_key(verifying.get(), "public_key", key.get(), nullptr);
  pqsign_outcome* outcome = nullptr;
  EXPECT_EQ(pqsign_request_run(nullptr, verifying.get(), &outcome, error()), PQSIGN_OK) << message();
  pqsign_verdict verdict{};
  ASSERT_TRUE(pqsign_outcome_verdict(outcome, 0, &verdict));
  EXPECT_EQ(verdict.status, PQSIGN_STATUS_OK);
  EXPECT_EQ(verdict.path, path("app"));
  EXPECT_STREQ(verdict.key_id, pqsign_key_id(key.get()));
  EXPECT_FALSE(pqsign_outcome_verdict(outcome, 1, &verdict));
  pqsign_outcome_free(outcome);

  EXPECT_EQ(pqsign_request_give_key(verifying.get(), "revokd", key.get(), error()), PQSIGN_ERROR_REQUEST);
  EXPECT_STREQ(pqsign_error_hint(error()), "did you mean revoked?");
  EXPECT_EQ(pqsign_request_run(engine(), verifying.get(), nullptr, error()), PQSIGN_ERROR_REQUEST);
  EXPECT_EQ(pqsign_request_run(engine(), request("sign tokens").get(), nullptr, error()), PQSIGN_ERROR_REQUEST);
  EXPECT_EQ(pqsign_request_run(engine(), nullptr, nullptr, error()), PQSIGN_ERROR_REQUEST);
}

TEST_F(CApi, TokensStayWithinTheirOffsets) {
  const Key key = generate("ml-dsa-44");
  const std::array payloads = {bytes("one"), bytes("three")};
  std::array<int64_t, 3> offsets{};
  ASSERT_EQ(pqsign_measure_tokens(engine(), key.get(), nullptr, payloads.data(), 2, offsets.data(), error()),
            PQSIGN_OK);
  std::vector<char> text(offsets[2]);
  const auto sign_at = [&](const std::array<int64_t, 3>& places) {
    return pqsign_sign_tokens(engine(), key.get(), nullptr, payloads.data(), 2, 0, places.data(), text.data(), error());
  };
  EXPECT_EQ(sign_at({0, offsets[1] - 1, offsets[2]}), PQSIGN_ERROR_REQUEST);
  EXPECT_EQ(sign_at({-1, offsets[1] - 1, offsets[2] - 1}), PQSIGN_ERROR_REQUEST);
  ASSERT_EQ(sign_at(offsets), PQSIGN_OK) << message();

  const auto verifying = request("verify tokens");
  pqsign_request_give_key(verifying.get(), "public_key", key.get(), nullptr);
  const std::string_view all(text.data(), text.size());
  const std::array tokens = {bytes(all.substr(0, offsets[1] - 4)), bytes(all.substr(offsets[1]))};
  std::array<bool, 2> valid{};
  pqsign_outcome* outcome = nullptr;
  EXPECT_EQ(pqsign_verify_tokens(engine(), verifying.get(), tokens.data(), 2, valid.data(), &outcome, error()),
            PQSIGN_MISMATCH);
  EXPECT_EQ(valid, (std::array{false, true}));
  pqsign_bytes payload{};
  EXPECT_FALSE(pqsign_outcome_payload(outcome, 0, &payload));
  ASSERT_TRUE(pqsign_outcome_payload(outcome, 1, &payload));
  EXPECT_EQ(std::string_view(static_cast<const char*>(payload.data), payload.size), "three");
  pqsign_outcome_free(outcome);
}

TEST_F(CApi, AWatcherStopsABatchFromTheCallersThread) {
  const Key key = generate("slh-dsa-sha2-128f");
  constexpr size_t count = 5000;
  const std::vector<pqsign_bytes> messages(count);
  std::vector<uint8_t> signatures(count * pqsign_key_signature_size(key.get()));
  std::vector<size_t> sizes(count, 1);
  std::thread::id asked_on;
  const auto should_stop = [](void* data) {
    *static_cast<std::thread::id*>(data) = std::this_thread::get_id();
    return true;
  };
  const pqsign_watcher watcher = {.should_stop = should_stop, .data = &asked_on};

  EXPECT_EQ(pqsign_watch(&watcher), nullptr);
  EXPECT_EQ(pqsign_sign(engine(), key.get(), messages.data(), count, {}, 0, signatures.data(), sizes.data(), error()),
            PQSIGN_INTERRUPTED);
  EXPECT_EQ(pqsign_watch(nullptr), &watcher);
  EXPECT_EQ(asked_on, std::this_thread::get_id());
  EXPECT_EQ(sizes, std::vector<size_t>(count));
  EXPECT_EQ(verify(key, {"one"}, sign(key, {"one"})), PQSIGN_OK);
}

TEST_F(CApi, LibcryptosErrorsAreLeftAsTheyWere) {
  pqsign_text pem{};
  const pqsign_bytes right = bytes("right");
  const pqsign_bytes wrong = bytes("wrong");
  ASSERT_EQ(pqsign_private_key_pem(generate("ml-dsa-44").get(), &right, &pem, error()), PQSIGN_OK);
  const auto fail_in_libcrypto = [&] {
    pqsign_key* none = nullptr;
    EXPECT_EQ(pqsign_private_key_parse(engine(), {pem.data, pem.size}, &wrong, &none, error()), PQSIGN_ERROR_KEY);
    EXPECT_NE(pqsign_public_key_parse(bytes("\x30\x82\xff\xff"), &none, error()), PQSIGN_OK);
  };
  fail_in_libcrypto();
  EXPECT_EQ(ERR_peek_error(), 0);

  ERR_raise(ERR_LIB_USER, 7);
  fail_in_libcrypto();
  EXPECT_EQ(ERR_GET_REASON(ERR_get_error()), 7);
  EXPECT_EQ(ERR_get_error(), 0);
  pqsign_text_free(&pem);
}

TEST_F(CApi, ABatchOfRequestsGetsCertificates) {
  const Key key = generate("ml-dsa-44");
  const auto give = [&](const auto& to, const char* option, const std::string& value) {
    EXPECT_EQ(pqsign_request_give(to.get(), option, value.c_str(), error()), PQSIGN_OK) << message();
  };
  const auto run = [&](const auto& job, const char* subject, const char* output) {
    pqsign_request_give_key(job.get(), "key", key.get(), nullptr);
    give(job, "subject", subject);
    give(job, "output", path(output));
    EXPECT_EQ(pqsign_request_run(engine(), job.get(), nullptr, error()), PQSIGN_OK) << message();
  };
  const auto create = request("cert create");
  pqsign_request_give(create.get(), "ca", nullptr, nullptr);
  give(create, "expires", "2d");
  run(create, "CN=Root", "ca.crt");
  run(request("cert request"), "CN=d1", "d1.csr");
  std::ofstream(path("profile")) << R"({"expires":"1d","purposes":["client"],"subject":"CN=*"})";
  std::string pem;
  std::getline(std::ifstream(path("d1.csr")), pem, '\0');

  const auto batch = request("issue certificates");
  give(batch, "cert", path("ca.crt"));
  give(batch, "profile", path("profile"));
  const std::array requests = {bytes("junk"), bytes(pem)};
  std::array issued = {true, true};
  const auto issue = [&](pqsign_outcome** outcome) {
    return pqsign_issue_certificates(engine(), key.get(), batch.get(), requests.data(), requests.size(), 0,
                                     issued.data(), outcome, error());
  };
  EXPECT_EQ(issue(nullptr), PQSIGN_ERROR_REQUEST);
  EXPECT_EQ(issued, (std::array{false, false}));

  pqsign_outcome* outcome = nullptr;
  EXPECT_EQ(issue(&outcome), PQSIGN_ERROR_ITEM);
  EXPECT_EQ(issued, (std::array{false, true}));
  pqsign_bytes certificate{};
  EXPECT_TRUE(pqsign_outcome_payload(outcome, 1, &certificate));
  pqsign_key* certified = nullptr;
  ASSERT_EQ(pqsign_public_key_parse(certificate, &certified, error()), PQSIGN_OK) << message();
  EXPECT_STREQ(pqsign_key_id(certified), pqsign_key_id(key.get()));
  pqsign_key_free(certified);
  pqsign_outcome_free(outcome);
}

TEST_F(CApi, ASmallStackServes) {
  std::function<void()> work = [this] {
    const Key key = generate("ml-dsa-87");
    EXPECT_EQ(verify(key, {"one"}, sign(key, {"one"})), PQSIGN_OK);
  };
  const auto start = [](void* given) -> void* {
    (*static_cast<std::function<void()>*>(given))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{128} << 10);
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

enum class WhenRefused { TriesAgain, Ends };

// The handler that is registered first runs last, and so gives the thread time to meet what the others have freed.
[[noreturn]] void exit_while_a_thread_signs(size_t count, WhenRefused reaction) {
  std::atexit([] { usleep(100'000); });
  std::thread([count, reaction] {
    static pqsign_engine* engine = nullptr;
    static pqsign_key* key = nullptr;
    pqsign_engine_open("cpu", 1, &engine, nullptr);
    pqsign_key_generate(engine, "ml-dsa-44", &key, nullptr);
    const std::vector<pqsign_bytes> messages(count);
    std::vector<uint8_t> signatures(count * pqsign_key_signature_size(key));
    std::vector<size_t> sizes(count);
    pqsign_code code = PQSIGN_OK;
    while (code == PQSIGN_OK || reaction == WhenRefused::TriesAgain) {
      code = pqsign_sign(engine, key, messages.data(), count, {}, 0, signatures.data(), sizes.data(), nullptr);
    }
  }).detach();
  usleep(300'000);
  std::exit(7);
}

TEST(CApiDeathTest, AProgramMayExitWhileAThreadSigns) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  for (const size_t count : {16, 5000}) {
    for (const WhenRefused reaction : {WhenRefused::TriesAgain, WhenRefused::Ends}) {
      EXPECT_EXIT(exit_while_a_thread_signs(count, reaction), testing::ExitedWithCode(7), "");
    }
  }
}

}  // namespace
