// The timing model's constants. docs/timing-model.md gives each one's source, or the rows that it was fitted on;
// benchmarks/fit_timing.py repeats the fit.
#pragma once

namespace dslc_sim::timing {

// Each row has the name, then the values for A2 and for the 950. Rates are in bytes a nanosecond, which is GB/s.
#define DSLC_SIM_TIMING_CONSTANTS(ROW) \
    ROW(launchNs, 1090, 1170)          \
    ROW(launchBlockNs, 30.2, 15)       \
    ROW(launchCrowdingNs, 1.7, 0)      \
    ROW(hbmRate, 1520, 1615)           \
    ROW(l2Rate, 6000, 5400)            \
    ROW(portBytesPerCycle, 67.6, 50.9) \
    ROW(hbmLatencyNs, 228, 273)        \
    ROW(l2LatencyNs, 94, 94)           \
    ROW(loadedLatencyNs, 510, 803)     \
    ROW(copyCallNs, 11.1, 23.6)        \
    ROW(burstNs, 4.61, 5.27)           \
    ROW(lineBytes, 512, 128)           \
    ROW(straddlingFactor, 1.36, 1.01)  \
    ROW(bypassedPartFactor, 1.62, 1)   \
    ROW(sameLineFactor, 1.66, 1)       \
    ROW(issueCycles, 2, 2)             \
    ROW(scalarAccessCycles, 11.3, 10)  \
    ROW(vectorCallCycles, 22, 29)      \
    ROW(repeatCycles, 1, 2.1)          \
    ROW(transcendentalCycles, 2, 4)    \
    ROW(gatherMaskCycles, 2, 2)        \
    ROW(gatherCycles, 12.8, 4)         \
    ROW(reductionCycles, 7, 7)         \
    ROW(libraryCycles, 32, 32)

struct Constants {
#define DSLC_SIM_FIELD(name, a2, a950) double name;
    DSLC_SIM_TIMING_CONSTANTS(DSLC_SIM_FIELD)
#undef DSLC_SIM_FIELD
};

constexpr Constants ConstantsOf(int arch)
{
#define DSLC_SIM_VALUE(name, a2, a950) arch == 3510 ? double{a950} : double{a2},
    return {DSLC_SIM_TIMING_CONSTANTS(DSLC_SIM_VALUE)};
#undef DSLC_SIM_VALUE
}

// The unit in which L2 holds data and HBM moves it.
constexpr unsigned kSectorBytes = 128;

// The best rate of reads and writes together that was measured. It sets the roofline, and no modelled time.
constexpr double BestMeasuredRate(int arch) { return arch == 3510 ? 2210 : 2150; }

}  // namespace dslc_sim::timing
