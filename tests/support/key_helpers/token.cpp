// A PKCS#11 module for the tests. Each directory NAME.token in the working directory is a token, which holds:
//
//   pin                        after three wrong ones in a row it locks
//   serial                     its serial number, if it has one
//   logins                     it appends "right" or "wrong" for each try
//   LABEL.key, LABEL.public    a key pair: PEM, which $OPENSSL signs with, and the bare public key
//   LABEL.certificate          DER; if it exists, the token holds it in place of the public key
//   always-authenticate        if it exists, each signature needs the PIN again
//   longest                    the size of the longest message that it signs
//   key-type                   a number, to report in place of each key's type
//   own-mechanisms             if it exists, the standard mechanisms are unknown
//   sign-error                 a number, which each signature then fails with
//   drop                       the next signature removes this, runs it as a script, and finds that its session is gone
//
// It shares no constant with the helper, so that a wrong one there is noticed.
#include <p11-kit/pkcs11.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <utility>
#include <vector>

namespace {

namespace fs = std::filesystem;

constexpr CK_ULONG key_type_ml_dsa = 0x4a, key_type_edwards = 0x40, mechanism_ml_dsa = 0x1d, mechanism_eddsa = 0x1057;
constexpr CK_ATTRIBUTE_TYPE parameter_set = 0x61d;

struct Object {
  std::map<CK_ATTRIBUTE_TYPE, std::string> attributes;
  fs::path private_key;  // empty for a public one
  CK_MECHANISM_TYPE mechanism;
};

std::vector<fs::path> tokens;

// There is one session at a time, and each has its own handles for the objects.
CK_SESSION_HANDLE live_session = CK_INVALID_HANDLE;
CK_ULONG sessions_opened = 0;
fs::path token;
std::vector<Object> objects;
std::vector<CK_OBJECT_HANDLE> found;
bool logged_in = false;
bool authorised = false;
const Object* signing_key = nullptr;
std::string signing_options;

std::string content_of(const fs::path& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }
std::string text_at(const void* bytes, size_t size) { return {static_cast<const char*>(bytes), size}; }
std::string number(CK_ULONG value) { return text_at(&value, sizeof value); }

std::optional<CK_ULONG> setting(const char* name) {
  if (!fs::exists(token / name)) return std::nullopt;
  return std::stoul(content_of(token / name), nullptr, 0);
}

CK_OBJECT_HANDLE first_handle() { return 100 * sessions_opened; }

std::vector<fs::path> files_in(const fs::path& directory, std::string_view extension) {
  std::set<fs::path> files;
  for (const fs::path& path : fs::directory_iterator(directory)) {
    if (path.extension() == extension) files.insert(path);
  }
  return {files.begin(), files.end()};
}

void add_pair(const fs::path& private_key) {
  const std::string public_key = content_of(fs::path(private_key).replace_extension(".public"));
  const bool edwards = public_key.size() == 32;
  Object pair{{{CKA_LABEL, private_key.stem()},
               {CKA_ID, std::string(1, static_cast<char>(objects.size() / 2 + 1))},
               {CKA_KEY_TYPE, number(setting("key-type").value_or(edwards ? key_type_edwards : key_type_ml_dsa))}},
              {},
              edwards ? mechanism_eddsa : mechanism_ml_dsa};
  if (!edwards)
    pair.attributes[parameter_set] = number(public_key.size() == 1312 ? 1 : public_key.size() == 1952 ? 2 : 3);

  Object& public_half = objects.emplace_back(pair);
  if (const fs::path certificate = fs::path(private_key).replace_extension(".certificate"); fs::exists(certificate)) {
    public_half.attributes[CKA_CLASS] = number(CKO_CERTIFICATE);
    public_half.attributes[CKA_VALUE] = content_of(certificate);
  } else {
    public_half.attributes[CKA_CLASS] = number(CKO_PUBLIC_KEY);
    public_half.attributes[edwards ? CKA_EC_POINT : CKA_VALUE] = (edwards ? "\x04\x20" : "") + public_key;
  }

  Object& private_half = objects.emplace_back(pair);
  private_half.private_key = private_key;
  private_half.attributes[CKA_CLASS] = number(CKO_PRIVATE_KEY);
  private_half.attributes[CKA_ALWAYS_AUTHENTICATE] = std::string(1, fs::exists(token / "always-authenticate") ? 1 : 0);
}

int wrong_pins_in_a_row(const fs::path& directory) {
  std::ifstream logins(directory / "logins");
  int wrong = 0;
  for (std::string word; logins >> word;) wrong = word == "wrong" ? wrong + 1 : 0;
  return wrong;
}

CK_RV initialize(void* /*arguments*/) {
  std::puts("a banner on standard output");
  std::fflush(stdout);
  return CKR_OK;
}

CK_RV get_slot_list(CK_BBOOL /*present*/, CK_SLOT_ID* slots, CK_ULONG* size) {
  tokens = files_in(".", ".token");
  for (CK_SLOT_ID slot = 0; slots != nullptr && slot < tokens.size(); ++slot) slots[slot] = slot;
  *size = tokens.size();
  return CKR_OK;
}

CK_RV get_token_info(CK_SLOT_ID slot, CK_TOKEN_INFO* info) {
  std::memset(info, ' ', sizeof *info);
  std::ranges::copy(tokens.at(slot).stem().native(), info->label);
  std::ranges::copy(content_of(tokens[slot] / "serial"), info->serialNumber);
  const int wrong = wrong_pins_in_a_row(tokens[slot]);
  info->flags = CKF_TOKEN_INITIALIZED | CKF_LOGIN_REQUIRED | (wrong == 2 ? CKF_USER_PIN_FINAL_TRY : 0) |
                (wrong > 2 ? CKF_USER_PIN_LOCKED : 0);
  return CKR_OK;
}

CK_RV open_session(CK_SLOT_ID slot, CK_FLAGS flags, void* /*user*/, CK_NOTIFY /*notify*/, CK_SESSION_HANDLE* session) {
  if ((flags & CKF_SERIAL_SESSION) == 0) return CKR_SESSION_PARALLEL_NOT_SUPPORTED;
  token = tokens.at(slot);
  logged_in = false;
  objects.clear();
  for (const fs::path& key : files_in(token, ".key")) add_pair(key);
  *session = live_session = ++sessions_opened;
  return CKR_OK;
}

CK_RV log_in(CK_SESSION_HANDLE /*session*/, CK_USER_TYPE user, CK_BYTE* pin, CK_ULONG size) {
  if (wrong_pins_in_a_row(token) > 2) return CKR_PIN_LOCKED;
  const bool right = text_at(pin, size) == content_of(token / "pin");
  std::ofstream(token / "logins", std::ios::app) << (right ? "right\n" : "wrong\n");
  (user == CKU_CONTEXT_SPECIFIC ? authorised : logged_in) = right;
  return right ? CKR_OK : CKR_PIN_INCORRECT;
}

CK_RV find_objects_init(CK_SESSION_HANDLE /*session*/, CK_ATTRIBUTE* wanted, CK_ULONG size) {
  found.clear();
  for (size_t i = 0; i < objects.size(); ++i) {
    const auto matches = [&attributes = objects[i].attributes](const CK_ATTRIBUTE& one) {
      return attributes.contains(one.type) && attributes[one.type] == text_at(one.pValue, one.ulValueLen);
    };
    if ((logged_in || objects[i].private_key.empty()) && std::all_of(wanted, wanted + size, matches))
      found.push_back(first_handle() + i);
  }
  return CKR_OK;
}

CK_RV find_objects(CK_SESSION_HANDLE /*session*/, CK_OBJECT_HANDLE* handles, CK_ULONG room, CK_ULONG* size) {
  for (*size = 0; *size < room && !found.empty(); found.pop_back()) handles[(*size)++] = found.back();
  return CKR_OK;
}

CK_RV get_attribute_value(CK_SESSION_HANDLE /*session*/, CK_OBJECT_HANDLE handle, CK_ATTRIBUTE* wanted, CK_ULONG size) {
  const auto& attributes = objects.at(handle - first_handle()).attributes;
  for (; size > 0; --size, ++wanted) {
    if (!attributes.contains(wanted->type)) return CKR_ATTRIBUTE_TYPE_INVALID;
    const std::string& bytes = attributes.at(wanted->type);
    if (wanted->pValue != nullptr && wanted->ulValueLen < bytes.size()) return CKR_BUFFER_TOO_SMALL;
    if (wanted->pValue != nullptr) std::ranges::copy(bytes, static_cast<char*>(wanted->pValue));
    wanted->ulValueLen = bytes.size();
  }
  return CKR_OK;
}

CK_RV sign_init(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE handle) {
  struct AdditionalContext {
    CK_ULONG hedge;
    CK_BYTE* bytes;
    CK_ULONG size;
  };
  if (fs::exists(token / "drop")) {
    const std::string script = content_of(token / "drop");
    fs::remove(token / "drop");
    live_session = CK_INVALID_HANDLE;
    // NOLINTNEXTLINE(bugprone-command-processor): the script is the test's own
    if (std::system(script.c_str()) != 0) return CKR_GENERAL_ERROR;
  }
  if (session == CK_INVALID_HANDLE || session != live_session) return CKR_SESSION_HANDLE_INVALID;
  if (!logged_in) return CKR_USER_NOT_LOGGED_IN;
  if (signing_key != nullptr) return CKR_OPERATION_ACTIVE;
  if (fs::exists(token / "own-mechanisms")) return CKR_MECHANISM_INVALID;
  const Object& key = objects.at(handle - first_handle());
  if (mechanism->mechanism != key.mechanism || key.private_key.empty()) return CKR_KEY_TYPE_INCONSISTENT;
  signing_options.clear();
  if (const auto* context = static_cast<const AdditionalContext*>(mechanism->pParameter)) {
    if (mechanism->ulParameterLen != sizeof *context || context->hedge > 1) return CKR_MECHANISM_PARAM_INVALID;
    signing_options = " -pkeyopt hexcontext-string:";
    for (CK_ULONG i = 0; i < context->size; ++i) {
      for (const int shift : {4, 0}) signing_options += "0123456789abcdef"[context->bytes[i] >> shift & 15];
    }
  }
  signing_key = &key;
  authorised = !fs::exists(token / "always-authenticate");
  return CKR_OK;
}

CK_RV sign(CK_SESSION_HANDLE /*session*/, CK_BYTE* data, CK_ULONG data_size, CK_BYTE* signature, CK_ULONG* size) {
  const Object* key = std::exchange(signing_key, nullptr);
  if (key == nullptr) return CKR_OPERATION_NOT_INITIALIZED;
  if (!authorised) return CKR_USER_NOT_LOGGED_IN;
  if (data == nullptr) return CKR_ARGUMENTS_BAD;
  if (data_size > setting("longest").value_or(data_size)) return CKR_DATA_LEN_RANGE;
  if (const std::optional<CK_ULONG> error = setting("sign-error")) return *error;
  std::ofstream(token / "message") << text_at(data, data_size);
  const std::string command = "cd " + token.native() +
                              R"( && "$OPENSSL" pkeyutl -sign -in message -out signature -inkey )" +
                              key->private_key.filename().native() + signing_options;
  // NOLINTNEXTLINE(bugprone-command-processor): the names are the test's own
  if (std::system(command.c_str()) != 0) return CKR_DEVICE_ERROR;
  const std::string made = content_of(token / "signature");
  if (std::exchange(*size, made.size()) < made.size()) return CKR_BUFFER_TOO_SMALL;
  std::ranges::copy(made, signature);
  return CKR_OK;
}

template <class... Arguments>
CK_RV succeed(Arguments... /*arguments*/) {
  return CKR_OK;
}

}  // namespace

CK_RV C_GetFunctionList(CK_FUNCTION_LIST** function_list) {
  static CK_FUNCTION_LIST functions{.version = {2, 40},
                                    .C_Initialize = initialize,
                                    .C_Finalize = succeed,
                                    .C_GetInfo = succeed,
                                    .C_GetFunctionList = C_GetFunctionList,
                                    .C_GetSlotList = get_slot_list,
                                    .C_GetSlotInfo = succeed,
                                    .C_GetTokenInfo = get_token_info,
                                    .C_OpenSession = open_session,
                                    .C_CloseSession = succeed,
                                    .C_Login = log_in,
                                    .C_GetAttributeValue = get_attribute_value,
                                    .C_FindObjectsInit = find_objects_init,
                                    .C_FindObjects = find_objects,
                                    .C_FindObjectsFinal = succeed,
                                    .C_SignInit = sign_init,
                                    .C_Sign = sign};
  *function_list = &functions;
  return CKR_OK;
}
