#include "backing.h"

#include <sys/mman.h>

#include <algorithm>
#include <vector>

namespace dslc_sim {
namespace {

constexpr uint64_t kMostSpareBytes = 256 * 1024 * 1024;
constexpr size_t kMostSpares = 64;

uint64_t g_spareBytes = 0;

// Oldest first.
std::vector<Backing>& Spares()
{
    static auto* spares = new std::vector<Backing>;
    return *spares;
}

// Four sizes to a power of two, so that a spare often fits.
uint64_t Rounded(uint64_t size)
{
    const uint64_t unit = uint64_t{1} << (61 - __builtin_clzll(size));
    return (size + unit - 1) / unit * unit;
}

}  // namespace

Backing TakeBacking(uint64_t size)
{
    size = Rounded(size);
    if (size > kMostSpareBytes) {
        return {};
    }
    std::vector<Backing>& spares = Spares();
    const auto spare = std::find_if(spares.rbegin(), spares.rend(), [&](const Backing& s) { return s.size == size; });
    if (spare != spares.rend()) {
        const Backing backing = *spare;
        spares.erase(std::next(spare).base());
        g_spareBytes -= size;
        return backing;
    }
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) {
        return {};
    }
    madvise(pages, size, size > kHugePage ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return {static_cast<uint8_t*>(pages), size};
}

void GiveBack(const Backing& backing)
{
    std::vector<Backing>& spares = Spares();
    spares.push_back(backing);
    g_spareBytes += backing.size;
    while (g_spareBytes > kMostSpareBytes || spares.size() > kMostSpares) {
        munmap(spares.front().pages, spares.front().size);
        g_spareBytes -= spares.front().size;
        spares.erase(spares.begin());
    }
}

bool MoveBacking(const Backing& backing, uint64_t size, uint64_t address)
{
    if (size < backing.size) {
        munmap(backing.pages + size, backing.size - size);
    }
    return mremap(backing.pages, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, reinterpret_cast<void*>(address)) !=
           MAP_FAILED;
}

}  // namespace dslc_sim
