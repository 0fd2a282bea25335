// pqsign._core: the C API, a function for a function, with the GIL released. The package around it has the classes.
#include <nanobind/nanobind.h>

#include <cstring>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/api/c/pqsign.h"
#include "engine/core/base/pipeline.h"
#include "engine/core/memory/huge_pages.h"

namespace nb = nanobind;

namespace {

// Keeps an object's bytes where they are, so that they can be read or written without the GIL.
class Buffer {
 public:
  explicit Buffer(nb::handle object, int flags = PyBUF_SIMPLE) {
    if (PyObject_GetBuffer(object.ptr(), &view_, flags) != 0) throw nb::python_error();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  pqsign_bytes bytes() const { return {view_.buf, static_cast<size_t>(view_.len)}; }

  // For a buffer that is to be filled with exactly `count` values.
  template <class T>
  T* room_for(size_t count) const {
    if (bytes().size != count * sizeof(T)) throw nb::value_error("an output buffer has the wrong length");
    return static_cast<T*>(view_.buf);
  }

 private:
  Py_buffer view_{};
};

// Messages, signatures or ciphertexts, none of which is copied.
class Items {
 public:
  explicit Items(const nb::tuple& objects) : Items(objects.size()) {
    objects_ = objects;
    pqsign_bytes* item = data();
    for (const nb::handle object : objects) {
      if (nb::isinstance<nb::bytes>(object)) {
        const auto bytes = nb::borrow<nb::bytes>(object);
        *item++ = {bytes.data(), bytes.size()};
      } else {
        *item++ = buffers_.emplace_back(object).bytes();
      }
    }
  }

  // `count` rows of one width. With `sizes`, each item is the start of its row.
  Items(nb::handle rows, size_t count, nb::handle sizes) : Items(count) {
    const pqsign_bytes all = buffers_.emplace_back(rows).bytes();
    const size_t* given = sizes.is_none() ? nullptr : buffers_.emplace_back(sizes).room_for<size_t>(count);
    const size_t width = count == 0 ? 0 : all.size / count;
    const auto point_to_rows = [&](std::span<pqsign_bytes> run) {
      for (pqsign_bytes& item : run) {
        const size_t i = &item - data();
        item = {static_cast<const char*>(all.data) + i * width, given != nullptr ? std::min(given[i], width) : width};
      }
    };
    // One thread would take a tenth as long over this as a GPU takes to verify the items.
    constexpr size_t items_in_a_page = pqsign::huge_page_size / sizeof(pqsign_bytes);
    constexpr unsigned most_threads = 8;
    pqsign::for_each_run(std::span(data(), count), items_in_a_page, most_threads, [&] { return point_to_rows; });
  }

  Items(const Items&) = delete;
  Items& operator=(const Items&) = delete;
  ~Items() = default;

  pqsign_bytes* data() const { return reinterpret_cast<pqsign_bytes*>(items_.memory.get()); }
  size_t size() const { return count_; }

 private:
  explicit Items(size_t count) : count_(count), items_(bytes_for(count)) {}

  // Rows may be empty, so no buffer's length bounds their count.
  static size_t bytes_for(size_t count) {
    if (count > PTRDIFF_MAX / sizeof(pqsign_bytes)) throw std::bad_alloc();
    return count * sizeof(pqsign_bytes);
  }

  nb::tuple objects_;
  std::deque<Buffer> buffers_;
  size_t count_;
  pqsign::Allocation items_;
};

class Passphrase {
 public:
  explicit Passphrase(nb::handle object) {
    if (!object.is_none()) bytes_ = buffer_.emplace(object).bytes();
  }

  const pqsign_bytes* get() const { return buffer_ ? &bytes_ : nullptr; }

 private:
  std::optional<Buffer> buffer_;
  pqsign_bytes bytes_{};
};

template <class T, void (*Free)(T*)>
class Handle {
 public:
  explicit Handle(T* pointer) : pointer_(pointer, Free) {}
  T* get() const { return pointer_.get(); }

 private:
  std::shared_ptr<T> pointer_;
};

using Engine = Handle<pqsign_engine, pqsign_engine_free>;
using Key = Handle<pqsign_key, pqsign_key_free>;

template <class Function, class... Arguments>
pqsign_error call_unchecked(Function function, Arguments... arguments) {
  const nb::gil_scoped_release released;
  pqsign_error error;
  function(arguments..., &error);
  return error;
}

[[noreturn]] void raise(const pqsign_error& error) {
  const nb::object exception =
      nb::module_::import_("pqsign.errors").attr("error_for")(static_cast<int>(error.code), +error.message);
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}

template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  if (const pqsign_error error = call_unchecked(function, arguments...); error.code != PQSIGN_OK) raise(error);
}

template <class Function, class... Arguments>
Key key_from(Function function, Arguments... arguments) {
  pqsign_key* key = nullptr;
  call(function, arguments..., &key);
  return Key(key);
}

template <class Function, class... Arguments>
nb::bytes text_from(Function function, Arguments... arguments) {
  pqsign_text text{};
  const std::unique_ptr<pqsign_text, void (*)(pqsign_text*)> owner(&text, pqsign_text_free);
  call(function, arguments..., &text);
  return nb::bytes(text.data, text.size);
}

const char* c_string(const nb::bytes& text) {
  if (std::strlen(text.c_str()) != text.size()) throw nb::value_error("embedded null byte");
  return text.c_str();
}

void define_keys(nb::module_& module) {
  nb::class_<Key>(module, "Key")
      .def_prop_ro("algorithm", [](const Key& key) { return pqsign_key_algorithm(key.get()); })
      .def_prop_ro("id", [](const Key& key) { return pqsign_key_id(key.get()); })
      .def_prop_ro("signature_size", [](const Key& key) { return pqsign_key_signature_size(key.get()); })
      .def_prop_ro("ciphertext_size", [](const Key& key) { return pqsign_key_ciphertext_size(key.get()); })
      .def_prop_ro("secret_size", [](const Key& key) { return pqsign_key_secret_size(key.get()); })
      .def("public_pem", [](const Key& key) { return text_from(pqsign_public_key_pem, key.get()); })
      .def(
          "private_pem",
          [](const Key& key, nb::handle passphrase) {
            return text_from(pqsign_private_key_pem, key.get(), Passphrase(passphrase).get());
          },
          nb::arg().none())
      .def(
          "save",
          [](const Key& key, const nb::bytes& name, nb::handle passphrase) {
            call(pqsign_key_save, key.get(), c_string(name), Passphrase(passphrase).get());
          },
          nb::arg(), nb::arg().none());

  module.def("generate", [](const Engine& engine, const nb::bytes& algorithm) {
    return key_from(pqsign_key_generate, engine.get(), c_string(algorithm));
  });
  module.def(
      "parse_private",
      [](const Engine& engine, nb::handle file, nb::handle passphrase) {
        return key_from(pqsign_private_key_parse, engine.get(), Buffer(file).bytes(), Passphrase(passphrase).get());
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def(
      "load_private",
      [](const Engine& engine, const nb::bytes& path, nb::handle passphrase) {
        return key_from(pqsign_private_key_load, engine.get(), c_string(path), Passphrase(passphrase).get());
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def("parse_public", [](nb::handle file) { return key_from(pqsign_public_key_parse, Buffer(file).bytes()); });
  module.def("load_public", [](const nb::bytes& path) { return key_from(pqsign_public_key_load, c_string(path)); });
}

void sign(const Engine& engine, const Key& key, const Items& messages, nb::handle context, unsigned flags,
          nb::handle signatures, nb::handle sizes) {
  const size_t count = messages.size();
  call(pqsign_sign, engine.get(), key.get(), messages.data(), count, Buffer(context).bytes(), flags,
       Buffer(signatures, PyBUF_WRITABLE).room_for<uint8_t>(count * pqsign_key_signature_size(key.get())),
       Buffer(sizes, PyBUF_WRITABLE).room_for<size_t>(count));
}

void verify(const Engine& engine, const Key& key, const Items& messages, const Items& signatures, nb::handle context,
            nb::handle valid) {
  const size_t count = messages.size();
  if (signatures.size() != count) throw nb::value_error("there must be one signature for each message");
  const pqsign_error error =
      call_unchecked(pqsign_verify, engine.get(), key.get(), messages.data(), signatures.data(), count,
                     Buffer(context).bytes(), Buffer(valid, PyBUF_WRITABLE).room_for<bool>(count));
  if (error.code != PQSIGN_OK && error.code != PQSIGN_MISMATCH && error.code != PQSIGN_INCOMPLETE) raise(error);
}

void encapsulate(const Engine& engine, const Key& key, size_t count, nb::handle ciphertexts, nb::handle secrets) {
  call(pqsign_encapsulate, engine.get(), key.get(), count,
       Buffer(ciphertexts, PyBUF_WRITABLE).room_for<uint8_t>(count * pqsign_key_ciphertext_size(key.get())),
       Buffer(secrets, PyBUF_WRITABLE).room_for<uint8_t>(count * pqsign_key_secret_size(key.get())));
}

void decapsulate(const Engine& engine, const Key& key, const Items& ciphertexts, nb::handle secrets) {
  call(pqsign_decapsulate, engine.get(), key.get(), ciphertexts.data(), ciphertexts.size(),
       Buffer(secrets, PyBUF_WRITABLE).room_for<uint8_t>(ciphertexts.size() * pqsign_key_secret_size(key.get())));
}

// A pqsign_job, from a dictionary of its fields.
class Job {
 public:
  explicit Job(const nb::dict& fields) : fields_(fields), passphrase_(fields["passphrase"]) {}

  pqsign_job get() {
    return {.size = sizeof(pqsign_job),
            .keys = list("keys"),
            .passphrase = passphrase_.get(),
            .context = text(fields_["context"]),
            .files = list("files"),
            .tree = text(fields_["tree"]),
            .excludes = list("excludes"),
            .root = text(fields_["root"]),
            .signature_dir = text(fields_["signature_dir"]),
            .signatures = text(fields_["signatures"]),
            .bundle = text(fields_["bundle"]),
            .meta = list("meta"),
            .revoked = list("revoked"),
            .devices = text(fields_["devices"]),
            .threads = nb::cast<unsigned>(fields_["threads"]),
            .threshold = nb::cast<unsigned>(fields_["threshold"]),
            .follow_links = nb::cast<bool>(fields_["follow_links"]),
            .force = nb::cast<bool>(fields_["force"]),
            .ignore_missing = nb::cast<bool>(fields_["ignore_missing"]),
            .allow_extra = nb::cast<bool>(fields_["allow_extra"])};
  }

 private:
  const char* text(nb::handle object) {
    return object.is_none() ? nullptr : texts_.emplace_back(c_string(nb::cast<nb::bytes>(object))).c_str();
  }

  const char* const* list(const char* name) {
    std::vector<const char*>& made = lists_.emplace_back();
    for (const nb::handle object : nb::cast<nb::list>(fields_[name])) made.push_back(text(object));
    made.push_back(nullptr);
    return made.data();
  }

  nb::dict fields_;
  Passphrase passphrase_;
  std::deque<std::string> texts_;
  std::deque<std::vector<const char*>> lists_;
};

// Gives the code, the message, the counts of files that were done and that were not checked, and the failures.
template <auto Function>
nb::tuple run_job(const nb::dict& fields) {
  Job job(fields);
  const pqsign_job request = job.get();
  pqsign_outcome* made = nullptr;
  const pqsign_error error = call_unchecked(Function, &request, &made);
  const Handle<pqsign_outcome, pqsign_outcome_free> outcome(made);
  nb::list failures;
  while (const char* failure = pqsign_outcome_failure(made, failures.size())) failures.append(failure);
  return nb::make_tuple(static_cast<int>(error.code), +error.message, pqsign_outcome_ok(made),
                        pqsign_outcome_not_checked(made), failures);
}

}  // namespace

NB_MODULE(_core, module) {       // NOLINT: nanobind's macro
  nb::set_leak_warnings(false);  // a key that a daemon thread still holds at exit is no fault
  module.attr("DETERMINISTIC") = static_cast<unsigned>(PQSIGN_DETERMINISTIC);
  module.attr("NO_SELF_CHECK") = static_cast<unsigned>(PQSIGN_NO_SELF_CHECK);
  module.def("version", pqsign_version);
  module.def("algorithm", pqsign_algorithm);

  nb::class_<Engine>(module, "Engine").def("__init__", [](Engine* place, const nb::bytes& devices, unsigned threads) {
    pqsign_engine* engine = nullptr;
    call(pqsign_engine_open, c_string(devices), threads, &engine);
    new (place) Engine(engine);
  });
  nb::class_<Items>(module, "Items")
      .def(nb::init<const nb::tuple&>())
      .def(nb::init<nb::handle, size_t, nb::handle>(), nb::arg(), nb::arg(), nb::arg().none())
      .def("__len__", &Items::size);
  define_keys(module);

  module.def("sign", sign).def("verify", verify).def("encapsulate", encapsulate).def("decapsulate", decapsulate);
  module.def("sign_files", run_job<pqsign_sign_files>).def("verify_files", run_job<pqsign_verify_files>);
}
