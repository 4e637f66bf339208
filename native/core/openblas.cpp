#include "core/openblas.h"

#include <dlfcn.h>

#include <cstdlib>
#include <string>

#include "core/kernel.h"

namespace lt {
namespace {

void* open_library() {
  Dl_info own;
  require(dladdr(reinterpret_cast<void*>(&open_library), &own), "cannot locate luatorch's library");
  std::string path = own.dli_fname;
  path = path.substr(0, path.rfind('/') + 1) + "libluatorch_blas.so";

  // OpenBLAS starts its pool as it loads, and only this variable can stop it.
  constexpr const char* kVariable = "OPENBLAS_NUM_THREADS";
  const char* setting = std::getenv(kVariable);
  const std::string previous = setting ? setting : "";
  setenv(kVariable, "1", 1);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  setting ? setenv(kVariable, previous.c_str(), 1) : unsetenv(kVariable);
  if (!library) fail("cannot load OpenBLAS: ", dlerror());
  return library;
}

LT_KERNEL(blas_symbol);

}  // namespace

void* blas_symbol(const char* name) {
  static void* const library = open_library();
  void* symbol = dlsym(library, name);
  require(symbol, "OpenBLAS has no function ", name);
  return symbol;
}

}  // namespace lt
