// The device's clock, and recordings with their C entry points.
#include "timing/timing.h"

#include <cinttypes>
#include <utility>

#include "device.h"
#include "dslc_sim/control.h"
#include "report.h"
#include "timing/replay.h"

namespace dslc_sim::timing {

struct Recording {
    bool dry = false;
    std::vector<std::string> kernels;  // For the report. The model is not given them.
    std::vector<Trace> traces;
};

namespace {

thread_local std::shared_ptr<Recording> t_open;
double g_clock = 0;
bool g_l2Known = false;  // Whether the last launch was clocked.

L2Cache& DeviceL2()
{
    static auto* l2 = new L2Cache;
    return *l2;
}

struct Field {
    const char* name;
    double Constants::* member;
};

#define DSLC_SIM_FIELD(name, a2, a950) {#name, &Constants::name},
constexpr Field kFields[] = {DSLC_SIM_TIMING_CONSTANTS(DSLC_SIM_FIELD)};
#undef DSLC_SIM_FIELD

Constants ConstantsFor(const Trace& trace, const DslcSimModelOptions& options)
{
    Constants constants = ConstantsOf(trace.arch);
    for (size_t index = 0; options.constants != nullptr && index < std::size(kFields); ++index) {
        constants.*kFields[index].member = options.constants[index];
    }
    return constants;
}

// Appends an item to the JSON list or object that `json` has left open.
void Append(std::string& json, const std::string& item)
{
    json += json.back() == '[' || json.back() == '{' ? "" : ", ";
    json += item;
}

std::string Json(const Traffic& traffic)
{
    return Format("{\"calls\": %" PRIu64 ", \"bursts\": %" PRIu64 ", \"bytes\": %" PRIu64 ", \"l2_hit_rate\": %.9g}",
                  traffic.calls, traffic.bursts, traffic.bytes,
                  static_cast<double>(traffic.hits) / static_cast<double>(std::max<uint64_t>(traffic.sectors, 1)));
}

std::string Json(const Span& span, const Label& label)
{
    return Format("[%u, \"%s\", %s, %.12g, %.12g, %" PRIu64 ", %s, %d, %s, %d]", span.block, NameOf(span.pipe),
                  Quoted(label.name.c_str()).c_str(), span.begin / 1e3, span.end / 1e3, span.bytes,
                  Quoted(label.file.c_str()).c_str(), label.line, Quoted(label.sourceFile.c_str()).c_str(),
                  label.sourceLine);
}

std::string Json(const std::string& kernel, const Trace& trace, const Result& result)
{
    std::string json = Format("{\"kernel\": %s, \"blocks\": %zu, \"cores\": %u, \"hbm_bytes\": %" PRIu64,
                              Quoted(kernel.c_str()).c_str(), trace.blocks.size(), result.cores, result.hbmBytes);
    const std::pair<const char*, double> times[] = {
        {"microseconds", result.time},   {"launch_us", result.launch},  {"roofline_us", result.roofline},
        {"hbm_busy_us", result.hbmBusy}, {"l2_busy_us", result.l2Busy}, {"bank_conflict_us", result.bankConflicts}};
    for (const auto& [name, time] : times) {
        Append(json, Format("\"%s\": %.12g", name, time / 1e3));
    }
    Append(json, "\"loads\": " + Json(result.loads) + ", \"stores\": " + Json(result.stores) + ", \"busy_us\": {");
    for (int pipe = 0; pipe < kPipeCount; ++pipe) {
        Append(json, Format("\"%s\": %.12g", NameOf(static_cast<Pipe>(pipe)), result.pipeBusy[pipe] / 1e3));
    }
    json += Format("}, \"timeline_cut\": %s, \"timeline\": [", result.timelineCut ? "true" : "false");
    for (const Span& span : result.timeline) {
        Append(json, Json(span, trace.labels[span.label]));
    }
    return json + "]}";
}

}  // namespace

std::shared_ptr<Recording> OpenRecording() { return t_open; }

bool RunTimed(LaunchConfig config, const BoundKernel& kernel, Recording* recording, bool clocked)
{
    if (std::exchange(g_l2Known, clocked) && !clocked) {
        DeviceL2() = {};
    }
    if (recording == nullptr && !clocked) {
        return RunLaunch(config, kernel);
    }
    config.dry = recording != nullptr && recording->dry;
    config.timed = true;
    Trace trace;
    if (!RunLaunch(config, kernel, NewRecorder(trace, config.chip, config.cores))) {
        return false;
    }
    if (clocked) {
        g_clock += Replay(trace, ConstantsOf(trace.arch), DeviceL2()).time;
    }
    if (recording != nullptr) {
        recording->kernels.emplace_back(config.name);
        recording->traces.push_back(std::move(trace));
    }
    return true;
}

double DeviceMilliseconds() { return g_clock / 1e6; }

}  // namespace dslc_sim::timing

using namespace dslc_sim;
using namespace dslc_sim::timing;

struct DslcSimRecording {
    std::shared_ptr<Recording> recording;
};

DslcSimRecording* dslcSimBeginRecording(int dry)
{
    t_open = std::make_shared<Recording>();
    t_open->dry = dry != 0;
    return new DslcSimRecording{t_open};
}

void dslcSimEndRecording(void) { t_open = nullptr; }

void dslcSimFreeRecording(DslcSimRecording* handle) { delete handle; }

const char* dslcSimModel(const DslcSimRecording* handle, const DslcSimModelOptions* options)
{
    const DeviceLock lock;
    const Recording& recording = *handle->recording;
    L2Cache l2;
    for (size_t index = 0; options->warm != 0 && index < recording.traces.size(); ++index) {
        Replay(recording.traces[index], ConstantsFor(recording.traces[index], *options), l2);
    }
    thread_local std::string json;
    json = "[";
    for (size_t index = 0; index < recording.traces.size(); ++index) {
        const Trace& trace = recording.traces[index];
        const TimelineLimits limits = {options->timelineBlocks, options->timelineSpans};
        Append(json, Json(recording.kernels[index], trace, Replay(trace, ConstantsFor(trace, *options), l2, limits)));
    }
    return (json += "]").c_str();
}

const char* dslcSimModelConstants(int arch)
{
    thread_local std::string json;
    json = "{";
    for (const Field& field : kFields) {
        Append(json, Format("\"%s\": %.12g", field.name, ConstantsOf(arch).*field.member));
    }
    return (json += "}").c_str();
}
