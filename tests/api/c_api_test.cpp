// Through the shared library, as a C program sees it.
#include <gtest/gtest.h>
#include <pqsign.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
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
  EXPECT_EQ(pqsign_public_key_load(std::string(3000, 'n').c_str(), &none, error()), PQSIGN_ERROR_SYSTEM);
  EXPECT_EQ(message().size(), sizeof error()->message - 1);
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

}  // namespace
