"""The simulator's ACL library, seen from C++ programs that never call aclInit."""

import pytest
from sim_harness import HERE

from support import A2
from support.programs import run_cpp


def run(case, **env):
    return run_cpp(HERE / "host.asc", A2, case, env=env, flags=("-O0",))


@pytest.mark.parametrize(
    "case",
    [
        "deferred",
        "async_copies",
        "events",
        "graphs",
        "errors",
        "recovery",
        "threads",
        "huge_allocation",
        "recycled_memory",
        "borrowed_memory",
        "limits",
    ],
)
def test_rules_hold(case):
    done = run(case)
    assert (done.returncode, done.stdout) == (0, "ran to the end\n"), done.stderr
    assert (
        "fault:" not in done.stderr
    ), "a program that takes its faults is not told too"


def test_a_stream_belongs_to_one_context_of_one_device():
    done = run("contexts", DSLC_SIM_DEVICES="2")
    assert (done.returncode, done.stdout) == (0, "ran to the end\n"), done.stderr
    assert "belongs to a context on device 0" in done.stderr


def test_program_that_ignores_a_fault_runs_on_and_then_fails():
    done = run("ignored_fault")
    assert (done.returncode, done.stdout) == (1, "ran to the end\n")
    assert done.stderr.count("fault: out-of-bounds in kernel poke") == 1


def test_launch_that_never_ran_is_pointed_out():
    assert "take_ub never ran" in run("never_synchronised").stderr


def test_warn_mode_leaves_the_exit_status_alone():
    done = run("ignored_fault", DSLC_SIM_CHECKS="warn")
    assert done.returncode == 0
    assert "warning: out-of-bounds in kernel poke" in done.stderr


def test_misspelt_mode_is_pointed_out_and_checks_stay_on():
    done = run("ignored_fault", DSLC_SIM_CHECKS="off")
    assert done.returncode == 1
    assert "neither warn nor error" in done.stderr


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("host_dereference", "host code dereferenced a device pointer"),
        ("kernel_called_directly", "called from host code"),
    ],
)
def test_misuse_by_the_host_ends_the_program(case, cause):
    done = run(case)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_operator_log_prints_errors_only_and_a_failed_check_leaves():
    assert run("operator_log").stderr == "Copy: n is 2\n"
