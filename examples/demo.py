"""Real and ccopy on the spectrum of a chord, beside NumPy, on both architectures."""

from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table

import dslc

OPS = Path(__file__).parents[1] / "ops"
RATE = 48_000


def chord_spectrum():
    """The spectrum of two seconds of a decaying A major chord, as complex64."""
    time = np.arange(2 * RATE) / RATE
    tones = (np.cos(2 * np.pi * pitch * time) for pitch in (440.0, 554.37, 659.25))
    return np.fft.fft(sum(tones) * np.exp(-2 * time)).astype(np.complex64)


def experiments(soc, spectrum):
    """Each gives its operator, title and launch, dslc's result, and NumPy's."""
    real = dslc.load(OPS / "real.py", soc=soc)
    ccopy = dslc.load(OPS / "ccopy.py", soc=soc)
    yield real, "real(x)", real.plan(spectrum), real(spectrum), spectrum.real

    for incx, incy in [(1, 1), (2, -3)]:
        n = spectrum.size // incx
        ours = np.zeros(1 + (n - 1) * abs(incy), np.complex64)
        theirs = ours.copy()
        theirs[::incy] = spectrum[::incx]
        arguments = (n, spectrum, incx, ours, incy)
        ccopy(*arguments)
        yield ccopy, f"ccopy({incx}, {incy})", ccopy.plan(*arguments), ours, theirs


def main():
    console = Console(highlight=False)
    spectrum = chord_spectrum()
    console.print(f"x is the spectrum of a chord: {spectrum.size:,} complex64 values.")
    console.print("The first run builds the simulator, which takes up to a minute.")
    all_equal = True
    for soc in ("Ascend910B", "Ascend950PR"):
        table = Table("call", "cores", "tile", "peak: dslc", "peak: NumPy", "all bits")
        for operator, title, (launch,), ours, theirs in experiments(soc, spectrum):
            peak = np.abs(theirs).argmax()
            equal = ours.tobytes() == theirs.tobytes()
            all_equal &= equal
            where = "simulated" if operator.backend == "sim" else "on the NPU"
            table.title = f"{operator.soc}, {where}"
            table.add_row(
                title,
                str(launch.cores),
                str(launch.tile),
                f"{ours[peak]:.2f}",
                f"{theirs[peak]:.2f}",
                "[green]equal" if equal else "[red]DIFFER",
            )
        console.print()
        console.print(table)
    console.print("\nTo see the generated Ascend C: dslc compile ops/real.py")
    return 0 if all_equal else 1


if __name__ == "__main__":
    raise SystemExit(main())
