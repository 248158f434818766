import shlex

import pytest

import qlearn


@pytest.fixture(autouse=True)
def disable_color(monkeypatch):
    """argparse colours its output. PYTHON_COLORS takes precedence over FORCE_COLOR."""
    monkeypatch.setenv("PYTHON_COLORS", "0")


@pytest.fixture
def run_cli(monkeypatch, capsys):
    """Run the command line in this process and return its standard output."""

    def run_main(flags="", main=qlearn.main):
        monkeypatch.setattr("sys.argv", ["qlearn.py", *shlex.split(flags)])
        main()
        output, errors = capsys.readouterr()
        assert errors == ""
        return output

    return run_main


@pytest.fixture
def get_error(run_cli, capsys):
    """Return the error message. It must be one line, with exit code 2 and no output."""

    def run_main(flags="", main=qlearn.main):
        with pytest.raises(SystemExit) as exit_info:
            run_cli(flags, main)
        output, errors = capsys.readouterr()
        assert (exit_info.value.code, output, errors.count("\n")) == (2, "", 1)
        return errors

    return run_main


@pytest.fixture
def get_help(run_cli, capsys):
    """Return the output of --help, on one line."""

    def run_main(main=qlearn.main):
        with pytest.raises(SystemExit, match="0"):
            run_cli("--help", main)
        return " ".join(capsys.readouterr().out.split())

    return run_main
