// The scalar unit's ways to GM other than GetValue and SetValue: cache control, uncached access and atomics.
#pragma once

#include "dslc_sim/tensor.h"

namespace dslc_sim {

void FlushScalarCache(const GmView& line, bool everything, Site site);
void LoadUncached(const char* name, const void* address, void* value, uint32_t bytes, Site site);
void StoreUncached(void* address, const void* value, uint32_t bytes, Site site);

using Update = void (*)(void* element, const void* context);
void UpdateAtomically(const char* name, void* address, uint32_t bytes, void* old, Update update, const void* context,
                      Site site);

// Replaces an element by `change` of it, and returns what it was.
template <typename T, typename Change>
T Atomically(const char* name, T* address, Site site, const Change& change)
{
    static_assert(kOn950<T>, "scalar atomics exist only on the 950");
    const Update update = [](void* element, const void* context) {
        *static_cast<T*>(element) = (*static_cast<const Change*>(context))(*static_cast<T*>(element));
    };
    T old = 0;
    UpdateAtomically(name, address, sizeof(T), &old, update, &change, site);
    return old;
}

template <typename T>
constexpr bool kAtomicNumber = kOneOf<T, int32_t, uint32_t, int64_t, uint64_t, float>;

}  // namespace dslc_sim

namespace AscendC {

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

template <typename T, CacheLine lines, DcciDst target = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor, Site site = Site::Here())
{
    if (target != DcciDst::CACHELINE_UB) {
        dslc_sim::FlushScalarCache(tensor.View(), lines == CacheLine::ENTIRE_DATA_CACHE, site);
    }
}

// Prefetches change no result.
template <typename Offset>
void DataCachePreload(const GlobalTensor<uint64_t>&, Offset)
{
}
inline void ICachePreLoad(int64_t) {}

template <typename T>
T ReadGmByPassDCache(T* address, Site site = Site::Here())
{
    static_assert(std::is_integral_v<T>, "ReadGmByPassDCache takes an integer type");
    T value = 0;
    dslc_sim::LoadUncached("ReadGmByPassDCache", address, &value, sizeof(T), site);
    return value;
}

template <typename T>
void WriteGmByPassDCache(T* address, T value, Site site = Site::Here())
{
    static_assert(std::is_integral_v<T>, "WriteGmByPassDCache takes an integer type");
    dslc_sim::StoreUncached(address, &value, sizeof(T), site);
}

template <typename T>
T AtomicAdd(T* address, T value, Site site = Site::Here())
{
    static_assert(dslc_sim::kAtomicNumber<T>, "AtomicAdd takes float or an integer of 32 or 64 bits");
    return dslc_sim::Atomically("AtomicAdd", address, site, [value](T old) {
        if constexpr (std::is_integral_v<T>) {
            return static_cast<T>(static_cast<uint64_t>(old) + static_cast<uint64_t>(value));
        } else {
            return old + value;
        }
    });
}

template <typename T>
T AtomicMax(T* address, T value, Site site = Site::Here())
{
    static_assert(dslc_sim::kAtomicNumber<T>, "AtomicMax takes float or an integer of 32 or 64 bits");
    return dslc_sim::Atomically("AtomicMax", address, site, [value](T old) { return old < value ? value : old; });
}

template <typename T>
T AtomicMin(T* address, T value, Site site = Site::Here())
{
    static_assert(dslc_sim::kAtomicNumber<T>, "AtomicMin takes float or an integer of 32 or 64 bits");
    return dslc_sim::Atomically("AtomicMin", address, site, [value](T old) { return value < old ? value : old; });
}

template <typename T>
T AtomicCas(T* address, T expected, T value, Site site = Site::Here())
{
    static_assert(dslc_sim::kOneOf<T, uint32_t, uint64_t>, "AtomicCas takes uint32_t or uint64_t");
    return dslc_sim::Atomically("AtomicCas", address, site, [=](T old) { return old == expected ? value : old; });
}

template <typename T>
T AtomicExch(T* address, T value, Site site = Site::Here())
{
    static_assert(dslc_sim::kOneOf<T, uint32_t, uint64_t>, "AtomicExch takes uint32_t or uint64_t");
    return dslc_sim::Atomically("AtomicExch", address, site, [value](T) { return value; });
}

}  // namespace AscendC
