#include "extension/extension.h"

PyMODINIT_FUNC PyInit_core() {
  using namespace lt::extension;
  static PyModuleDef definition = {
      PyModuleDef_HEAD_INIT, "luatorch._native.core", nullptr, -1, {}, {}, {}, {}, {}};
  Owned module(PyModule_Create(&definition));
  return module && add_kernels(module.get()) && add_handles(module.get()) ? module.release()
                                                                          : nullptr;
}
