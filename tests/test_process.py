"""The script as a process: launchers, pipes and signals."""

import errno
import os
import signal
import subprocess
import sys
from unittest.mock import Mock

import pytest
from edits import SOURCE

import qlearn

requires_posix = pytest.mark.skipif(os.name != "posix", reason="uses pipes and signals")


def start_process(*flags):
    command = [sys.executable, qlearn.__file__, "--seed", "0", *flags]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True)


def test_import_prints_nothing():
    command = [sys.executable, "-c", "import qlearn"]
    assert subprocess.check_output(command, cwd=os.path.dirname(qlearn.__file__)) == b""


@pytest.mark.parametrize("launcher", [["-m", "cProfile", qlearn.__file__], ["-"]])
def test_profiler_and_stdin_give_same_run(run_cli, launcher):
    flags = "--seed 0 --total-episodes 20"
    command = [sys.executable, *launcher, *flags.split()]
    output = subprocess.check_output(command, input=SOURCE, text=True)
    assert output.startswith(run_cli(flags))  # the profiler appends its report


@requires_posix
def test_sigint_stops_training_and_plays_episodes(request):
    # A shell's background job ignores SIGINT, and the child process would inherit that.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    with start_process("--total-episodes", "100000") as process:
        next(line for line in process.stdout if "#" in line)  # the first progress row
        process.send_signal(signal.SIGINT)
        output, errors = process.stdout.read(), process.stderr.read()
    assert (process.returncode, errors) == (0, "")
    assert "Stopped early" in output and "100,000" not in output
    assert output.count("\nEpisode ") == 5


@requires_posix
def test_closed_pipe_exits_silently():
    with start_process() as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""


@pytest.mark.parametrize(
    "code, expected", [(errno.EINVAL, SystemExit), (errno.ENOSPC, OSError)]
)
def test_main_handles_only_closed_pipe_errors(run_cli, monkeypatch, code, expected):
    """Windows reports a closed pipe as EINVAL."""
    monkeypatch.setattr(qlearn, "run", Mock(side_effect=OSError(code, "")))
    monkeypatch.setattr(os, "_exit", sys.exit)
    with pytest.raises(expected):
        run_cli()
