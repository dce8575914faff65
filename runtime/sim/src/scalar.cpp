// The scalar unit's loads and stores. Values go straight to memory; the cache is kept only to report where the chip's,
// which is not coherent, would lose a store or give a stale value.
#include "dslc_sim/scalar.h"

#include <cstring>

#include "region.h"
#include "report.h"

namespace dslc_sim {
namespace {

using Op = SyncEvent::Op;
using Family = SyncEvent::Family;

constexpr size_t kCacheLines = 256;
const char* const kFlushHelp = "call DataCacheCleanAndInvalid on the line in between";

uint64_t LineOf(uint64_t address) { return address / kCacheLineBytes * kCacheLineBytes; }

void* PointerTo(uint64_t address) { return reinterpret_cast<void*>(address); }

GmView ViewOf(const void* pointer)
{
    const auto address = reinterpret_cast<uint64_t>(pointer);
    return {address, address};
}

uint64_t ByteMask(uint64_t line, Span span)
{
    const uint64_t bytes = std::min(span.end, line + kCacheLineBytes) - span.begin;
    return (bytes == kCacheLineBytes ? ~uint64_t{0} : (uint64_t{1} << bytes) - 1) << (span.begin - line);
}

CacheLine& SlotOf(Core& core, uint64_t line)
{
    core.cache.resize(kCacheLines);
    return core.cache[line / kCacheLineBytes % kCacheLines];
}

CacheLine& Fetch(Core& core, uint64_t address)
{
    CacheLine& slot = SlotOf(core, LineOf(address));
    if (slot.address != LineOf(address)) {
        slot.address = LineOf(address);
        slot.filler = core.latest;
        std::memcpy(slot.bytes, PointerTo(slot.address), kCacheLineBytes);
    }
    return slot;
}

bool IssueScalar(const char* name, Mode mode, ScalarPath path, const GmView& view, uint32_t bytes, Site site)
{
    if (path == ScalarPath::POLL) {
        Enter(name, site);
        Poll(view.address);
        Announce(Op::AWAIT, Pipe::S, Family::MEMORY, LineOf(view.address), site);
    }
    Instruction op(Pipe::S, name, site);
    op.Touches("the element", mode, view, {bytes}, std::min<uint32_t>(bytes, 4));
    op.scalarPath = path;
    return Issue(op);
}

// Lets a core that polls the line see this one's work so far as finished.
void Publish(uint64_t address, Site site) { Announce(Op::SIGNAL_ALSO, Pipe::S, Family::MEMORY, LineOf(address), site); }

}  // namespace

void LoadScalar(const UbView& view, void* value, uint32_t bytes, Site site)
{
    Instruction op(Pipe::S, "GetValue", site);
    if (!Issue(op.Reads("the element", view, {bytes}, 1))) {
        std::memset(value, kPoison, bytes);
        return;
    }
    RequireWritten(op, "the element", view, bytes);
    std::memcpy(value, UbData(view), bytes);
}

void StoreScalar(const UbView& view, const void* value, uint32_t bytes, Site site)
{
    Instruction op(Pipe::S, "SetValue", site);
    if (Issue(op.Writes("the element", view, {bytes}, 1))) {
        std::memcpy(UbData(view), value, bytes);
        MarkWritten(op);
    }
}

void LoadScalar(const GmView& view, void* value, uint32_t bytes, Site site)
{
    Core& core = CurrentCore();
    const uint64_t line = LineOf(view.address);
    const bool fresh = SlotOf(core, line).address != line && (core.invalidatedAll || core.invalidatedLine == line);
    if (!IssueScalar("GetValue", Mode::READ, fresh ? ScalarPath::POLL : ScalarPath::CACHED, view, bytes, site)) {
        std::memset(value, kPoison, bytes);
        return;
    }
    std::memcpy(value, PointerTo(view.address), bytes);
    CacheLine& cached = Fetch(core, view.address);
    const uint64_t offset = view.address - line;
    if (std::memcmp(cached.bytes + offset, value, std::min<uint64_t>(bytes, kCacheLineBytes - offset)) != 0) {
        Raise({Kind::RACE,
               "the element has changed in GM since its line entered the scalar cache, so the read can be stale",
               core.latest, cached.filler, PlaceInGm(line, view.address, view.address + bytes), kFlushHelp});
        cached.address = 0;
    }
}

void StoreScalar(const GmView& view, const void* value, uint32_t bytes, Site site)
{
    if (!IssueScalar("SetValue", Mode::WRITE, ScalarPath::CACHED, view, bytes, site)) {
        return;
    }
    Core& core = CurrentCore();
    const uint64_t line = LineOf(view.address);
    const uint64_t offset = view.address - line;
    std::memcpy(Fetch(core, line).bytes + offset, value, std::min<uint64_t>(bytes, kCacheLineBytes - offset));
    std::memcpy(PointerTo(view.address), value, bytes);
    DirtyLine& dirty = CurrentLaunch().dirtyLines[line];
    dirty.byteMask |= ByteMask(line, {view.address, view.address + bytes});
    dirty.writer = {"SetValue", site, core.origin, core.index, "the element", Pipe::S, Mode::WRITE};
}

void CheckScalarCaches(const Instruction& instruction, const Access& access)
{
    const auto& lines = CurrentLaunch().dirtyLines;
    const Region region = Region::Of(access);
    const Core& core = CurrentCore();
    for (auto at = lines.lower_bound(LineOf(region.begin)); at != lines.end() && at->first < region.End(); ++at) {
        const auto& [line, dirty] = *at;
        const bool own = dirty.writer.core == core.index;
        if (own && (instruction.scalarPath == ScalarPath::CACHED || instruction.scalarPath == ScalarPath::POLL)) {
            continue;
        }
        uint64_t touched = 0;
        for (Span span = {0, line}; (span = region.Shared(Span{span.end, line + kCacheLineBytes}));) {
            touched |= ByteMask(line, span);
        }
        // A write anywhere in the line is lost when the line is flushed over it.
        if ((access.mode == Mode::READ ? touched & dirty.byteMask : touched) != 0) {
            Raise({own ? Kind::RACE : Kind::CORE_OVERLAP,
                   Format("a scalar store to this line can still be in the cache of core %u", dirty.writer.core),
                   core.CallOf(instruction, access), dirty.writer, PlaceInGm(line, line, line + kCacheLineBytes),
                   kFlushHelp});
        }
    }
}

void FlushScalarCache(const GmView& view, bool everything, Site site)
{
    Core& core = Enter("DataCacheCleanAndInvalid", site);
    const uint64_t line = LineOf(view.address);
    auto& lines = CurrentLaunch().dirtyLines;
    auto at = everything ? lines.begin() : lines.lower_bound(line);
    while (at != lines.end() && (everything || at->first == line)) {
        const bool own = at->second.writer.core == core.index;
        if (own) {
            Publish(at->first, site);
        }
        at = own ? lines.erase(at) : std::next(at);
    }
    if (everything) {
        core.cache.clear();
        core.invalidatedAll = true;
    } else if (SlotOf(core, line).address == line) {
        SlotOf(core, line).address = 0;
    }
    core.invalidatedLine = line;
    // A loop that polls through a raw pointer makes no other call. The odd key is no element's address.
    Poll(~line);
    Announce(Op::AWAIT, Pipe::S, Family::MEMORY, line, site);
}

void LoadUncached(const char* name, const void* address, void* value, uint32_t bytes, Site site)
{
    if (IssueScalar(name, Mode::READ, ScalarPath::POLL, ViewOf(address), bytes, site)) {
        std::memcpy(value, address, bytes);
        const uint64_t zero = 0;
        CountTurn(reinterpret_cast<uint64_t>(address), std::memcmp(value, &zero, bytes) != 0);
    }
}

void StoreUncached(void* address, const void* value, uint32_t bytes, Site site)
{
    if (IssueScalar("WriteGmByPassDCache", Mode::WRITE, ScalarPath::UNCACHED, ViewOf(address), bytes, site)) {
        std::memcpy(address, value, bytes);
        Publish(reinterpret_cast<uint64_t>(address), site);
    }
}

void UpdateAtomically(const char* name, void* address, uint32_t bytes, void* old, Update update, const void* context,
                      Site site)
{
    if (!IssueScalar(name, Mode::ATOMIC, ScalarPath::POLL, ViewOf(address), bytes, site)) {
        return;
    }
    std::memcpy(old, address, bytes);
    update(address, context);
    CurrentLaunch().version += std::memcmp(old, address, bytes) != 0;
    Publish(reinterpret_cast<uint64_t>(address), site);
}

}  // namespace dslc_sim
