// How the module calls the C API: without the GIL, and watching for signals and warnings.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>

#include "engine/api/c/pqsign.h"

namespace nb = nanobind;

namespace pqsign::python {

// Once Python is finalising, it ends any other thread that asks for the GIL, by unwinding its stack. That would crash
// in C++ frames, so such a thread sleeps here instead. `step` must not throw.
void surviving_exit(const std::function<void()>& step) noexcept;

// Raises what a signal handler, a warning or `should_stop` has raised meanwhile. That may be None.
pqsign_error call_watched(const std::function<void(pqsign_error*)>& work, nb::handle should_stop = nb::none());

// A function of the package's module `errors`.
nb::object call_errors(const char* function, const nb::tuple& arguments);
[[noreturn]] void raise(const pqsign_error& error);

template <class Function, class... Arguments>
pqsign_error call_unchecked(Function function, Arguments... arguments) {
  return call_watched([&](pqsign_error* error) { function(arguments..., error); });
}

template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  if (const pqsign_error error = call_unchecked(function, arguments...); error.code != PQSIGN_OK) raise(error);
}

template <class T, void (*Free)(T*)>
class Handle {
 public:
  explicit Handle(T* pointer) : pointer_(pointer, Free) {}
  T* get() const { return pointer_.get(); }

 private:
  std::shared_ptr<T> pointer_;
};

using Engine = Handle<pqsign_engine, pqsign_engine_free>;
using Request = Handle<pqsign_request, pqsign_request_free>;

// Closing it frees the key, whoever still refers to it, as soon as no call holds it.
class Key {
 public:
  explicit Key(pqsign_key* key) : key_(key, pqsign_key_free) {}

  // Raises Error if it is closed.
  std::shared_ptr<const pqsign_key> hold() const;
  void close();
  bool is_closed() const { return !key_; }

 private:
  std::shared_ptr<const pqsign_key> key_;
};

// Raises ValueError if it has a NUL.
const char* c_string(const nb::bytes& text);

}  // namespace pqsign::python
