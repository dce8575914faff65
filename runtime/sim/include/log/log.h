// The operator libraries' log. Errors go to stderr; the lower levels are dropped.
#pragma once

#include <cstdio>

#define OP_LOGE(name, ...) \
    (std::fprintf(stderr, "%s: ", name), std::fprintf(stderr, __VA_ARGS__), std::fputc('\n', stderr))
#define OP_LOGW(name, ...) static_cast<void>(false && OP_LOGE(name, __VA_ARGS__))
#define OP_LOGI OP_LOGW
#define OP_LOGD OP_LOGW

#define OP_CHECK_IF(failed, log, leave) \
    do {                                \
        if (failed) {                   \
            log;                        \
            leave;                      \
        }                               \
    } while (false)
