"""Copies, queues and cross-core calls do what the vendor's pages say they do."""

import functools

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sim_harness import GUARD, run_kernel

from support import A2, A950

run = functools.partial(run_kernel, "rules.asc")
BYTES = np.random.default_rng(0).integers(0, 256, 4096, dtype=np.uint8)
FLOATS = np.arange(1024, dtype=np.float32)
ZEROS = np.zeros(4096, np.uint8)
CANVAS = 0xAA


def blocks(size):
    return -(-size // 32) * 32


def scattered(background, count, size, source_pitch, pitch, offset=0):
    """4 KiB of `background` with `count` runs of BYTES laid over it."""
    result = np.full(4096, background, np.uint8)
    for i in range(count):
        start = offset + i * pitch
        result[start : start + size] = BYTES[i * source_pitch :][:size]
    return result


@pytest.mark.parametrize("kernel", ["load_blocks", "store_blocks", "move_blocks"])
@pytest.mark.parametrize(
    "params", [(1, 128, 0, 0), (5, 2, 3, 1), (7, 1, 0, 4), (0, 1, 0, 0), (3, 0, 1, 1)]
)
def test_data_copy_counts_lengths_and_gaps_in_blocks(kernel, params, soc):
    count, length, source_gap, gap = params
    expected = scattered(
        GUARD if kernel == "store_blocks" else CANVAS,
        count,
        32 * length,
        32 * (length + source_gap),
        32 * (length + gap),
    )
    assert np.array_equal(run(kernel, soc, *params, x=BYTES).result(), expected)


def test_unaligned_count_is_rounded_down(soc):
    outcome = run("load_count", soc, 15, x=BYTES, env={"DSLC_SIM_CHECKS": "warn"})
    assert np.array_equal(outcome.y, scattered(CANVAS, 1, 32, 0, 0))


@settings(max_examples=60)
@given(
    data=st.data(),
    width=st.sampled_from([1, 2, 4, 8]),
    count=st.integers(0, 6),
    elements=st.integers(1, 12),
    gaps=st.tuples(st.integers(0, 50), st.integers(0, 3)),
    offset=st.integers(0, 9),
)
def test_padded_load(soc, data, width, count, elements, gaps, offset):
    pads = st.integers(0, 32 // width)
    left, right = data.draw(st.just((0, 0)) | st.tuples(pads, pads))
    is_pad = left + right > 0 or data.draw(st.booleans())
    value = 0 if width == 8 else 0x5B
    size = elements * width
    slot = blocks(size + (left + right) * width)
    repeats_first = left + right == 0 and (soc == A2 or not is_pad)

    expected = np.full(4096, CANVAS, np.uint8)
    for i in range(count):
        burst = BYTES[offset + i * (size + gaps[0]) :][:size].view(f"u{width}")
        row = expected[i * (slot + 32 * gaps[1]) :][:slot].view(f"u{width}")
        row[:] = burst[0] if repeats_first else value
        row[left : left + elements] = burst
    numbers = (count, size, *gaps, width, is_pad, left, right, value, offset)
    outcome = run("load_padded", soc, *numbers, x=BYTES)
    assert outcome.fault is None
    assert np.array_equal(outcome.y, expected)
    unasked = repeats_first and count > 0 and size < slot
    assert (
        ("warning: uninitialised" in outcome.stderr) if unasked else not outcome.stderr
    )


def test_pad_register_serves_a_load_that_gives_no_value(soc):
    y = run("load_with_pad_register", soc, x=BYTES).result(np.uint16)
    assert list(y[:17]) == [0x1234, *BYTES[:6].view(np.uint16), *[0x1234] * 12, 0xAAAA]


@pytest.mark.parametrize(
    "params", [(1, 1, 0, 0, 4095), (6, 33, 2, 5, 3), (9, 8, 0, 0, 0)]
)
def test_padded_store_writes_exactly_its_bytes(params, soc):
    count, size, source_gap, gap, offset = params
    source_pitch = blocks(size) + 32 * source_gap
    expected = scattered(GUARD, count, size, source_pitch, size + gap, offset)
    assert np.array_equal(run("store_padded", soc, *params, x=BYTES).result(), expected)


@pytest.mark.parametrize("gap", [10, 0, -6])
def test_compact_load_packs_bursts_and_pads_once(gap):
    expected = scattered(CANVAS, 7, 6, 6 + gap, 6)
    expected[42:64].view(np.uint16)[:] = 0x5B
    outcome = run("load_compact", A950, 7, 6, gap, 3, 2, True, 4, 5, 0x5B, x=BYTES)
    assert np.array_equal(outcome.result(), expected)


def test_compact_store_reads_packed_bursts():
    y = run("store_compact", A950, 7, 6, 3, 11, x=BYTES).result()
    assert np.array_equal(y, scattered(GUARD, 7, 6, 6, 17))


def test_loop_mode():
    starts = [500 * outer + 40 * inner for outer in range(2) for inner in range(3)]
    y = run("loop_mode", A950, x=BYTES).result()
    assert np.array_equal(y[:192], np.concatenate([BYTES[s : s + 32] for s in starts]))
    assert (y[192:] == GUARD).all()


@pytest.mark.parametrize(
    ("nearest", "how"), [(False, {"constant_values": -1}), (True, {"mode": "edge"})]
)
def test_nddma(nearest, how):
    expected = np.pad(FLOATS[:15].reshape(5, 3).T, [(2, 1), (1, 2)], **how)
    y = run("nddma", A950, nearest).result(np.float32)
    assert np.array_equal(y[:48].reshape(6, 8), expected)


def test_slices(soc):
    expected = np.full(4096, GUARD, np.uint8).view(np.float32)
    chosen = np.ix_([1, 3], np.r_[3:11, 16:24])
    expected[:200].reshape(4, 50)[chosen] = FLOATS[:200].reshape(4, 50)[chosen]
    assert np.array_equal(run("slices", soc).result(np.float32), expected)


ATOMIC_TYPES = [np.int8, np.int16, np.int32, np.float16, ml_dtypes.bfloat16, np.float32]


@pytest.mark.parametrize("dtype", ATOMIC_TYPES)
def test_atomic_stores_accumulate_onto_gm(dtype, soc):
    size = 4096 // np.dtype(dtype).itemsize
    x = np.random.default_rng(1).integers(-30, 30, size).astype(dtype)
    for index, combine in enumerate([np.add, np.maximum, np.minimum]):
        outcome = run(
            "atomic_stores", soc, ATOMIC_TYPES.index(dtype), index, x=x, blocks=3
        )
        expected = functools.reduce(combine, x[:256].reshape(4, 64))
        assert np.array_equal(outcome.result(dtype)[:64], expected)


def test_init_global_memory(soc):
    expected = np.full(4096, GUARD, np.uint8).view(np.int16)
    expected[3:24] = -2
    assert np.array_equal(run("fill", soc).result(np.int16), expected)


def answers(kernel, soc, count, **options):
    return list(run(kernel, soc, **options).result(np.int64)[:count])


def test_buffers_are_whole_blocks_handed_out_in_turn_with_stale_contents(soc):
    assert answers("queue_layout", soc, 7) == [64, 160, 256, 64, 10, 32, 32]


def test_queue_is_first_in_first_out_and_holds_event_ids_only_on_a2(soc):
    next_event = 2 if soc == A2 else 0
    assert answers("queue_counts", soc, 6) == [False, True, 2, 32, False, next_event]


@pytest.mark.parametrize(
    "kernel",
    [
        "in_place_queues",
        "named_positions",
        "shared_pools",
        "raw_pointers",
        "scalar_loop",
    ],
)
def test_other_ways_to_double_a_vector(kernel, soc):
    assert np.array_equal(run(kernel, soc).result(np.float32), 2 * FLOATS)


@pytest.mark.parametrize("barrier", range(3), ids=["hardware", "software", "flags"])
def test_barriers_order_cores_round_after_round(barrier, soc):
    x = np.where(FLOATS < 512, FLOATS, 0)
    y = run("rotate", soc, barrier, x=x, blocks=5).result(np.float32)
    assert np.array_equal(y[:40], np.roll(x[:40], -24))


@pytest.mark.parametrize(
    ("kernel", "chip", "order"),
    [
        ("handshakes", A2, [3, 2, 1, 0]),
        ("turns", A2, [0, 1, 2, 3, 0, 1, 2, 3]),
        ("spin_lock", A950, [3, 2, 1, 0]),
    ],
)
def test_cores_take_turns(kernel, chip, order):
    y = run(kernel, chip, x=ZEROS, blocks=4).result(np.int32)
    assert list(y[: len(order) + 1]) == [len(order), *order]


def test_scalar_atomics_that_change_nothing_are_no_deadlock():
    assert run("running_maximum", A950, blocks=3).result(np.int32)[0] == 200


def test_more_blocks_than_cores_run_in_waves():
    y = run("number_blocks", A2, blocks=300, out=300 * 64).result(np.int64)
    assert np.array_equal(y[::8], 300_000 + np.arange(300))


def test_tiling_data_and_workspace(soc):
    x = np.array([77, 5], np.uint32)
    assert answers("tiling_data", soc, 3, x=x) == [77, 5, 16 << 20]
    assert "warning: out-of-bounds" in run("tiling_data", soc, x=x[:1]).stderr


def test_tensor_list(soc):
    x = np.array([56, 2 << 32 | 2, 3, 4, 1 << 32 | 2, 5, 6, 1000, 2000], np.uint64)
    assert answers("tensor_list", soc, 5, x=x) == [2, 2, 5, 6, 2000]


def test_printf_and_dump(soc):
    lines = run("print", soc).stdout.splitlines()
    assert lines[0] == "-5000000000 7 ff| 1.50 -2.000000|text c 100%"
    assert "desc=9" in lines[1]
    assert lines[2] == "[0.000000, 1.000000, 2.000000]"
