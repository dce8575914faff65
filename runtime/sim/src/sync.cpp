// Flags, barriers, mutexes and synchronisation between cores.
#include "report.h"

namespace dslc_sim {
namespace {

using Op = SyncEvent::Op;
using Family = SyncEvent::Family;

constexpr int kUserMutexIds = 28;
constexpr int kCrossCoreFlagIds = 16;

std::string NameOfFlag(int route, int id)
{
    return Format("flag %d of %s_%s", id, NameOf(static_cast<Pipe>(route / kPipeCount)),
                  NameOf(static_cast<Pipe>(route % kPipeCount)));
}

uint64_t FlagChannel(Route route, int32_t id) { return static_cast<uint64_t>(route.Index() * kFlagIds + id); }

// Waits until `count` cores have come to the same round. Their work so far then precedes what this one does next.
void Rendezvous(uint64_t count, Site site)
{
    Barrier(PIPE_ALL, site);
    const uint64_t round = Enter("SyncAll", site).barriersPassed++;
    LaunchState& launch = CurrentLaunch();
    Announce(Op::SIGNAL_ALSO, Pipe::S, Family::BARRIER, round, site);
    const uint64_t& arrived = ++launch.arrivals[round];
    ++launch.version;
    BlockUntil([&] { return arrived >= count; }, "the other cores to reach SyncAll");
    Announce(Op::AWAIT, Pipe::S, Family::BARRIER, round, site);
}

// Checks the workspaces that a software barrier passes its counters through, and leaves the scratch undefined.
bool UseWorkspaces(const char* name, const GmView& gm, uint64_t gmBytes, const UbView& scratch, uint64_t ubBytes,
                   Site site)
{
    Barrier(PIPE_ALL, site);
    Instruction op(Pipe::S, name, site);
    op.Touches("gmWorkspace", Mode::ATOMIC, gm, {gmBytes}, sizeof(int32_t)).Writes("ubWorkspace", scratch, {ubBytes});
    if (!Issue(op)) {
        return false;
    }
    MarkWritten(op, kUnwritten);
    Barrier(PIPE_ALL, site);
    return true;
}

int32_t& CounterAt(const GmView& view, uint64_t block)
{
    return *reinterpret_cast<int32_t*>(view.address + block * kBlockBytes);
}

}  // namespace

void Order(Pipe from, Pipe to, Site site)
{
    Announce(Op::SIGNAL, from, Family::FENCE, 0, site);
    Announce(Op::AWAIT, to, Family::FENCE, 0, site);
}

void Barrier(pipe_t pipe, Site site)
{
    Enter("PipeBarrier", site);
    if (pipe == PIPE_ALL) {
        Announce(Op::SIGNAL, Pipe::S, Family::FENCE, 0, site);
        for (const Pipe other : {Pipe::V, Pipe::MTE2, Pipe::MTE3}) {
            Announce(Op::SIGNAL_ALSO, other, Family::FENCE, 0, site);
        }
        Announce(Op::AWAIT, Pipe::S, Family::FENCE, 0, site);
    } else if (pipe != PIPE_V || !Is950()) {
        Order(PipeOf(pipe), PipeOf(pipe), site);
    }
}

void RaiseFlag(const char* name, Route route, int32_t id, Site site)
{
    Core& core = Enter(name, site);
    if (!RequireRange(name, site, "the event id", id, 0, kFlagIds - 1)) {
        return;
    }
    Call& setter = core.flags[route.Index()][id];
    if (setter.name != nullptr) {
        Raise({Kind::FLAG,
               Format("%s is set again before it was awaited", NameOfFlag(route.Index(), id).c_str()),
               core.latest,
               setter,
               {},
               "a flag is one bit; await it first, or take another id from AllocEventID"});
    }
    setter = core.latest;
    Announce(Op::SIGNAL, route.from, Family::FLAG, FlagChannel(route, id), site);
}

void AwaitFlag(const char* name, Route route, int32_t id, Site site)
{
    Core& core = Enter(name, site);
    if (!RequireRange(name, site, "the event id", id, 0, kFlagIds - 1)) {
        return;
    }
    Call& setter = core.flags[route.Index()][id];
    if (setter.name == nullptr) {
        Raise({Kind::DEADLOCK,
               Format("%s waits for %s, which is not set", NameOf(route.to), NameOfFlag(route.Index(), id).c_str()),
               core.latest,
               {},
               {},
               "each WaitFlag needs its own SetFlag before it, with the same event and id"});
    }
    setter = {};
    Announce(Op::AWAIT, route.to, Family::FLAG, FlagChannel(route, id), site);
}

uint8_t ReserveMutex(const char* name, Site site)
{
    Core& core = Enter(name, site);
    const int id = __builtin_ctz(~core.reservedMutexes);
    if (id >= kUserMutexIds) {
        RaiseFatal({Kind::QUEUE, Format("all %d mutex ids are taken, and each queue buffer needs one", kUserMutexIds),
                    core.latest});
    }
    core.reservedMutexes |= 1u << id;
    return static_cast<uint8_t>(id);
}

void ReturnMutex(uint8_t id, Site site)
{
    if (RequireRange("ReleaseMutexID", site, "the mutex id", id, 0, kUserMutexIds - 1)) {
        CurrentCore().reservedMutexes &= ~(1u << id);
    }
}

void LockMutex(Pipe pipe, uint8_t id, Site site)
{
    Core& core = Enter("Mutex::Lock", site);
    if (!RequireRange("Mutex::Lock", site, "the mutex id", id, 0, kUserMutexIds - 1)) {
        return;
    }
    if (core.locks[id].name != nullptr) {
        Raise({Kind::DEADLOCK, Format("mutex %u is locked again before it was unlocked", id), core.latest,
               core.locks[id]});
    }
    core.locks[id] = core.latest;
    core.locks[id].pipe = pipe;
    Announce(Op::AWAIT, pipe, Family::MUTEX, id, site);
}

void UnlockMutex(Pipe pipe, uint8_t id, Site site)
{
    Core& core = Enter("Mutex::Unlock", site);
    if (!RequireRange("Mutex::Unlock", site, "the mutex id", id, 0, kUserMutexIds - 1)) {
        return;
    }
    if (core.locks[id].name == nullptr || core.locks[id].pipe != pipe) {
        Raise({Kind::FLAG, Format("mutex %u is unlocked by %s, which does not hold it", id, NameOf(pipe)), core.latest,
               core.locks[id]});
    }
    core.locks[id] = {};
    Announce(Op::SIGNAL_ALSO, pipe, Family::MUTEX, id, site);
}

void CheckSyncAtExit()
{
    const Core& core = CurrentCore();
    for (int route = 0; route < kRoutes; ++route) {
        for (int id = 0; id < kFlagIds; ++id) {
            if (core.flags[route][id].name != nullptr) {
                Raise({Kind::FLAG,
                       Format("%s is set and never awaited", NameOfFlag(route, id).c_str()),
                       core.flags[route][id],
                       {},
                       {},
                       "it would stay set for the next kernel on this core; await it"});
            }
        }
    }
    for (int id = 0; id < kMutexIds; ++id) {
        if (core.locks[id].name != nullptr) {
            Raise({Kind::FLAG, Format("mutex %d is still locked when the kernel ends", id), core.locks[id]});
        }
    }
}

void SyncCores(Site site) { Rendezvous(CurrentLaunch().config.blocks, site); }

void SyncCores(const GmView& counters, const UbView& scratch, int32_t cores, Site site)
{
    const uint32_t blocks = CurrentLaunch().config.blocks;
    if (!RequireRange("SyncAll", site, "usedCores", cores, 0, blocks)) {
        cores = 0;
    }
    const uint64_t count = cores != 0 ? static_cast<uint64_t>(cores) : blocks;
    if (!UseWorkspaces("SyncAll", counters, count * kBlockBytes, scratch, count * kBlockBytes, site)) {
        return;
    }
    const Core& core = CurrentCore();
    if (core.index >= count) {
        Fail(Kind::RANGE, "SyncAll", site, "block %u calls it, but usedCores is %d", core.index, cores);
        return;
    }
    const int32_t round = ++CounterAt(counters, core.index);
    Rendezvous(count, site);
    for (uint64_t block = 0; block < count; ++block) {
        // A core that has already come to the next round is one ahead.
        if (static_cast<uint32_t>(CounterAt(counters, block)) - static_cast<uint32_t>(round) > 1 || round <= 0) {
            Fail(Kind::UNINITIALISED, "SyncAll", site,
                 "the counters in gmWorkspace were not zeroed before the first call");
            return;
        }
    }
}

void Handshake(bool set, const GmView& flags, const UbView& scratch, int32_t block, int32_t event, Site site)
{
    const char* name = set ? "IBSet" : "IBWait";
    LaunchState& launch = CurrentLaunch();
    const GmView flag = flags.Advanced((uint64_t{launch.config.blocks} * event + block) * kBlockBytes);
    if (!RequireRange(name, site, "blockIdx", block, 0, launch.config.blocks - 1) ||
        !UseWorkspaces(name, flag, kBlockBytes, scratch, kBlockBytes, site)) {
        return;
    }
    Enter(name, site);
    BlockUntil([&] { return CounterAt(flag, 0) == (set ? 0 : 1); },
               set ? "its flag in gmWorkspace to be 0" : "the IBSet of another core");
    CounterAt(flag, 0) = set ? 1 : 0;
    ++launch.version;
    Announce(Op::AWAIT, Pipe::S, Family::MEMORY, flag.address, site);
    Announce(Op::SIGNAL_ALSO, Pipe::S, Family::MEMORY, flag.address, site);
}

void RaiseCrossCoreFlag(Pipe pipe, uint16_t id, Site site)
{
    Core& core = Enter("CrossCoreSetFlag", site);
    if (RequireRange("CrossCoreSetFlag", site, "flagId", id, 0, kCrossCoreFlagIds - 1)) {
        const uint64_t channel = core.crossFlagsSet[id]++ * kCrossCoreFlagIds + id;
        Announce(Op::SIGNAL_ALSO, pipe, Family::CROSS_CORE_FLAG, channel, site);
        ++CurrentLaunch().crossFlagArrivals[channel];
        ++CurrentLaunch().version;
    }
}

void AwaitCrossCoreFlag(uint16_t id, Site site)
{
    Core& core = Enter("CrossCoreWaitFlag", site);
    if (RequireRange("CrossCoreWaitFlag", site, "flagId", id, 0, kCrossCoreFlagIds - 1)) {
        LaunchState& launch = CurrentLaunch();
        const uint64_t channel = core.crossFlagsAwaited[id]++ * kCrossCoreFlagIds + id;
        const uint64_t& arrived = launch.crossFlagArrivals[channel];
        BlockUntil([&] { return arrived == launch.config.blocks; }, "every core's CrossCoreSetFlag");
        Announce(Op::AWAIT, Pipe::S, Family::CROSS_CORE_FLAG, channel, site);
    }
}

void TakeTurns(Turn step, const GmView& counters, const UbView& scratch, Site site)
{
    static const char* const kNames[] = {"InitDetermineComputeWorkspace", "WaitPreBlock", "NotifyNextBlock"};
    const char* name = kNames[static_cast<int>(step)];
    LaunchState& launch = CurrentLaunch();
    const uint64_t bytes = uint64_t{launch.config.blocks} * kBlockBytes;
    if (!UseWorkspaces(name, counters, bytes, scratch, bytes + sizeof(int32_t), site)) {
        return;
    }
    Core& core = Enter(name, site);
    if (step == Turn::WAIT) {
        const uint64_t turn = core.turnsTaken * launch.config.blocks + core.index;
        BlockUntil([&] { return launch.turnsPassed >= turn; }, "the NotifyNextBlock of the block before it");
        Announce(Op::AWAIT, Pipe::S, Family::MEMORY, counters.address, site);
    } else if (step == Turn::PASS) {
        Announce(Op::SIGNAL_ALSO, Pipe::S, Family::MEMORY, counters.address, site);
        ++core.turnsTaken;
        ++launch.turnsPassed;
        ++launch.version;
    }
}

}  // namespace dslc_sim
