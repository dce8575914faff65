// The bounds-checked memory functions that host code uses.
#pragma once

#include <cerrno>
#include <cstring>

using errno_t = int;
#define EOK 0

inline errno_t memset_s(void* target, size_t room, int value, size_t bytes)
{
    if (target == nullptr) {
        return EINVAL;
    }
    std::memset(target, value, bytes < room ? bytes : room);
    return room == 0 || bytes > room ? ERANGE : EOK;
}

inline errno_t memcpy_s(void* target, size_t room, const void* source, size_t bytes)
{
    if (target == nullptr || source == nullptr) {
        return EINVAL;
    }
    if (room == 0 || bytes > room) {
        return ERANGE;
    }
    std::memcpy(target, source, bytes);
    return EOK;
}
