"""The script in a notebook, pasted or imported, where sys.argv is the kernel's."""

import pytest
from edits import apply_edits, edit_setting

SHORT_SOURCE = apply_edits(edit_setting("total_episodes", 100))
SHORT_RUN = "--total-episodes 100"


@pytest.fixture
def run_cell(monkeypatch, capsys):
    """Run source as a notebook's next cell, and return its output."""
    monkeypatch.setattr("secrets.randbelow", lambda limit: 0)  # the default seed
    namespace = {"__name__": "__main__"}

    def run_source(source, launcher="site-packages/ipykernel_launcher.py"):
        monkeypatch.setattr("sys.argv", [launcher, "-f", "kernel.json"])
        exec(source, namespace)
        return capsys.readouterr().out

    return run_source


def test_pasted_copy_runs_again_with_flags_or_edits(run_cell, run_cli):
    output = run_cell(SHORT_SOURCE, launcher="ipykernel/__main__.py")
    assert output == run_cell("main()") == run_cli(SHORT_RUN)
    expected = run_cli(f"{SHORT_RUN} --gamma 0.5")
    assert run_cell('main(["--gamma", "0.5"])') == expected != output
    edited_source = apply_edits(edit_setting("gamma", 0.5), source=SHORT_SOURCE)
    assert run_cell(edited_source) == expected


@pytest.mark.parametrize("path", ["ipykernel_launcher.py", "colab_kernel_launcher.py"])
def test_copy_with_file_ignores_kernel_flags(run_cell, run_cli, path):
    """__file__ is set after %run, on import and in VS Code's interactive window."""
    run_cell('__file__ = "qlearn.py"')
    assert run_cell(SHORT_SOURCE, path) == run_cli(SHORT_RUN)


def test_imported_main_accepts_string_or_list(run_cell, run_cli):
    text = f'{SHORT_RUN} --map "SFF FHG"'
    for flags in [text, ["--total-episodes", 100, "--map", ["SFF", "FHG"]]]:
        assert run_cell(f"import qlearn; qlearn.main({flags!r})") == run_cli(text)


@pytest.mark.parametrize("flags, cause", [("--no-slop", "-slop"), ('"', "quotation")])
def test_main_reports_error_under_script_name(run_cell, capsys, flags, cause):
    with pytest.raises(SystemExit, match="2"):
        run_cell(f"import qlearn; qlearn.main({flags!r})")
    message = capsys.readouterr().err
    assert message.startswith("qlearn.py: error: ") and message.endswith(f"{cause}\n")
