// Stands for CANN in the child process: takes nodes through an operator's host functions and its kernel.
// child.py writes the requests, as words, and reads one line of JSON for each.
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include <fstream>
#include <map>

#include "acl/acl.h"
#include "description.h"
#include "dslc_sim/control.h"
#include "util/shape_util.h"

namespace {

constexpr size_t kSystemWorkspaceBytes = 16 * 1024 * 1024;
constexpr size_t kMostPoisonBytes = 64 * 1024 * 1024;
constexpr size_t kShapeWords = 9;  // a rank and eight extents
constexpr int kWorkspacePoison = 0x7b;

// What the library of a kernel's instance exports.
using Launcher = void(uint32_t blocks, uint8_t* const* arguments, uint8_t* systemWorkspace, int64_t* calls);

std::ifstream g_requests;
int g_answers = -1;
long g_hostSeconds = 0;
char* g_hostBase = nullptr;
const char* g_step = "";

template <typename T>
T Read()
{
    T value{};
    g_requests >> value;
    return value;
}

std::string ReadBytes()
{
    std::string bytes(Read<size_t>(), '\0');
    g_requests.ignore().read(bytes.data(), bytes.size());
    return bytes;
}

// Says where the folder's host code was, as offsets into its library, and ends the process.
void OnSignal(int signal)
{
    void* frames[64];
    const int count = backtrace(frames, 64);
    dprintf(g_answers, "{\"signal\": %d, \"step\": \"%s\", \"frames\": [", signal, g_step);
    const char* comma = "";
    for (int at = 0; at < count; ++at) {
        Dl_info info;
        if (dladdr(frames[at], &info) != 0 && info.dli_fbase == g_hostBase) {
            // Frame 2 was interrupted. The later ones hold the address after a call.
            dprintf(g_answers, "%s%td", comma, static_cast<char*>(frames[at]) - g_hostBase - (at > 2));
            comma = ", ";
        }
    }
    dprintf(g_answers, "]}\n");
    _exit(1);
}

void WatchSignals()
{
    static char stack[256 * 1024];
    const stack_t alternate = {stack, 0, sizeof(stack)};
    sigaltstack(&alternate, nullptr);
    void* frame;
    backtrace(&frame, 1);  // which loads what it needs
    struct sigaction action = {};
    action.sa_handler = OnSignal;
    action.sa_flags = SA_ONSTACK;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF, SIGALRM}) {
        sigaction(signal, &action, nullptr);
    }
}

// Limits the time of host code: on the processor, and far more loosely on the clock.
struct Deadline {
    Deadline() { Set(g_hostSeconds); }
    ~Deadline() { Set(0); }

    static void Set(long seconds)
    {
        const itimerval timer = {{0, 0}, {seconds, 0}};
        setitimer(ITIMER_PROF, &timer, nullptr);
        alarm(30 * seconds);
    }
};

struct Node : dslc_sim::OpNode {
    std::list<std::string> hostValues;
    size_t countedOutputs = 0;
    std::vector<bool> areLists;      // of each parameter
    std::vector<std::string> files;  // of each tensor; two with one file are one memory
};

void ReadTensors(Node& node, dslc_sim::OpTensors& side)
{
    for (int left = Read<int>(); left > 0; --left) {
        node.areLists.push_back(Read<bool>());
        side.parameters.push_back({side.tensors.size(), Read<size_t>()});
        for (size_t place = 0; place < side.parameters.back().count; ++place) {
            gert::Tensor& tensor = side.tensors.emplace_back();
            node.files.push_back(Read<std::string>());
            tensor.dtype = static_cast<ge::DataType>(Read<int>());
            tensor.format = static_cast<ge::Format>(Read<int>());
            for (int axes = Read<int>(); axes > 0; --axes) {
                tensor.shapes.shape.AppendDim(Read<int64_t>());
            }
            tensor.address = Read<bool>() ? node.hostValues.emplace_back(ReadBytes()).data() : nullptr;
        }
    }
}

template <typename T>
void ReadNumbers(gert::RuntimeAttrs& attributes, bool isList)
{
    std::vector<T> items(isList ? Read<size_t>() : 1);
    for (auto&& item : items) {
        item = static_cast<T>(std::strtold(Read<std::string>().c_str(), nullptr));
    }
    isList ? attributes.Add(items) : attributes.Add(T(items[0]));
}

void ReadAttributes(gert::RuntimeAttrs& attributes)
{
    for (int left = Read<int>(); left > 0; --left) {
        const auto kind = Read<std::string>();
        const bool isList = Read<bool>();
        kind == "str"     ? attributes.Add(ReadBytes())
        : kind == "bool"  ? ReadNumbers<bool>(attributes, isList)
        : kind == "float" ? ReadNumbers<float>(attributes, isList)
                          : ReadNumbers<int64_t>(attributes, isList);
    }
}

template <typename Context>
bool Call(ge::graphStatus (*function)(Context*), Node& node)
{
    const Deadline deadline;
    Context context(node);
    return function == nullptr || function(&context) == ge::GRAPH_SUCCESS;
}

// Device memory for one launch. Each piece has just the bytes that are asked for, so that any access beyond is seen.
class Memory {
public:
    ~Memory()
    {
        for (void* piece : pieces_) {
            aclrtFree(piece);
        }
    }

    uint8_t* Take(size_t bytes, const void* contents = nullptr)
    {
        void* data = nullptr;
        if (aclrtMalloc(&data, std::max<size_t>(bytes, 1), ACL_MEM_MALLOC_HUGE_FIRST) != ACL_SUCCESS) {
            throw std::bad_alloc();
        }
        if (bytes != 0 && contents != nullptr) {
            aclrtMemcpy(data, bytes, contents, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
        }
        return static_cast<uint8_t*>(pieces_.emplace_back(data));
    }

private:
    std::vector<void*> pieces_;
};

// As CANN's executor lays a list out: where its addresses start, each tensor's rank and extents, and the addresses.
std::vector<uint64_t> ListWords(const gert::Tensor* tensors, uint8_t* const* addresses, size_t count)
{
    std::vector<uint64_t> words = {0};
    for (size_t place = 0; place < count; ++place) {
        const gert::Shape& shape = tensors[place].shapes.shape;
        words.push_back(uint64_t{place == 0 ? count : place} << 32 | shape.GetDimNum());
        words.insert(words.end(), &shape[0], &shape[0] + std::max<size_t>(shape.GetDimNum(), 1));
    }
    words[0] = words.size() * sizeof(uint64_t);
    for (size_t place = 0; place < count; ++place) {
        words.push_back(reinterpret_cast<uintptr_t>(addresses[place]));
    }
    return words;
}

// Takes each tensor from its file, and puts it back there unless the kernel faults.
void Launch(Node& node, Launcher* launcher, Json& answer)
{
    Memory memory;
    std::vector<gert::Tensor> tensors = node.inputs.tensors;
    tensors.insert(tensors.end(), node.outputs.tensors.begin(), node.outputs.tensors.end());
    std::map<std::string, std::pair<uint8_t*, size_t>> held;
    std::vector<uint8_t*> data;
    std::vector<char> buffer;
    for (size_t at = 0; at < tensors.size(); ++at) {
        auto& [address, bytes] = held[node.files[at]];
        if (address == nullptr) {
            buffer.resize(bytes = tensors[at].GetSize());
            std::ifstream(node.files[at], std::ios::binary).read(buffer.data(), bytes);
            address = memory.Take(bytes, buffer.data());
        }
        data.push_back(address);
    }
    std::vector<uint8_t*> arguments;
    size_t first = 0;
    for (const dslc_sim::OpTensors* side : {&node.inputs, &node.outputs}) {
        for (const gert::AnchorInstanceInfo& info : side->parameters) {
            if (node.areLists[arguments.size()]) {
                const auto words = ListWords(tensors.data() + first, data.data() + first, info.count);
                arguments.push_back(memory.Take(words.size() * sizeof(uint64_t), words.data()));
            } else {
                arguments.push_back(info.count == 0 ? nullptr : data[first]);
            }
            first += info.count;
        }
    }
    std::vector<uint64_t> reported(node.countedOutputs * kShapeWords);
    const size_t reportedBytes = reported.size() * sizeof(uint64_t);
    uint8_t* shapes = reported.empty() ? nullptr : arguments.emplace_back(memory.Take(reportedBytes));
    const size_t tilingBytes = std::min((node.tilingData.GetDataSize() + 7) / 8 * 8, node.tilingData.GetCapacity());
    uint8_t* tiling = memory.Take(tilingBytes, node.tilingData.GetData());
    // The workspace comes last, so that no tensor lies where the kernel's part would be if there is none.
    const size_t workspaceBytes = node.workspaceCount == 0 ? 0 : node.workspaceSizes[0];
    uint8_t* workspace = memory.Take(workspaceBytes);
    if (workspaceBytes > kSystemWorkspaceBytes) {
        const size_t bytes = std::min(workspaceBytes - kSystemWorkspaceBytes, kMostPoisonBytes);
        aclrtMemset(workspace + kSystemWorkspaceBytes, bytes, kWorkspacePoison, bytes);
    }
    arguments.insert(arguments.end(), {workspace + kSystemWorkspaceBytes, tiling});

    int64_t calls = 0;
    dslcSimSetTilingKey(node.tilingKey);
    launcher(node.blocks, arguments.data(), workspace, &calls);
    const bool ended = aclrtSynchronizeStream(nullptr) == ACL_SUCCESS;
    const char* fault = dslcSimTakeFault();
    if (shapes != nullptr) {
        aclrtMemcpy(reported.data(), reportedBytes, shapes, reportedBytes, ACL_MEMCPY_DEVICE_TO_HOST);
    }
    answer.Add("reported", reported);
    data.insert(data.end(), {shapes, workspace, tiling});
    answer.Add("calls", calls).Add("fault", Raw{fault == nullptr ? "null" : fault});
    answer.Add("addresses", Each(data, [](uint8_t* each) { return reinterpret_cast<uintptr_t>(each); }));
    for (const auto& [file, place] : held) {
        if (buffer.resize(place.second); ended && place.second != 0) {
            aclrtMemcpy(buffer.data(), place.second, place.first, place.second, ACL_MEMCPY_DEVICE_TO_HOST);
            std::fstream(file, std::ios::binary | std::ios::in | std::ios::out).write(buffer.data(), place.second);
        }
    }
}

void* Open(const std::string& library)
{
    const Deadline deadline;
    void* handle = dlopen(library.c_str(), RTLD_NOW);
    if (handle == nullptr) {
        std::fputs(dlerror(), stderr);
        _exit(1);
    }
    return handle;
}

Json Run()
{
    Node node;
    const std::string type = ReadBytes();
    const dslc_sim::OpFunctions& functions = dslc_sim::Registered(node.type = type.c_str());
    const auto cores = Read<uint32_t>();
    dslcSimSetLimits(cores, Read<uint32_t>());
    ReadTensors(node, node.inputs);
    ReadTensors(node, node.outputs);
    ReadAttributes(node.attributes);
    node.countedOutputs = Read<size_t>();
    const auto room = Read<size_t>();
    std::memset(node.workspaceSizes, dslc_sim::kHostPoison, sizeof(node.workspaceSizes));
    std::vector<std::string> steps(Read<size_t>());
    std::generate(steps.begin(), steps.end(), Read<std::string>);
    const std::string library = ReadBytes();
    const bool isTimed = Read<bool>();
    const DslcSimModelOptions options = {Read<int>(), Read<uint32_t>(), Read<uint32_t>(), nullptr};

    const std::vector<gert::Tensor>& outputs = node.outputs.tensors;
    const auto isUnknown = [](const gert::Tensor& each) { return Ops::Base::IsUnknownShape(each.shapes.shape); };
    Json answer;
    dslc_sim::g_readPastRank = false;
    for (const std::string& step : steps) {
        g_step = step.c_str();
        bool passed = true;
        if (step == "dtypes") {
            passed = Call(functions.inferDataType, node);
        } else if (step == "shapes") {
            passed = Call(functions.inferShape, node);
        } else if (step == "ranges" && functions.inferShapeRange != nullptr) {
            passed = Call(functions.inferShapeRange, node);
            for (size_t at = 0; at < outputs.size(); ++at) {
                node.outputs.tensors[at].shapes.shape = node.outputRanges[at].max;
            }
        } else if (step == "known" && std::any_of(outputs.begin(), outputs.end(), isUnknown)) {
            break;
        } else if (step == "parse" && functions.newCompileInfo != nullptr) {
            node.compileInfo = {functions.newCompileInfo(), functions.deleteCompileInfo};
            passed = Call(functions.tilingParse, node);
        } else if (step == "compiled") {
            node.hasPlatform = false;
        } else if (step == "tiling") {
            node.tilingData = gert::TilingData(room);
            passed = Call(functions.tiling, node);
        } else if (step == "launch") {
            DslcSimRecording* recording = isTimed ? dslcSimBeginRecording(0) : nullptr;
            Launch(node, reinterpret_cast<Launcher*>(dlsym(Open(library), "dslcLaunch")), answer);
            if (isTimed) {
                dslcSimEndRecording();
                answer.Add("timing", Raw{dslcSimModel(recording, &options)});
                dslcSimFreeRecording(recording);
            }
        }
        if (!passed) {
            return answer.Add("refused", step);
        }
    }
    const auto* words = static_cast<const uint32_t*>(node.tilingData.GetData());
    const size_t shown = std::min<size_t>(std::min(node.tilingData.GetDataSize(), node.tilingData.GetCapacity()), 512);
    const auto described = [](const gert::Tensor& tensor) {
        const gert::Shape& shape = tensor.shapes.shape;
        const size_t rank = std::min(shape.GetDimNum(), shape.kMaxDimNum);
        return Json().Add("dtype", +tensor.dtype).Add("shape", std::vector<int64_t>(&shape[0], &shape[0] + rank));
    };
    return answer.Add("key", node.tilingKey)
        .Add("blocks", node.blocks)
        .Add("schedule_mode", node.scheduleMode)
        .Add("workspace_bytes", node.workspaceCount == 0 ? 0 : node.workspaceSizes[0])
        .Add("tiling_bytes", node.tilingData.GetDataSize())
        .Add("words", std::vector<uint32_t>(words, words + shown / sizeof(uint32_t)))
        .Add("read_past_rank", dslc_sim::g_readPastRank)
        .Add("outputs", Each(outputs, described));
}

}  // namespace

// The arguments: the library of the folder's host code, two descriptors, and the seconds that a host function may take.
int main(int, char** arguments)
{
    g_requests.open(std::string("/dev/fd/") + arguments[2], std::ios::binary);
    g_answers = std::atoi(arguments[3]);
    g_hostSeconds = std::atol(arguments[4]);
    WatchSignals();
    g_hostBase = reinterpret_cast<char*>(static_cast<link_map*>(Open(arguments[1]))->l_addr);
    aclrtSetDevice(0);
    for (std::string request; g_requests >> request;) {
        const Json answer = request == "describe" ? Description() : Run();
        g_step = "";
        std::fflush(nullptr);
        dprintf(g_answers, "%s\n", Text(answer).c_str());
    }
    _exit(0);
}
