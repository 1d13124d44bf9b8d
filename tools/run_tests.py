#!/usr/bin/env python3
"""Runs the tests that make lists, in parallel, and ends with `N passed, N failed`.

The list has one test a line, in tab-separated fields: name, timeout in seconds, exit status, a
pattern that the output must match, and a shell command. The middle three may be empty.
"""
import argparse
import contextlib
import os
import re
import select
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

DEFAULT_TIMEOUT_SECONDS = 120
TICK_SECONDS = 0.25
OUTPUT_BYTES_READ = 1 << 20
OUTPUT_LINES_SHOWN = 60

running: set[int] = set()


@dataclass(frozen=True)
class Test:
    name: str
    timeout_seconds: float
    status: int
    expect: str
    command: str

    @classmethod
    def parse(cls, line: str) -> "Test":
        name, timeout, status, expect, command = (f.strip() for f in line.split("\t", 4))
        return cls(name, float(timeout or DEFAULT_TIMEOUT_SECONDS), int(status or 0), expect,
                   command)


@dataclass(frozen=True)
class Result:
    test: Test
    passed: int
    failed: int
    problem: str
    output: str
    seconds: float  # of processor time


def kill_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def share_of_a_core() -> float:
    return min(1.0, len(os.sched_getaffinity(0)) / max(os.getloadavg()[0], 1.0))


def wait(process: int, timeout_seconds: float) -> tuple[int | None, float]:
    """The exit status, or None after the timeout, and the processor time that was used.

    The timeout's clock runs slow on a busy machine, just as the test does.
    """
    ending = os.pidfd_open(process)
    while timeout_seconds > 0 and not select.select([ending], [], [], TICK_SECONDS)[0]:
        timeout_seconds -= TICK_SECONDS * share_of_a_core()
    os.close(ending)
    kill_group(process)
    _, status, usage = os.wait4(process, 0)
    return (os.waitstatus_to_exitcode(status) if timeout_seconds > 0 else None,
            usage.ru_utime + usage.ru_stime)


def execute(test: Test) -> tuple[int | None, float, str]:
    """What `wait` returns, and the end of the output. Leaves no process."""
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(test.command, shell=True, stdin=subprocess.DEVNULL, stdout=log,
                              stderr=log, start_new_session=True) as process:
            running.add(process.pid)
            status, seconds = wait(process.pid, test.timeout_seconds)
            running.discard(process.pid)
        log.seek(max(0, log.seek(0, os.SEEK_END) - OUTPUT_BYTES_READ))
        return status, seconds, log.read().decode(errors="replace").replace("\r\n", "\n")


def count_cases(output: str) -> tuple[int, int] | None:
    """The passes and failures in the last summary, be it ours or that of Python's unittest."""
    if summaries := re.findall(r"^(\d+) passed, (\d+) failed$", output, re.MULTILINE):
        return int(summaries[-1][0]), int(summaries[-1][1])
    if ran := re.search(r"^Ran (\d+) tests? in .*\n\n(?:OK|FAILED)(.*)", output, re.MULTILINE):
        tally = {kind: int(count) for kind, count in re.findall(r"(\w+)=(\d+)", ran[2])}
        failed = tally.get("failures", 0) + tally.get("errors", 0)
        return max(0, int(ran[1]) - failed - tally.get("skipped", 0)), failed
    return None


def find_problem(test: Test, status: int | None, output: str) -> str:
    cases = count_cases(output)
    if status is None:
        return f"still running after {test.timeout_seconds:g} s"
    if status != test.status:
        return f"exit status {status}, not {test.status}"
    if not output.strip():
        return "no output"
    if test.expect and not re.search(test.expect, output, re.MULTILINE):
        return f"the output does not match {test.expect}"
    if cases and (cases[1] or not cases[0]):
        return "a case failed" if cases[1] else "no case ran"
    if not cases and not test.expect and re.search(r"^ok ", output, re.MULTILINE):
        return "it stopped before its summary"
    return ""


def run(test: Test) -> Result:
    status, seconds, output = execute(test)
    problem = find_problem(test, status, output)
    passed, failed = count_cases(output) or (0 if problem else 1, 0)
    return Result(test, passed, max(failed, bool(problem)), problem, output, seconds)


def report(result: Result, verbose: bool) -> None:
    verdict = "FAIL" if result.failed else "pass"
    detail = result.problem or f"{result.passed} case{'s' * (result.passed != 1)}"
    print(f"{verdict}  {result.test.name}: {detail} ({result.seconds:.1f} s)")
    if result.failed or verbose:
        lines = result.output.splitlines()
        for line in [f"$ {result.test.command}", *lines[0 if verbose else -OUTPUT_LINES_SHOWN:]]:
            print(f"      {line}")
    sys.stdout.flush()


def run_all(tests: list[Test], jobs: int, verbose: bool) -> list[Result]:
    """A long timeout marks a long test. Those start first, so that none runs alone at the end."""
    results = []
    with ThreadPoolExecutor(jobs) as pool:
        ordered = sorted(tests, key=lambda test: -test.timeout_seconds)
        try:
            for future in as_completed([pool.submit(run, test) for test in ordered]):
                results.append(future.result())
                report(results[-1], verbose)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for leader in running.copy():
                kill_group(leader)
    return results


def count_distinct(results: list[Result]) -> int:
    """A program's cases count once, however many boards and configurations run it."""
    most: dict[str, int] = {}
    for result in results:
        program = result.test.name.partition("@")[0]
        most[program] = max(most.get(program, 0), result.passed + result.failed)
    return sum(most.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--verbose", action="store_true", help="show the output of every test")
    parser.add_argument("list", type=Path)
    args = parser.parse_args()

    tests = [Test.parse(line) for line in args.list.read_text().splitlines() if line.strip()]
    if not tests:
        sys.exit("No test was chosen. `make list` shows them all.")
    os.environ.pop("MAKEFLAGS", None)  # a test that calls make does not share this one's jobs
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    results = run_all(tests, args.jobs, args.verbose)
    if failures := sorted(result.test.name for result in results if result.failed):
        print("Failed:", *failures)
    passed, failed = sum(r.passed for r in results), sum(r.failed for r in results)
    print(f"{count_distinct(results)} distinct cases, in {passed + failed} executions")
    print(f"{passed} passed, {failed} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
