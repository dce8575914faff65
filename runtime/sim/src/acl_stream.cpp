// ACL: streams, launches, events and captured graphs. A stream does nothing until something waits for it.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>

#include "acl_context.h"
#include "device.h"
#include "dslc_sim/bound_kernel.h"
#include "report.h"
#include "timing/timing.h"

namespace dslc_sim {
namespace {

constexpr uint32_t kMostBlocks = 65535;
constexpr double kDefaultTimeoutSeconds = 60;

using Tasks = std::vector<std::shared_ptr<Task>>;

// Tasks in the order of their capture, which satisfies every event among them.
struct Graph {
    Tasks tasks;
};

struct Stream {
    const Context* context = ThisThread().context;
    Tasks tasks;
    size_t done = 0;
    uint64_t retired = 0;  // How many tasks went before those in `tasks`.
    aclError error = ACL_SUCCESS;
    std::string message;
    Report* report = nullptr;
    Graph* capture = nullptr;
};

// One recording of an event.
struct Mark {
    Stream* stream;
    uint64_t position;  // How many of the stream's tasks it follows, its own included.
    Graph* capture;
    bool reached = false;
    std::optional<double> milliseconds = {};
};

struct Event {
    std::shared_ptr<Mark> mark;
};

// The live handles of one type.
template <typename T>
std::vector<T*>& Handles()
{
    static auto* handles = new std::vector<T*>;
    return *handles;
}

template <typename T>
T* Create()
{
    return Handles<T>().emplace_back(new T);
}

template <typename T>
T* Find(const void* handle)
{
    const auto at = std::find(Handles<T>().rbegin(), Handles<T>().rend(), handle);
    return at == Handles<T>().rend() ? nullptr : *at;
}

template <typename T>
void Destroy(T* handle)
{
    Handles<T>().erase(std::find(Handles<T>().begin(), Handles<T>().end(), handle));
    delete handle;
}

Stream* FindStream(aclrtStream handle)
{
    Context* context = ThisThread().context;
    if (handle != nullptr || context == nullptr) {
        return Find<Stream>(handle);
    }
    if (context->defaultStream == nullptr) {
        context->defaultStream = Create<Stream>();
    }
    return static_cast<Stream*>(context->defaultStream);
}

aclError RefuseHandle(const char* function, const char* what)
{
    return Refuse(std::strcmp(what, "stream") == 0 ? ACL_ERROR_RT_STREAM_CONTEXT : ACL_ERROR_INVALID_PARAM, function,
                  Format("that is no live %s", what));
}

aclError RequireOwnContext(const char* function, const Stream& stream)
{
    return stream.context == ThisThread().context
               ? RequireContext(function)
               : Refuse(ACL_ERROR_RT_STREAM_CONTEXT, function,
                        Format("the stream belongs to a context on device %d, which is not this thread's",
                               stream.context->device));
}

class MarkTask final : public Task {
public:
    explicit MarkTask(std::shared_ptr<Mark> mark) : mark_(std::move(mark)) {}
    // A mark that is dropped after a fault counts as reached, so that nothing waits for it.
    ~MarkTask() override { mark_->reached = true; }
    const char* Name() const override { return "aclrtRecordEvent"; }
    aclError Run() override
    {
        mark_->milliseconds = timing::DeviceMilliseconds();
        mark_->reached = true;
        return ACL_SUCCESS;
    }

private:
    std::shared_ptr<Mark> mark_;
};

// Runs a stream up to a position. After an error, its tasks are dropped until the error has been returned.
void Advance(Stream& stream, uint64_t position = UINT64_MAX)
{
    while (stream.done < stream.tasks.size() && stream.retired + stream.done < position) {
        const std::shared_ptr<Task> task = std::move(stream.tasks[stream.done++]);
        if (stream.error == ACL_SUCCESS && (stream.error = task->Run()) != ACL_SUCCESS) {
            stream.report = CollectReport();
            stream.message = stream.report != nullptr ? stream.report->message : ThisThread().message;
        }
    }
    if (stream.done == stream.tasks.size()) {
        stream.retired += stream.done;
        stream.done = 0;
        stream.tasks.clear();
    }
}

aclError TakeError(Stream& stream)
{
    const aclError error = stream.error;
    if (error != ACL_SUCCESS) {
        ThisThread().lastError = error;
        ThisThread().message = stream.message;
        Deliver(stream.report);
        stream.error = ACL_SUCCESS;
    }
    return error;
}

class WaitTask final : public Task {
public:
    explicit WaitTask(std::shared_ptr<Mark> mark) : mark_(std::move(mark)) {}
    const char* Name() const override { return "aclrtStreamWaitEvent"; }
    aclError Run() override
    {
        if (!mark_->reached) {
            Advance(*mark_->stream, mark_->position);
        }
        return ACL_SUCCESS;
    }

private:
    std::shared_ptr<Mark> mark_;
};

class LaunchTask final : public Task {
public:
    LaunchTask(const LaunchConfig& config, BoundKernel kernel) : config_(config), kernel_(kernel) {}
    ~LaunchTask() override { kernel_.destroy(kernel_.closure); }
    const char* Name() const override { return config_.name; }
    // Only events read the clock, so it stands still while there is none.
    aclError Run() override
    {
        const bool ended = timing::RunTimed(config_, kernel_, recording_.get(), !Handles<Event>().empty());
        return ended ? ACL_SUCCESS : ACL_ERROR_RT_VECTOR_CORE_EXCEPTION;
    }

private:
    LaunchConfig config_;
    BoundKernel kernel_;
    std::shared_ptr<timing::Recording> recording_ = timing::OpenRecording();
};

[[gnu::destructor]] void PointOutWorkNeverRun()
{
    for (const Stream* stream : Handles<Stream>()) {
        if (stream->done < stream->tasks.size() && !FaultsAreTaken()) {
            std::fprintf(stderr, "dslc simulator: %s never ran, because nothing synchronised its stream\n",
                         stream->tasks[stream->done]->Name());
        }
    }
}

bool WarnOnly()
{
    const char* checks = std::getenv("DSLC_SIM_CHECKS");
    const bool warn = checks != nullptr && std::strcmp(checks, "warn") == 0;
    static bool told = false;
    if (!warn && checks != nullptr && *checks != '\0' && std::strcmp(checks, "error") != 0 && !told) {
        std::fprintf(stderr, "dslc simulator: DSLC_SIM_CHECKS is \"%s\", neither warn nor error; taking error\n",
                     checks);
        told = true;
    }
    return warn;
}

double TimeoutSeconds()
{
    const char* text = std::getenv("DSLC_SIM_TIMEOUT");
    const double seconds = text != nullptr ? std::atof(text) : 0;
    return seconds > 0 ? seconds : kDefaultTimeoutSeconds;
}

}  // namespace

aclError Submit(const char* function, aclrtStream handle, Task* task)
{
    std::shared_ptr<Task> owned(task);
    if (const aclError error = RequireContext(function)) {
        return error;
    }
    Stream* stream = FindStream(handle);
    if (stream == nullptr) {
        return RefuseHandle(function, "stream");
    }
    if (const aclError error = RequireOwnContext(function, *stream)) {
        return error;
    }
    (stream->capture != nullptr ? stream->capture->tasks : stream->tasks).push_back(std::move(owned));
    return ACL_SUCCESS;
}

bool IsCapturing(aclrtStream handle)
{
    const Stream* stream = FindStream(handle);
    return stream != nullptr && stream->capture != nullptr;
}

aclError SynchroniseAll()
{
    aclError result = ACL_SUCCESS;
    for (Stream* stream : Handles<Stream>()) {
        Advance(*stream);
        result = result != ACL_SUCCESS ? result : TakeError(*stream);
    }
    return result;
}

void EnqueueLaunch(const Chip& chip, const char* name, uint32_t blocks, void* stream, BoundKernel kernel)
{
    const DeviceLock lock;
    SelectChip(chip);
    auto task = std::make_unique<LaunchTask>(LaunchConfig{chip, name, blocks, ReportedCores(chip), UbLimit(chip),
                                                          ThisThread().tilingKey, WarnOnly(), TimeoutSeconds()},
                                             kernel);
    const aclError error = blocks >= 1 && blocks <= kMostBlocks
                               ? Submit(name, stream, task.release())
                               : Refuse(ACL_ERROR_RT_PARAM_INVALID, name,
                                        Format("a launch takes 1 to %u blocks, not %u", kMostBlocks, blocks));
    // `<<<>>>` returns nothing, and few programs ask for the last error.
    if (error != ACL_SUCCESS) {
        std::fprintf(stderr, "dslc simulator: launch refused: %s\n", ThisThread().message.c_str());
    }
}

}  // namespace dslc_sim

using namespace dslc_sim;

aclError aclrtCreateStream(aclrtStream* handle)
{
    const DeviceLock lock;
    const aclError error = handle == nullptr ? RefuseNull(__func__) : RequireContext(__func__);
    if (error == ACL_SUCCESS) {
        *handle = Create<Stream>();
    }
    return error;
}

aclError aclrtSynchronizeStream(aclrtStream handle)
{
    const DeviceLock lock;
    Stream* stream = FindStream(handle);
    if (stream == nullptr) {
        return RefuseHandle(__func__, "stream");
    }
    Advance(*stream);
    return TakeError(*stream);
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream handle, int32_t) { return aclrtSynchronizeStream(handle); }

aclError aclrtSynchronizeDevice(void)
{
    const DeviceLock lock;
    return SynchroniseAll();
}

aclError aclrtDestroyStream(aclrtStream handle)
{
    const DeviceLock lock;
    Stream* stream = Find<Stream>(handle);
    if (stream == nullptr) {
        return handle == nullptr ? RefuseNull(__func__) : RefuseHandle(__func__, "stream");
    }
    if (const aclError error = RequireOwnContext(__func__, *stream)) {
        return error;
    }
    const aclError error = aclrtSynchronizeStream(handle);
    Destroy(stream);
    return error;
}

aclError aclrtCreateEvent(aclrtEvent* handle)
{
    const DeviceLock lock;
    const aclError error = handle == nullptr ? RefuseNull(__func__) : RequireContext(__func__);
    if (error == ACL_SUCCESS) {
        *handle = Create<Event>();
    }
    return error;
}

aclError aclrtCreateEventWithFlag(aclrtEvent* handle, uint32_t) { return aclrtCreateEvent(handle); }

aclError aclrtCreateEventExWithFlag(aclrtEvent* handle, uint32_t) { return aclrtCreateEvent(handle); }

aclError aclrtDestroyEvent(aclrtEvent handle)
{
    const DeviceLock lock;
    Event* event = Find<Event>(handle);
    if (event == nullptr) {
        return RefuseHandle(__func__, "event");
    }
    Destroy(event);
    return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent handle, aclrtStream streamHandle)
{
    const DeviceLock lock;
    Event* event = Find<Event>(handle);
    Stream* stream = FindStream(streamHandle);
    if (event == nullptr || stream == nullptr) {
        return RefuseHandle(__func__, event == nullptr ? "event" : "stream");
    }
    if (const aclError error = RequireOwnContext(__func__, *stream)) {
        return error;
    }
    event->mark = std::make_shared<Mark>(Mark{stream, stream->retired + stream->tasks.size() + 1, stream->capture});
    event->mark->reached = stream->capture != nullptr;
    return Submit(__func__, streamHandle, new MarkTask(event->mark));
}

aclError aclrtStreamWaitEvent(aclrtStream streamHandle, aclrtEvent handle)
{
    const DeviceLock lock;
    Event* event = Find<Event>(handle);
    Stream* stream = FindStream(streamHandle);
    if (event == nullptr || stream == nullptr) {
        return RefuseHandle(__func__, event == nullptr ? "event" : "stream");
    }
    if (event->mark == nullptr) {
        return ACL_SUCCESS;
    }
    // Waiting for an event of a capture that is under way joins that capture.
    const Stream* recorder = Find<Stream>(event->mark->stream);
    if (recorder != nullptr && recorder->capture != nullptr && recorder->capture == event->mark->capture) {
        stream->capture = recorder->capture;
    }
    return Submit(__func__, streamHandle, new WaitTask(event->mark));
}

aclError aclrtSynchronizeEvent(aclrtEvent handle)
{
    const DeviceLock lock;
    const Event* event = Find<Event>(handle);
    if (event == nullptr) {
        return RefuseHandle(__func__, "event");
    }
    if (event->mark == nullptr || event->mark->reached) {
        return ACL_SUCCESS;
    }
    Advance(*event->mark->stream, event->mark->position);
    return TakeError(*event->mark->stream);
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent startHandle, aclrtEvent endHandle)
{
    const DeviceLock lock;
    const Event* start = Find<Event>(startHandle);
    const Event* end = Find<Event>(endHandle);
    if (milliseconds == nullptr) {
        return RefuseNull(__func__);
    }
    if (start == nullptr || end == nullptr) {
        return RefuseHandle(__func__, "event");
    }
    for (const Event* event : {start, end}) {
        if (event->mark == nullptr || !event->mark->milliseconds) {
            return Refuse(ACL_ERROR_RT_PARAM_INVALID, __func__, "record both events and synchronise first");
        }
    }
    *milliseconds = static_cast<float>(*end->mark->milliseconds - *start->mark->milliseconds);
    return ACL_SUCCESS;
}

aclError aclmdlRICaptureBegin(aclrtStream handle, aclmdlRICaptureMode)
{
    const DeviceLock lock;
    Stream* stream = Find<Stream>(handle);
    if (stream == nullptr) {
        return RefuseHandle(__func__, "stream");
    }
    if (stream->capture != nullptr) {
        return Refuse(ACL_ERROR_RT_PARAM_INVALID, __func__, "the stream is already being captured");
    }
    stream->capture = Create<Graph>();
    return ACL_SUCCESS;
}

aclError aclmdlRICaptureEnd(aclrtStream handle, aclmdlRI* graph)
{
    const DeviceLock lock;
    if (graph == nullptr) {
        return RefuseNull(__func__);
    }
    if (!IsCapturing(handle)) {
        return Refuse(ACL_ERROR_RT_PARAM_INVALID, __func__, "the stream is not being captured");
    }
    *graph = FindStream(handle)->capture;
    for (Stream* stream : Handles<Stream>()) {
        stream->capture = stream->capture == *graph ? nullptr : stream->capture;
    }
    return ACL_SUCCESS;
}

aclError aclmdlRIExecuteAsync(aclmdlRI handle, aclrtStream streamHandle)
{
    const DeviceLock lock;
    const Graph* graph = Find<Graph>(handle);
    Stream* stream = FindStream(streamHandle);
    if (graph == nullptr || stream == nullptr) {
        return RefuseHandle(__func__, graph == nullptr ? "graph" : "stream");
    }
    stream->tasks.insert(stream->tasks.end(), graph->tasks.begin(), graph->tasks.end());
    return ACL_SUCCESS;
}

aclError aclmdlRIDebugJsonPrint(aclmdlRI handle, const char* path, uint32_t)
{
    const DeviceLock lock;
    const Graph* graph = Find<Graph>(handle);
    if (graph == nullptr) {
        return RefuseHandle(__func__, "graph");
    }
    std::FILE* file = path != nullptr ? std::fopen(path, "w") : nullptr;
    if (file == nullptr) {
        return Refuse(ACL_ERROR_INVALID_PARAM, __func__, "the file cannot be written");
    }
    std::fputs("[", file);
    for (const std::shared_ptr<Task>& task : graph->tasks) {
        std::fprintf(file, "%s{\"name\": \"%s\"}", &task == graph->tasks.data() ? "" : ", ", task->Name());
    }
    std::fputs("]\n", file);
    std::fclose(file);
    return ACL_SUCCESS;
}

aclError aclmdlRIDestroy(aclmdlRI handle)
{
    const DeviceLock lock;
    Graph* graph = Find<Graph>(handle);
    if (graph == nullptr) {
        return RefuseHandle(__func__, "graph");
    }
    Destroy(graph);
    return ACL_SUCCESS;
}
