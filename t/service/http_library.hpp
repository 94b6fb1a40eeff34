// The one way to include cpp-httplib.
#pragma once

// cpp-httplib's classes differ with these, which must be as when its shared library was built.
#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_ZLIB_SUPPORT
#define CPPHTTPLIB_BROTLI_SUPPORT

#include <httplib.h>
