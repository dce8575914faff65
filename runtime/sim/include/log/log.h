// The operator libraries' log. Errors go to stderr.
#pragma once

#include <cstdio>

#define OP_LOGE(name, ...) \
    (std::fprintf(stderr, "%s: ", name), std::fprintf(stderr, __VA_ARGS__), std::fputc('\n', stderr))
