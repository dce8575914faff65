"""Each kind of fault is reported, and the mended twin of its kernel is silent."""

import functools

import numpy as np
import pytest
from sim_harness import GUARD, line_of, run_kernel

from support import A2, A950, SOCS

run = functools.partial(run_kernel, "faults.asc")
X = np.arange(1024, dtype=np.float32)
WARN = {"DSLC_SIM_CHECKS": "warn"}

ONE_CORE = {
    "race": """compute_before_load flag_set_too_early barrier_for_a_flag
        store_from_vecin compute_in_bound_queue overlapping_loads overlapping_stores
        load_of_own_store interleaved_blocks unflushed_scalar_store stale_scalar_load
        refilled_during_copy_out scratch_reused_across_rows""",
    "out-of-bounds": """past_padding_of_gm before_gm into_another_allocation wild_gm
        null_gm host_pointer wild_raw_pointer stack_overflow into_second_buffer wild_ub
        padding_past_buffer oversized_get unsigned_gap_wraps rounded_up_cast
        compare_past_operand""",
    "misaligned": """misaligned_vector_operand misaligned_gm_element
        misaligned_after_odd_allocation misaligned_copy_address""",
    "uninitialised": """unwritten_block_stored computed_from_unwritten
        unwritten_through_ub_copy branch_on_unwritten garbage_padding_stored
        repeat_count_wraps""",
    "ub-overflow": """queue_past_ub allocator_past_ub fixed_tensor_past_ub
        buffer_past_pool budget_omits_temporaries""",
    "range": """truncated_count too_many_bursts part_of_an_element padding_over_a_block
        wide_padding_value event_id_too_large empty_output_divides_by_zero""",
    "queue": """deque_of_nothing past_queue_depth never_freed never_dequeued freed_twice
        freed_to_another_queue used_after_free no_init_buffer unset_tensor two_pipes
        queue_after_reset""",
    "flag": "flag_set_twice last_flag_never_awaited",
    "deadlock": "wait_without_set no_free_buffer",
    "state": "atomic_mode_left_on counter_mask_left_on failed_assertion",
}
TWO_CORES = {
    "core-overlap": """rounded_up_share interleaved_shares read_from_earlier_core
        read_from_later_core shared_cache_line scalar_store_beside_a_copy
        unflushed_across_barrier plain_store_among_atomics flag_before_its_data""",
    "out-of-bounds": "last_tile_reads_past_input",
    "uninitialised": "unzeroed_barrier_counters",
    "deadlock": "core_skips_barrier handshake_never_set poll_never_answered",
}
ONLY_A2 = {"flag": "too_many_buffers flag_shared_with_queue"}
ONLY_950 = {
    "race": "wrong_mutex load_after_scalar_atomic",
    "range": "backward_gap",
    "queue": "too_many_buffers",
    "flag": "mutex_left_locked",
    "deadlock": "mutex_locked_twice",
    "state": "loop_mode_left_on",
}
CASES = [
    (kernel, soc, kind, blocks)
    for table, socs, blocks in [
        (ONE_CORE, SOCS, 1),
        (TWO_CORES, SOCS, 2),
        (ONLY_A2, [A2], 1),
        (ONLY_950, [A950], 1),
    ]
    for kind, kernels in table.items()
    for kernel in kernels.split()
    for soc in socs
]


@pytest.mark.parametrize(("kernel", "soc", "kind", "blocks"), CASES)
def test_fault_is_reported_and_its_twin_is_silent(kernel, soc, kind, blocks):
    faulty = run(kernel, soc, 0, blocks=blocks)
    assert faulty.kind == kind, faulty.fault
    run(kernel, soc, 1, blocks=blocks).result()

    # In warn mode it is said too, and only a kernel that cannot go on is stopped.
    warned = run(kernel, soc, 0, blocks=blocks, env=WARN)
    assert f"warning: {kind} in kernel" in warned.stderr or warned.kind == kind


@pytest.mark.parametrize(
    "kernel", ["scalar_after_load", "store_after_scalar", "scalar_over_vector_source"]
)
def test_scalar_accesses_are_ordered_by_auto_sync_or_flags(kernel, soc):
    run(kernel, soc, 0).result()
    assert run(kernel, soc, 0, auto_sync=False).kind == "race"
    run(kernel, soc, 1, auto_sync=False).result()


def test_only_a2_needs_a_barrier_between_vector_instructions():
    run("vector_after_vector", A2, 0).result()
    assert run("vector_after_vector", A2, 0, auto_sync=False).kind == "race"
    run("vector_after_vector", A2, 1, auto_sync=False).result()
    run("vector_after_vector", A950, 0, auto_sync=False).result()


def test_unwritten_rest_of_a_block_is_a_warning_only_with_auto_sync(soc):
    lenient = run("unwritten_rest_of_block", soc, 0)
    assert lenient.fault is None
    assert "warning: uninitialised" in lenient.stderr
    assert np.isnan(lenient.y.view(np.float32)[5:8]).all(), "unwritten UB is poisoned"
    strict = run("unwritten_rest_of_block", soc, 0, auto_sync=False)
    assert strict.kind == "uninitialised"
    details = strict.fault["details"]
    assert (details["begin"], details["end"]) == (20, 32)
    run("unwritten_rest_of_block", soc, 1, auto_sync=False).result()


def test_the_950s_reserved_ub_is_a_warning_only_with_auto_sync():
    kernel = "fixed_tensor_in_reserved_ub"
    lenient = run(kernel, A950)
    assert lenient.fault is None
    assert "warning: ub-overflow" in lenient.stderr
    assert np.array_equal(lenient.y.view(np.float32)[:64], 2 * X[:64])
    assert run(kernel, A950, auto_sync=False).kind == "ub-overflow"
    assert run(kernel, A2).kind == "ub-overflow"


def test_barrier_with_more_blocks_than_cores_is_a_deadlock():
    run("barrier", A2, blocks=40).result()
    fault = run("barrier", A2, blocks=41).fault
    assert fault["kind"] == "deadlock"
    assert "40 cores" in fault["message"]


@pytest.mark.parametrize("kernel", ["endless_scalar_loop", "endless_vector_loop"])
def test_endless_loop_is_stopped(kernel):
    assert run(kernel, A2, 0, env={"DSLC_SIM_TIMEOUT": "0.2"}).kind == "deadlock"
    run(kernel, A2, 1).result()


@pytest.mark.parametrize(
    ("kernel", "blocks", "expected"),
    [
        ("element_offset_as_bytes", 2, X[:128]),
        ("select_reuses_first_mask", 1, np.where(X < 96, X, 0)[:128]),
    ],
)
def test_fault_that_breaks_no_rule_shows_in_the_values(kernel, blocks, expected, soc):
    for mended in (False, True):
        y = run(kernel, soc, mended, blocks=blocks).result(np.float32)
        assert (y[: len(expected)].tobytes() == expected.tobytes()) == mended


def test_rows_assumed_packed_store_filler(soc):
    assert "warning: uninitialised" in run("rows_assumed_packed", soc, 0).stderr
    assert run("rows_assumed_packed", soc, 0, auto_sync=False).kind == "uninitialised"
    assert np.array_equal(run("rows_assumed_packed", soc, 1).result("f4")[:9], X[:9])


def test_report_names_the_bytes_and_both_instructions(soc):
    fault = run("store_from_vecin", soc, 0).fault
    load = line_of("faults.asc", "// the queued load")
    store = line_of("faults.asc", "// the unordered store")
    queue = line_of("faults.asc", "// the VECIN queue")
    details = fault["details"]
    assert (fault["kernel"], fault["core"]) == ("entry", 0)
    assert (details["begin"], details["end"]) == (32, 96)
    assert details["buffer"].startswith("buffer 1 of 2 of the VECIN queue")
    assert f"faults.asc:{queue}" in details["buffer"]
    assert [(i["name"], i["pipe"], i["line"]) for i in details["instructions"]] == [
        ("DataCopy", "MTE2", load),
        ("DataCopy", "MTE3", store),
    ]
    for part in ("race", "core 0", "[32, 96)", "MTE2_MTE3", f"faults.asc:{store}"):
        assert part in fault["message"]


def test_report_of_strided_overlap_gives_the_first_shared_bytes_and_both_cores():
    # Runs of 4 bytes at 0, 24, 48... and at 4, 24, 44...
    details = run("interleaved_shares", A2, 0, blocks=2).fault["details"]
    assert (details["begin"], details["end"]) == (24, 28)
    assert [i["core"] for i in details["instructions"]] == [0, 1]


def test_report_gives_the_lines_of_python():
    fault = run("generated", A2).fault
    sources = [
        (i["source_file"], i["source_line"]) for i in fault["details"]["instructions"]
    ]
    assert sources == [("mine.py", 7), ("mine.py", 9)]
    assert "mine.py:9" in fault["message"]


def test_overflow_report_gives_each_share():
    assert "2 x 49152 bytes" in run("queue_past_ub", A2, 0).fault["message"]


def test_faulty_instruction_is_not_carried_out():
    assert (run("past_padding_of_gm", A2, 0).y == GUARD).all()


def test_warn_mode_reports_each_place_once_and_carries_on():
    outcome = run("generated", A2, env=WARN)
    assert outcome.fault is None
    assert outcome.stderr.count("warning: race") == 1
    assert np.array_equal(outcome.y.view(np.float32)[:256], X[:256])
