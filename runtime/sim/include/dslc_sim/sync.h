// Flags, barriers and mutexes within a core, and synchronisation between cores.
#pragma once

#include "dslc_sim/tensor.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace dslc_sim {

// The two pipes of a flag: `to` waits for `from`.
struct Route {
    Pipe from;
    Pipe to;

    constexpr int Index() const { return static_cast<int>(from) * kPipeCount + static_cast<int>(to); }
    constexpr Route Reversed() const { return {to, from}; }
};

constexpr bool IsVectorCorePipe(pipe_t pipe)
{
    return pipe == PIPE_S || pipe == PIPE_V || pipe == PIPE_MTE2 || pipe == PIPE_MTE3;
}

constexpr Pipe PipeOf(pipe_t pipe)
{
    return pipe == PIPE_S ? Pipe::S : pipe == PIPE_V ? Pipe::V : pipe == PIPE_MTE2 ? Pipe::MTE2 : Pipe::MTE3;
}

void RaiseFlag(const char* name, Route route, int32_t id, Site site);
void AwaitFlag(const char* name, Route route, int32_t id, Site site);
void Barrier(pipe_t pipe, Site site);

uint8_t ReserveMutex(const char* name, Site site);
void ReturnMutex(uint8_t id, Site site);
void LockMutex(Pipe pipe, uint8_t id, Site site);
void UnlockMutex(Pipe pipe, uint8_t id, Site site);

void SyncCores(Site site);
void SyncCores(const GmView& counters, const UbView& scratch, int32_t cores, Site site);
void Handshake(bool set, const GmView& flags, const UbView& scratch, int32_t block, int32_t event, Site site);
void RaiseCrossCoreFlag(Pipe pipe, uint16_t id, Site site);
void AwaitCrossCoreFlag(uint16_t id, Site site);

enum class Turn : uint8_t { INIT, WAIT, PASS };
void TakeTurns(Turn step, const GmView& counters, const UbView& scratch, Site site);

}  // namespace dslc_sim

namespace AscendC {

using TEventID = int8_t;
using MutexID = uint8_t;

// The events of a vector core. Each value is its route's index.
enum class HardEvent : uint8_t {
    S_V = 1,
    S_MTE2,
    S_MTE3,
    V_S,
    V_V,
    V_MTE2,
    V_MTE3,
    MTE2_S,
    MTE2_V,
    MTE2_MTE3 = 11,
    MTE3_S,
    MTE3_V,
    MTE3_MTE2,
};

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

}  // namespace AscendC

namespace dslc_sim {

constexpr Route RouteOf(AscendC::HardEvent event)
{
    const int index = static_cast<int>(event);
    return {static_cast<Pipe>(index / kPipeCount), static_cast<Pipe>(index % kPipeCount)};
}

}  // namespace dslc_sim

namespace AscendC {

template <HardEvent event>
void SetFlag(int32_t id, Site site = Site::Here())
{
    dslc_sim::RaiseFlag("SetFlag", dslc_sim::RouteOf(event), id, site);
}

template <HardEvent event>
void WaitFlag(int32_t id, Site site = Site::Here())
{
    dslc_sim::AwaitFlag("WaitFlag", dslc_sim::RouteOf(event), id, site);
}

template <pipe_t pipe>
void PipeBarrier(Site site = Site::Here())
{
    static_assert(pipe != PIPE_S, "PipeBarrier<PIPE_S> is illegal: the scalar pipe orders itself");
    static_assert(pipe == PIPE_ALL || dslc_sim::IsVectorCorePipe(pipe), "PipeBarrier: cube pipes are not simulated");
    dslc_sim::Barrier(pipe, site);
}

// The vendor's is an empty statement for the compiler: it orders no pipes and no cores.
inline void Barrier() {}

// Scalar accesses already finish in program order here.
template <MemDsbT>
void DataSyncBarrier()
{
}

template <pipe_t from, pipe_t to>
class TQueSync {
    static_assert(dslc_sim::IsVectorCorePipe(from) && dslc_sim::IsVectorCorePipe(to) && from != to,
                  "TQueSync takes two different pipes of a vector core");
    static constexpr dslc_sim::Route kRoute = {dslc_sim::PipeOf(from), dslc_sim::PipeOf(to)};

public:
    void SetFlag(TEventID id, Site site = Site::Here()) { dslc_sim::RaiseFlag("SetFlag", kRoute, id, site); }
    void WaitFlag(TEventID id, Site site = Site::Here()) { dslc_sim::AwaitFlag("WaitFlag", kRoute, id, site); }
};

class Mutex {
public:
    template <pipe_t pipe>
    static void Lock(MutexID id, Site site = Site::Here())
    {
        dslc_sim::LockMutex(Checked<pipe>(), id, site);
    }
    template <pipe_t pipe>
    static void Unlock(MutexID id, Site site = Site::Here())
    {
        dslc_sim::UnlockMutex(Checked<pipe>(), id, site);
    }

private:
    template <pipe_t pipe>
    static constexpr dslc_sim::Pipe Checked()
    {
        static_assert(dslc_sim::kOn950<std::integral_constant<pipe_t, pipe>>, "Mutex exists only on the 950");
        static_assert(dslc_sim::IsVectorCorePipe(pipe), "Mutex: cube pipes are not simulated");
        return dslc_sim::PipeOf(pipe);
    }
};

template <typename... None>
MutexID AllocMutexID(Site site = Site::Here())
{
    static_assert(dslc_sim::kOn950<None...>, "AllocMutexID exists only on the 950");
    return dslc_sim::ReserveMutex("AllocMutexID", site);
}

template <typename... None>
void ReleaseMutexID(MutexID id, Site site = Site::Here())
{
    static_assert(dslc_sim::kOn950<None...>, "ReleaseMutexID exists only on the 950");
    dslc_sim::ReturnMutex(id, site);
}

template <bool isAivOnly = true>
void SyncAll(Site site = Site::Here())
{
    static_assert(isAivOnly, "SyncAll<false> waits for cube cores, which are not simulated");
    dslc_sim::SyncCores(site);
}

template <bool isAivOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace, int32_t usedCores = 0,
             Site site = Site::Here())
{
    dslc_sim::SyncCores(gmWorkspace.View(), ubWorkspace.View(), usedCores, site);
}

template <bool isAivOnly = true>
void IBSet(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace, int32_t block,
           int32_t event, Site site = Site::Here())
{
    dslc_sim::Handshake(true, gmWorkspace.View(), ubWorkspace.View(), block, event, site);
}

template <bool isAivOnly = true>
void IBWait(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace, int32_t block,
            int32_t event, Site site = Site::Here())
{
    dslc_sim::Handshake(false, gmWorkspace.View(), ubWorkspace.View(), block, event, site);
}

template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t id, Site site = Site::Here())
{
    static_assert(mode == 0, "CrossCoreSetFlag: only mode 0, all vector cores, is simulated");
    static_assert(dslc_sim::IsVectorCorePipe(pipe), "CrossCoreSetFlag: cube pipes are not simulated");
    dslc_sim::RaiseCrossCoreFlag(dslc_sim::PipeOf(pipe), id, site);
}

template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, Site site = Site::Here())
{
    dslc_sim::AwaitCrossCoreFlag(id, site);
}

inline void InitDetermineComputeWorkspace(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace,
                                          Site site = Site::Here())
{
    dslc_sim::TakeTurns(dslc_sim::Turn::INIT, gmWorkspace.View(), ubWorkspace.View(), site);
}

inline void WaitPreBlock(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace,
                         Site site = Site::Here())
{
    dslc_sim::TakeTurns(dslc_sim::Turn::WAIT, gmWorkspace.View(), ubWorkspace.View(), site);
}

inline void NotifyNextBlock(GlobalTensor<int32_t>& gmWorkspace, LocalTensor<int32_t>& ubWorkspace,
                            Site site = Site::Here())
{
    dslc_sim::TakeTurns(dslc_sim::Turn::PASS, gmWorkspace.View(), ubWorkspace.View(), site);
}

// These two let fused kernels overlap. On the chip too they do nothing in an ordinary launch.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool = false>
void SetNextTaskStart()
{
}

template <bool = false>
void WaitPreTaskEnd()
{
}

}  // namespace AscendC

// The compiler's own spellings, which older kernels use.
inline void pipe_barrier(pipe_t pipe, dslc_sim::Site site = dslc_sim::Site::Here()) { dslc_sim::Barrier(pipe, site); }

inline void set_flag(pipe_t from, pipe_t to, int32_t id, dslc_sim::Site site = dslc_sim::Site::Here())
{
    dslc_sim::RaiseFlag("set_flag", {dslc_sim::PipeOf(from), dslc_sim::PipeOf(to)}, id, site);
}

inline void wait_flag(pipe_t from, pipe_t to, int32_t id, dslc_sim::Site site = dslc_sim::Site::Here())
{
    dslc_sim::AwaitFlag("wait_flag", {dslc_sim::PipeOf(from), dslc_sim::PipeOf(to)}, id, site);
}
