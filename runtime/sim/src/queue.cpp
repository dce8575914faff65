// The allocation of UB, and queues. On A2 a queue call sets or awaits a flag; on the 950 it passes its buffer's mutex.
#include <algorithm>
#include <cinttypes>

#include "report.h"

namespace AscendC {
void InitSocState();
}

namespace dslc_sim {
namespace {

using State = Buffer::State;

constexpr uint32_t kMostBuffers = 64;

UbView ViewOf(Core& core, int32_t id)
{
    const Buffer& buffer = core.BufferAt(id);
    return {buffer.begin, buffer.begin, buffer.end, id};
}

Place PlaceOf(Core& core, int32_t id)
{
    const UbView view = ViewOf(core, id);
    return PlaceInUb(view, view.begin, view.end);
}

bool InQueue(const Core& core, const Buffer& buffer)
{
    return buffer.queue != 0 && core.queues[buffer.queue - 1].kind.depth != kPlainBuffer;
}

Queue& QueueAt(Core& core, QueueId id)
{
    if (id == 0) {
        RaiseFatal({Kind::QUEUE, "the queue or TBuf is used before InitBuffer", core.latest});
    }
    return core.queues[id - 1];
}

// Leaves in the buffer's flag or mutex all that `route.from` has done so far.
void HandOver(Core& core, Buffer& buffer, Route route, State state)
{
    const Call call = core.latest;
    buffer.route = route;
    buffer.state = state;
    buffer.last = call;
    if (Is950()) {
        Announce(SyncEvent::Op::SIGNAL_ALSO, route.from, SyncEvent::Family::MUTEX, buffer.mutex, call.site);
    } else {
        buffer.event = FindEventId(call.name, route, true, call.site);
        RaiseFlag(call.name, route, buffer.event, call.site);
    }
}

void AwaitEvent(Buffer& buffer, const Call& call)
{
    if (buffer.event != Buffer::kNoEvent) {
        AwaitFlag(call.name, buffer.route, buffer.event, call.site);
        ReturnEventId(buffer.route, buffer.event, call.site);
        buffer.event = Buffer::kNoEvent;
    }
}

void TakeOver(Core& core, Buffer& buffer, Pipe pipe)
{
    const Call call = core.latest;
    if (Is950()) {
        Announce(SyncEvent::Op::AWAIT, pipe, SyncEvent::Family::MUTEX, buffer.mutex, call.site);
    }
    AwaitEvent(buffer, call);
    buffer.state = State::HELD;
    buffer.last = call;
}

// The buffer behind a tensor that the kernel gives to a queue, if the kernel may give it.
Buffer* HeldBuffer(Core& core, QueueId queue, const UbView& view)
{
    QueueAt(core, queue);
    if (view.buffer <= 0 || core.BufferAt(view.buffer).queue != queue) {
        Raise({Kind::QUEUE,
               "the tensor did not come from this queue",
               core.latest,
               {},
               view.buffer > 0 ? PlaceOf(core, view.buffer) : Place{}});
        return nullptr;
    }
    Buffer& buffer = core.BufferAt(view.buffer);
    if (buffer.state != State::HELD) {
        Raise({Kind::QUEUE,
               buffer.state == State::FREE ? "the tensor was already freed" : "the tensor is still enqueued",
               core.latest, buffer.last, PlaceOf(core, view.buffer)});
        return nullptr;
    }
    return &buffer;
}

void CheckReturned(Core& core, int32_t id)
{
    const Buffer& buffer = core.BufferAt(id);
    if (InQueue(core, buffer) && buffer.state != State::FREE) {
        Raise({Kind::QUEUE,
               buffer.state == State::HELD ? "a tensor is never given back with FreeTensor"
                                           : "a tensor is enqueued and never taken out with DeQue",
               buffer.last,
               {},
               PlaceOf(core, id)});
    }
}

// Takes back the buffers of one pool.
void Reclaim(Core& core, const Pool& pool)
{
    const Call call = core.latest;
    uint32_t left = core.liveBuffers;
    for (auto id = static_cast<int32_t>(core.buffers.size()); left > 0; --id) {
        Buffer& buffer = core.BufferAt(id);
        left -= buffer.pool != nullptr;
        if (buffer.pool == &pool) {
            CheckReturned(core, id);
            AwaitEvent(buffer, call);
            if (Is950() && InQueue(core, buffer)) {
                ReturnMutex(buffer.mutex, call.site);
            }
            buffer.pool = nullptr;
            --core.liveBuffers;
        }
    }
}

std::string Shares(const Core& core, const Pool& pool)
{
    std::string text;
    for (const Queue& queue : core.queues) {
        if (!queue.buffers.empty() && core.buffers[queue.buffers[0] - 1].pool == &pool) {
            const Buffer& first = core.buffers[queue.buffers[0] - 1];
            text += Format("%s %u x %" PRId64 " bytes at %s", text.empty() ? "already taken:" : ",", queue.size,
                           first.end - first.begin, NameOf(queue.site).c_str());
        }
    }
    return text;
}

int64_t Take(Core& core, Pool& pool, int64_t bytes)
{
    if (!pool.ready) {
        RaiseFatal({Kind::QUEUE, "the TBufPool is used before InitBufPool", core.latest});
    }
    if (bytes > pool.end - pool.next) {
        Raise({Kind::UB_OVERFLOW,
               Format("%" PRId64 " bytes are asked for, and %" PRId64 " of the %s %" PRId64 " are left", bytes,
                      std::max<int64_t>(pool.end - pool.next, 0), &pool == core.pipePool ? "core's" : "pool's",
                      pool.end - pool.begin),
               core.latest,
               {},
               {},
               Shares(core, pool)});
    }
    pool.next += bytes;
    core.allocatedEnd = std::max(core.allocatedEnd, pool.next);
    return pool.next - bytes;
}

void CheckFitsUb(const Core& core, int64_t end)
{
    const int64_t limit = CurrentLaunch().config.ubLimit;
    if (end > limit) {
        Raise({Kind::UB_OVERFLOW, Format("the tensor ends at byte %" PRId64 " of a UB of %" PRId64, end, limit),
               core.latest});
    }
}

// The vendor's own samples place tensors in the 950's reserved UB, which works while nothing else needs it.
void CheckFixedFitsUb(const Core& core, int64_t end)
{
    const LaunchConfig& config = CurrentLaunch().config;
    const bool lenient = config.chip.autoSync && config.ubLimit == config.chip.ubBytes;
    if (!lenient || end <= config.ubLimit || end > PhysicalUbBytes()) {
        return CheckFitsUb(core, end);
    }
    Warn({Kind::UB_OVERFLOW,
          Format("the tensor ends at byte %" PRId64 ", in the reserved UB above %u", end, config.ubLimit),
          core.latest,
          {},
          {},
          "on the chip, register spills and the scratch of calls such as Exp can overwrite it there"});
}

void Restart(Core& core, Pool& pool)
{
    pool = {0, 0, CurrentLaunch().config.ubLimit, 0, true};
    core.allocatedEnd = 0;
    AscendC::InitSocState();
}

}  // namespace

void OpenPipe(AscendC::TPipe* pipe, Pool& pool, Site site)
{
    Core& core = Enter("TPipe", site);
    if (core.pipe != nullptr && core.pipe != pipe) {
        Raise({Kind::QUEUE,
               "a second TPipe hands out the same UB as one that still lives",
               core.latest,
               {},
               {},
               "pass the first by pointer, or call Destroy() on it"});
    }
    Reclaim(core, pool);
    core.pipe = pipe;
    core.pipePool = &pool;
    Restart(core, pool);
}

void ClosePipe(AscendC::TPipe* pipe, bool barrier, Site site)
{
    Core& core = Enter("TPipe::Destroy", site);
    Reclaim(core, pipe->UbPool());
    if (core.pipe == pipe) {
        core.pipe = nullptr;
        core.pipePool = nullptr;
        std::fill_n(core.reservedEvents, kRoutes, 0);
        if (barrier) {
            Barrier(PIPE_ALL, site);
        }
    }
}

void ResetPipe(Pool& pool, Site site)
{
    Core& core = Enter("TPipe::Reset", site);
    ResetPool(pool, site);
    std::fill_n(core.reservedEvents, kRoutes, 0);
    Restart(core, pool);
}

AscendC::TPipe* CurrentPipe(Site site)
{
    Core& core = CurrentCore();
    if (core.pipe == nullptr) {
        Warn({Kind::QUEUE, "no TPipe lives, so the pointer is null", core.CallOf("GetTPipePtr", site)});
    }
    return core.pipe;
}

void CarvePool(Pool& parent, Pool& pool, uint32_t bytes, const Pool* shared, Site site)
{
    Core& core = Enter("InitBufPool", site);
    const auto size = static_cast<int64_t>(WholeBlocks(bytes));
    if (shared == nullptr) {
        const int64_t begin = Take(core, parent, size);
        pool = {begin, begin, begin + size, 0, true};
        return;
    }
    Pool room = *shared;
    room.next = room.begin;
    Take(core, room, size);
    pool = {shared->begin, shared->begin, shared->end, 0, true};
}

void ResetPool(Pool& pool, Site site)
{
    Core& core = Enter("Reset", site);
    const uint32_t before = core.liveBuffers;
    Reclaim(core, pool);
    if (Is950() && core.liveBuffers != before) {
        Barrier(PIPE_ALL, site);
    }
    pool.next = pool.begin;
    pool.buffers = 0;
}

UbView FreeUb()
{
    const Pool* pool = CurrentCore().pipePool;
    return pool == nullptr ? UbView{} : UbView{pool->next, pool->next, std::max(pool->next, pool->end), UbView::kFixed};
}

QueueId NewQueue(const QueueKind& kind, uint32_t buffers, Site site)
{
    Core& core = Enter("InitBuffer", site);
    RequireRange("InitBuffer", site, "num", buffers, 1, kMostBuffers);
    core.queues.push_back({kind, site, buffers});
    return static_cast<QueueId>(core.queues.size());
}

void AddBuffer(QueueId id, const Pool& pool, int64_t address, uint32_t bytes)
{
    Core& core = CurrentCore();
    Queue& queue = QueueAt(core, id);
    Buffer buffer = {address, address + bytes, queue.site, id, &pool};
    if (queue.kind.depth != kPlainBuffer) {
        buffer.state = State::FREE;
        buffer.mutex = Is950() ? ReserveMutex("InitBuffer", queue.site) : 0;
    }
    core.buffers.push_back(buffer);
    queue.buffers.push_back(static_cast<int32_t>(core.buffers.size()));
    ++core.liveBuffers;
}

QueueId InitQueue(Pool& pool, const QueueKind& kind, uint32_t buffers, uint32_t bytes, Site site)
{
    const QueueId id = NewQueue(kind, buffers, site);
    const auto size = static_cast<int64_t>(WholeBlocks(bytes));
    const int64_t begin = Take(CurrentCore(), pool, buffers * size);
    if (pool.buffers + buffers > kMostBuffers) {
        Fail(Kind::QUEUE, "InitBuffer", site, "a kernel has at most %u buffers", kMostBuffers);
    }
    pool.buffers = static_cast<uint8_t>(pool.buffers + buffers);
    for (uint32_t index = 0; index < buffers; ++index) {
        AddBuffer(id, pool, begin + index * size, static_cast<uint32_t>(size));
    }
    return id;
}

UbView AllocBuffer(QueueId id, Site site)
{
    Core& core = Enter("AllocTensor", site);
    Queue& queue = QueueAt(core, id);
    for (size_t tried = 0; tried < queue.buffers.size(); ++tried) {
        const int32_t candidate = queue.buffers[queue.cursor];
        queue.cursor = static_cast<uint32_t>((queue.cursor + 1) % queue.buffers.size());
        Buffer& buffer = core.BufferAt(candidate);
        if (buffer.pool == nullptr) {
            RaiseFatal({Kind::QUEUE,
                        "the queue's TPipe or pool has taken its buffers back",
                        core.latest,
                        {},
                        PlaceOf(core, candidate),
                        "call InitBuffer again after Reset"});
        }
        if (buffer.state == State::FREE) {
            TakeOver(core, buffer, queue.kind.route.from);
            return ViewOf(core, candidate);
        }
    }
    Fault fault = {Kind::DEADLOCK, Format("none of the queue's %u buffers is free, so it spins for ever", queue.size),
                   core.latest};
    if (!queue.buffers.empty()) {
        fault.earlier = core.BufferAt(queue.buffers[queue.cursor]).last;
        fault.place = PlaceOf(core, queue.buffers[queue.cursor]);
    }
    fault.help = "give a tensor back with FreeTensor first, or ask InitBuffer for more buffers";
    RaiseFatal(fault);
}

void EnqueueBuffer(QueueId id, const UbView& view, Route route, Site site)
{
    Core& core = Enter("EnQue", site);
    Buffer* buffer = HeldBuffer(core, id, view);
    if (buffer == nullptr) {
        return;
    }
    Queue& queue = QueueAt(core, id);
    if (queue.kind.depth != 0 && queue.enqueued.size() >= static_cast<size_t>(queue.kind.depth)) {
        Raise({Kind::QUEUE, Format("the queue is full: its depth is %d", queue.kind.depth), core.latest,
               core.BufferAt(queue.enqueued.back()).last, PlaceOf(core, view.buffer),
               "call DeQue first, or declare the queue deeper"});
    }
    queue.enqueued.push_back(view.buffer);
    HandOver(core, *buffer, route, State::ENQUEUED);
}

UbView DequeueBuffer(QueueId id, const UbView* wanted, Route route, Site site)
{
    Core& core = Enter("DeQue", site);
    std::vector<int32_t>& enqueued = QueueAt(core, id).enqueued;
    const auto at = wanted == nullptr ? enqueued.begin() : std::find(enqueued.begin(), enqueued.end(), wanted->buffer);
    if (at == enqueued.end()) {
        RaiseFatal({Kind::QUEUE,
                    wanted == nullptr ? "the queue is empty" : "the tensor is not enqueued",
                    core.latest,
                    {},
                    {},
                    "each DeQue needs an EnQue before it"});
    }
    const int32_t taken = *at;
    enqueued.erase(at);
    Buffer& buffer = core.BufferAt(taken);
    if (!Is950() && route.Index() != buffer.route.Index()) {
        Raise({Kind::QUEUE, "DeQue names other positions than its EnQue did", core.latest, buffer.last,
               PlaceOf(core, taken)});
    }
    TakeOver(core, buffer, route.to);
    return ViewOf(core, taken);
}

void FreeBuffer(QueueId id, const UbView& view, Site site)
{
    Core& core = Enter("FreeTensor", site);
    if (Buffer* buffer = HeldBuffer(core, id, view)) {
        HandOver(core, *buffer, QueueAt(core, id).kind.route.Reversed(), State::FREE);
    }
}

void AwaitFreeEvents(QueueId id, Site site)
{
    Core& core = Enter("FreeAllEvent", site);
    for (const int32_t buffer : QueueAt(core, id).buffers) {
        if (core.BufferAt(buffer).state == State::FREE) {
            AwaitEvent(core.BufferAt(buffer), core.CallOf("FreeAllEvent", site));
        }
    }
}

int32_t EnqueuedCount(QueueId id, Site site)
{
    return static_cast<int32_t>(QueueAt(Enter("GetTensorCountInQue", site), id).enqueued.size());
}

bool HasFreeBuffer(QueueId id, Site site)
{
    Core& core = Enter("HasIdleBuffer", site);
    const std::vector<int32_t>& buffers = QueueAt(core, id).buffers;
    return std::any_of(buffers.begin(), buffers.end(),
                       [&core](int32_t buffer) { return core.BufferAt(buffer).state == State::FREE; });
}

UbView PlainBuffer(QueueId id, int64_t offset, int64_t bytes, Site site)
{
    Core& core = Enter("TBuf::Get", site);
    const UbView view = ViewOf(core, QueueAt(core, id).buffers[0]).Advanced(offset);
    if (view.address + bytes > view.end) {
        Raise({Kind::OUT_OF_BOUNDS,
               "the tensor that is asked for is larger than its TBuf",
               core.latest,
               {},
               PlaceInUb(view, view.address, view.address + bytes)});
    }
    return view;
}

int8_t FindEventId(const char* name, Route route, bool reserve, Site site)
{
    Core& core = Enter(name, site);
    uint8_t& reserved = core.reservedEvents[route.Index()];
    const int id = __builtin_ctz(~static_cast<uint32_t>(reserved));
    if (id >= kFlagIds) {
        RaiseFatal(
            {Kind::FLAG,
             Format("all %d event ids of %s_%s are taken", kFlagIds, NameOf(route.from), NameOf(route.to)),
             core.latest,
             {},
             {},
             "each queue buffer can hold one: use at most 8 buffers a position, or FreeAllEvent and ReleaseEventID"});
    }
    reserved = static_cast<uint8_t>(reserved | reserve << id);
    return static_cast<int8_t>(id);
}

void ReturnEventId(Route route, int32_t id, Site site)
{
    if (RequireRange("ReleaseEventID", site, "the event id", id, 0, kFlagIds - 1)) {
        CurrentCore().reservedEvents[route.Index()] &= static_cast<uint8_t>(~(1u << id));
    }
}

void CheckQueuesAtExit()
{
    Core& core = CurrentCore();
    for (size_t index = 0; index < core.buffers.size(); ++index) {
        if (core.buffers[index].pool != nullptr) {
            CheckReturned(core, static_cast<int32_t>(index + 1));
        }
    }
}

UbView FixedView(AscendC::TPosition position, uint32_t address, int64_t bytes, Site site)
{
    Core& core = Enter("LocalTensor", site);
    if (!IsVectorPosition(position)) {
        RaiseFatal({Kind::RANGE, "only VECIN, VECOUT and VECCALC are simulated, and no cube position", core.latest});
    }
    CheckFixedFitsUb(core, address + bytes);
    core.allocatedEnd = std::max(core.allocatedEnd, address + bytes);
    return {address, address, static_cast<int64_t>(WholeBlocks(address + bytes)), UbView::kFixed};
}

UbView AllocateLinear(uint32_t& head, int64_t bytes, Site site)
{
    Core& core = Enter("LocalMemAllocator::Alloc", site);
    const int64_t begin = head;
    CheckFitsUb(core, begin + bytes);
    head = static_cast<uint32_t>(begin + bytes);  // The vendor's does not round up either.
    core.allocatedEnd = std::max(core.allocatedEnd, begin + bytes);
    core.buffers.push_back({begin, static_cast<int64_t>(WholeBlocks(begin + bytes)), site});
    return ViewOf(core, static_cast<int32_t>(core.buffers.size()));
}

AscendC::TTagType& UserTag(const UbView& view)
{
    Core& core = CurrentCore();
    if (view.buffer <= 0) {
        RaiseFatal({Kind::QUEUE, "only a tensor from a queue or a TBuf has a user tag", {}, core.latest});
    }
    return core.BufferAt(view.buffer).tag;
}

UbView ViewOfAddress(uint64_t physicalAddress)
{
    Core& core = CurrentCore();
    const auto address = static_cast<int64_t>(physicalAddress - reinterpret_cast<uint64_t>(core.ub));
    for (auto id = static_cast<int32_t>(core.buffers.size()); id > 0; --id) {
        const Buffer& buffer = core.BufferAt(id);
        if (buffer.begin <= address && address < buffer.end && buffer.state != State::FREE) {
            return {address, buffer.begin, buffer.end, id};
        }
    }
    const uint32_t offered = CurrentChip().ubBytes;
    return {address, 0, address < offered ? offered : PhysicalUbBytes(), UbView::kFixed};
}

}  // namespace dslc_sim
