// The bundled OpenBLAS. It is loaded on first use and never starts threads of its own.
#pragma once

namespace lt {

// `name` is the full symbol, such as "scipy_cblas_sgemm". Sizes in its interface are 32-bit.
void* blas_symbol(const char* name);

}  // namespace lt
