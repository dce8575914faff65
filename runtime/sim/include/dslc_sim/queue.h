// TPipe, TQue, TQueBind, TBuf and TBufPool. Their state lives in the running core; the objects here hold handles.
#pragma once

#include "dslc_sim/sync.h"
#include "dslc_sim/tensor.h"

namespace AscendC {
class TPipe;
}

namespace dslc_sim {

// A range of UB that is handed out from the bottom up.
struct Pool {
    int64_t begin = 0;
    int64_t next = 0;
    int64_t end = 0;
    uint8_t buffers = 0;
    bool ready = false;
};

struct QueueKind {
    AscendC::TPosition position;
    Route route;    // From the producer to the consumer.
    int32_t depth;  // kPlainBuffer for a TBuf.
};
constexpr int32_t kPlainBuffer = -1;

// 0 until InitBuffer.
using QueueId = int32_t;

// The pipes that a queue between two positions orders. Only the 950 tells VECCALC from the other positions in UB, and
// only in the forms of EnQue and DeQue that name positions.
constexpr Route QueueRoute(AscendC::TPosition from, AscendC::TPosition to, bool tellsVeccalc = false)
{
    using AscendC::TPosition;
    if (from == TPosition::GM || to == TPosition::GM) {
        return from == TPosition::GM ? Route{Pipe::MTE2, Pipe::V} : Route{Pipe::V, Pipe::MTE3};
    }
    return {tellsVeccalc && from == TPosition::VECCALC ? Pipe::V : Pipe::MTE2,
            tellsVeccalc && to == TPosition::VECCALC ? Pipe::V : Pipe::MTE3};
}

void OpenPipe(AscendC::TPipe* pipe, Pool& pool, Site site);
void ClosePipe(AscendC::TPipe* pipe, bool barrier, Site site);
void ResetPipe(Pool& pool, Site site);
AscendC::TPipe* CurrentPipe(Site site);
void CarvePool(Pool& parent, Pool& pool, uint32_t bytes, const Pool* shared, Site site);
void ResetPool(Pool& pool, Site site);
UbView FreeUb();

QueueId NewQueue(const QueueKind& kind, uint32_t buffers, Site site);
void AddBuffer(QueueId queue, const Pool& pool, int64_t address, uint32_t bytes);
QueueId InitQueue(Pool& pool, const QueueKind& kind, uint32_t buffers, uint32_t bytes, Site site);

UbView AllocBuffer(QueueId queue, Site site);
void EnqueueBuffer(QueueId queue, const UbView& view, Route route, Site site);
// `wanted` names the buffer in a queue of depth 0; otherwise it is null and the oldest is taken.
UbView DequeueBuffer(QueueId queue, const UbView* wanted, Route route, Site site);
void FreeBuffer(QueueId queue, const UbView& view, Site site);
void AwaitFreeEvents(QueueId queue, Site site);
int32_t EnqueuedCount(QueueId queue, Site site);
bool HasFreeBuffer(QueueId queue, Site site);
UbView PlainBuffer(QueueId queue, int64_t offset, int64_t bytes, Site site);

int8_t FindEventId(const char* name, Route route, bool reserve, Site site);
void ReturnEventId(Route route, int32_t id, Site site);

// What queues and TBufs share: the handle, and the calls that a kernel's own buffer pool fills it by.
class BufferOwner {
public:
    void InitStartBufHandle(uint8_t*, uint8_t buffers, uint32_t, Site site = Site::Here())
    {
        id_ = NewQueue(kind_, buffers, site);
    }
    template <typename Owner>
    void InitBufHandle(Owner* owner, uint32_t, uint8_t*, uint32_t address, uint32_t bytes)
    {
        AddBuffer(id_, owner->UbPool(), address, bytes);
    }

    // The simulator's own.
    bool InitFrom(Pool& pool, uint32_t buffers, uint32_t bytes, Site site)
    {
        id_ = InitQueue(pool, kind_, buffers, bytes, site);
        return true;
    }

protected:
    explicit BufferOwner(const QueueKind& kind) : kind_(kind) {}

    QueueKind kind_;
    QueueId id_ = 0;
};

// What TPipe and TBufPool share.
class PoolOwner {
public:
    template <typename Queue>
    bool InitBuffer(Queue& queue, uint8_t buffers, uint32_t bytes, Site site = Site::Here())
    {
        static_assert(Queue::isTQue, "InitBuffer(queue, num, len) takes a queue; a TBuf takes InitBuffer(buffer, len)");
        return queue.InitFrom(pool_, buffers, bytes, site);
    }
    template <typename Buffer>
    bool InitBuffer(Buffer& buffer, uint32_t bytes, Site site = Site::Here())
    {
        static_assert(!Buffer::isTQue,
                      "InitBuffer(buffer, len) takes a TBuf; a queue takes InitBuffer(queue, num, len)");
        return buffer.InitFrom(pool_, 1, bytes, site);
    }
    template <typename Child>
    bool InitBufPool(Child& child, uint32_t bytes, Site site = Site::Here())
    {
        CarvePool(pool_, child.UbPool(), bytes, nullptr, site);
        return true;
    }
    template <typename Child, typename Shared, typename = decltype(Shared::isTbufPool)>
    bool InitBufPool(Child& child, uint32_t bytes, Shared& shared, Site site = Site::Here())
    {
        CarvePool(pool_, child.UbPool(), bytes, &shared.UbPool(), site);
        return true;
    }

    // The simulator's own.
    Pool& UbPool() { return pool_; }

protected:
    Pool pool_;
};

}  // namespace dslc_sim

namespace AscendC {

using TBufHandle = uint8_t*;

template <TPosition from, TPosition to, int32_t depth, auto config = 0>
class TQueBind : public dslc_sim::BufferOwner {
    static_assert((from == TPosition::GM || dslc_sim::IsVectorPosition(from)) &&
                      (to == TPosition::GM || dslc_sim::IsVectorPosition(to)) &&
                      !(from == TPosition::GM && to == TPosition::GM),
                  "TQue and TQueBind: only VECIN, VECOUT and VECCALC are simulated, and no cube position");
    static_assert(depth >= 0, "a queue's depth cannot be negative");

public:
    static constexpr bool isTQue = true;

    TQueBind() : BufferOwner({to == TPosition::GM ? from : to, dslc_sim::QueueRoute(from, to), depth}) {}

    template <typename T>
    LocalTensor<T> AllocTensor(Site site = Site::Here())
    {
        static_assert(depth != 0 || dslc_sim::kNever<T>, "a queue of depth 0 takes AllocTensor(tensor)");
        return Whole<T>(dslc_sim::AllocBuffer(id_, site));
    }
    template <typename T>
    void AllocTensor(LocalTensor<T>& tensor, Site site = Site::Here())
    {
        static_assert(depth == 0 || dslc_sim::kNever<T>, "AllocTensor(tensor) needs a queue of depth 0");
        tensor = Whole<T>(dslc_sim::AllocBuffer(id_, site));
    }

    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor, Site site = Site::Here())
    {
        dslc_sim::EnqueueBuffer(id_, tensor.View(), kind_.route, site);
        return true;
    }
    template <TPosition source, TPosition destination, typename T>
    bool EnQue(const LocalTensor<T>& tensor, Site site = Site::Here())
    {
        dslc_sim::EnqueueBuffer(id_, tensor.View(), dslc_sim::QueueRoute(source, destination, dslc_sim::k950), site);
        return true;
    }

    template <typename T>
    LocalTensor<T> DeQue(Site site = Site::Here())
    {
        static_assert(depth != 0 || dslc_sim::kNever<T>, "a queue of depth 0 takes DeQue(tensor)");
        return Whole<T>(dslc_sim::DequeueBuffer(id_, nullptr, kind_.route, site));
    }
    template <typename T>
    void DeQue(LocalTensor<T>& tensor, Site site = Site::Here())
    {
        static_assert(depth == 0 || dslc_sim::kNever<T>, "DeQue(tensor) needs a queue of depth 0");
        dslc_sim::DequeueBuffer(id_, &tensor.View(), kind_.route, site);
    }
    template <TPosition source, TPosition destination, typename T>
    LocalTensor<T> DeQue(Site site = Site::Here())
    {
        const dslc_sim::Route route = dslc_sim::QueueRoute(source, destination, dslc_sim::k950);
        return Whole<T>(dslc_sim::DequeueBuffer(id_, nullptr, route, site));
    }

    template <typename T>
    void FreeTensor(LocalTensor<T>& tensor, Site site = Site::Here())
    {
        dslc_sim::FreeBuffer(id_, tensor.View(), site);
    }
    void FreeAllEvent(Site site = Site::Here()) { dslc_sim::AwaitFreeEvents(id_, site); }

    int32_t GetTensorCountInQue(Site site = Site::Here()) { return dslc_sim::EnqueuedCount(id_, site); }
    bool HasTensorInQue(Site site = Site::Here()) { return GetTensorCountInQue(site) > 0; }
    bool VacantInQue(Site site = Site::Here()) { return GetTensorCountInQue(site) < depth; }
    bool HasIdleBuffer(Site site = Site::Here()) { return dslc_sim::HasFreeBuffer(id_, site); }

private:
    template <typename T>
    LocalTensor<T> Whole(const dslc_sim::UbView& view) const
    {
        return {view, view.end - view.begin, kind_.position};
    }
};

// Only the vendor's debug build refuses VECCALC. Elsewhere that queue runs from UB to UB, so it orders MTE2 with MTE3,
// and never V.
template <TPosition position, int32_t depth, auto config = 0>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECOUT ? TPosition::GM : position, depth, config> {
    static_assert(position != TPosition::VECCALC || !dslc_sim::kGenerated,
                  "TQue<VECCALC> does not order V; use a TBuf");
};

template <TPosition position = TPosition::LCM>
class TBuf : public dslc_sim::BufferOwner {
    static_assert(dslc_sim::IsVectorPosition(position), "TBuf: only VECIN, VECOUT and VECCALC are simulated");

public:
    static constexpr bool isTQue = false;

    TBuf() : BufferOwner({position, {}, dslc_sim::kPlainBuffer}) {}

    template <typename T>
    LocalTensor<T> Get(Site site = Site::Here())
    {
        const dslc_sim::UbView view = dslc_sim::PlainBuffer(id_, 0, 0, site);
        return {view, view.end - view.begin, position};
    }
    template <typename T>
    LocalTensor<T> Get(uint32_t count, Site site = Site::Here())
    {
        return GetWithOffset<T>(count, 0, site);
    }
    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t byteOffset, Site site = Site::Here())
    {
        const int64_t bytes = dslc_sim::BytesOf<T>(count);
        return {dslc_sim::PlainBuffer(id_, byteOffset, bytes, site), bytes, position};
    }

    // A TBuf takes a queue's calls, and orders nothing.
    template <typename T>
    LocalTensor<T> AllocTensor(Site site = Site::Here())
    {
        return Get<T>(site);
    }
    template <typename T>
    LocalTensor<T> DeQue(Site site = Site::Here())
    {
        return Get<T>(site);
    }
    template <typename T>
    void EnQue(const LocalTensor<T>&)
    {
    }
    template <typename T>
    void FreeTensor(LocalTensor<T>&)
    {
    }
};

template <TPosition position, uint32_t maxBuffers = 4>
class TBufPool : public dslc_sim::PoolOwner {
    static_assert(dslc_sim::IsVectorPosition(position), "TBufPool: only VECIN, VECOUT and VECCALC are simulated");

public:
    static constexpr TPosition poolPos = position;
    static constexpr bool isTbufPool = true;

    TBufPool(Site site = Site::Here()) : site_(site) {}
    ~TBufPool() { Reset(site_); }

    void Reset(Site site = Site::Here()) { dslc_sim::ResetPool(pool_, site); }

private:
    Site site_;
};

class TPipe : public dslc_sim::PoolOwner {
public:
    TPipe(Site site = Site::Here()) : site_(site) { Init(site); }
    TPipe(const TPipe&) = delete;
    TPipe& operator=(const TPipe&) = delete;
    ~TPipe() { Destroy(site_); }

    void Init(Site site = Site::Here()) { dslc_sim::OpenPipe(this, pool_, site); }
    void Destroy(Site site = Site::Here()) { dslc_sim::ClosePipe(this, true, site); }
    void DestroyWithoutPipeAll(Site site = Site::Here()) { dslc_sim::ClosePipe(this, false, site); }
    void Reset(Site site = Site::Here()) { dslc_sim::ResetPipe(pool_, site); }

    TEventID FetchEventID(HardEvent event, Site site = Site::Here())
    {
        return dslc_sim::FindEventId("FetchEventID", dslc_sim::RouteOf(event), false, site);
    }
    template <HardEvent event>
    TEventID FetchEventID(Site site = Site::Here())
    {
        return FetchEventID(event, site);
    }
    template <HardEvent event>
    TEventID AllocEventID(Site site = Site::Here())
    {
        return dslc_sim::FindEventId("AllocEventID", dslc_sim::RouteOf(event), true, site);
    }
    template <HardEvent event>
    void ReleaseEventID(TEventID id, Site site = Site::Here())
    {
        dslc_sim::ReturnEventId(dslc_sim::RouteOf(event), id, site);
    }

private:
    Site site_;
};

template <typename T, TPosition position>
bool PopStackBuffer(LocalTensor<T>& tensor)
{
    const dslc_sim::UbView view = dslc_sim::FreeUb();
    tensor = {view, view.end - view.begin, position};
    return view.end > view.begin;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr(dslc_sim::Site site = dslc_sim::Site::Here()) { return dslc_sim::CurrentPipe(site); }

namespace AscendC {
using ::GetTPipePtr;
}

// Makes a kernel's own class a buffer pool.
#define EXTERN_IMPL_BUFPOOL(Class, position, maxBuffers)                                   \
public:                                                                                    \
    static constexpr AscendC::TPosition poolPos = position;                                \
    static constexpr bool isTbufPool = true;                                               \
    ~Class() { Reset(); }                                                                  \
    void Init() { ubPool_ = {}; }                                                          \
    void Reset(dslc_sim::Site site = dslc_sim::Site::Here()) { ResetPool(ubPool_, site); } \
    AscendC::TBufHandle GetBufHandle(uint8_t) { return nullptr; }                          \
    void SetCurAddr(uint32_t address) { ubPool_.next = address; }                          \
    uint32_t GetCurAddr() { return static_cast<uint32_t>(ubPool_.next); }                  \
    void SetCurBufSize(uint8_t buffers) { ubPool_.buffers = buffers; }                     \
    uint8_t GetCurBufSize() { return ubPool_.buffers; }                                    \
    dslc_sim::Pool& UbPool() { return ubPool_; }                                           \
                                                                                           \
private:                                                                                   \
    dslc_sim::Pool ubPool_
