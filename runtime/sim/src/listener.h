// What a listener, such as the race checker or a timing model, is told about a launch.
#pragma once

#include "dslc_sim/instruction.h"

namespace dslc_sim {

// Every flag, barrier, mutex, queue call and cross-core wait comes down to signals and awaits on channels.
// A signal leaves in a channel all that its pipe was given so far. An await holds its pipe until that is finished.
// What the scalar pipe awaits holds the other pipes too, because it issues their instructions.
struct SyncEvent {
    enum class Op : uint8_t {
        SIGNAL,       // Replaces what the channel held.
        SIGNAL_ALSO,  // Adds to it.
        AWAIT,
    };
    // The first three belong to one core, the rest to the launch.
    enum class Family : uint8_t { FENCE, FLAG, MUTEX, BARRIER, CROSS_CORE_FLAG, MEMORY };

    Op op;
    Pipe pipe;
    Family family;
    uint64_t channel;  // Within the family. Below kCoreChannels in those of one core.
    Site site;

    static constexpr uint64_t kCoreChannels = 128;
    bool CrossesCores() const { return family >= Family::BARRIER; }
};

// A listener lives for one launch. Cores take turns, so the events of each core come in program order, and a signal
// comes before any await that depends on it.
class Listener {
public:
    virtual ~Listener() = default;

    virtual void OnCoreBegin(uint32_t core) = 0;
    virtual void OnInstruction(uint32_t core, const Instruction& instruction) = 0;
    virtual void OnSync(uint32_t core, const SyncEvent& event) = 0;
    virtual void OnCoreEnd(uint32_t core) = 0;
    // Not called if a fault ended the launch.
    virtual void OnLaunchEnd() {}
};

// It comes first among a launch's listeners, so that the others see the fences of auto-sync before the instruction.
Listener* NewRaceChecker();

}  // namespace dslc_sim
