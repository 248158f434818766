"""The smoke test: run the script as a reader would, and verify that it learns."""

import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parent.parent / "qlearn.py"


def test_default_run_plays_five_episodes_and_solves_map():
    command = [sys.executable, SCRIPT, "--seed", "0"]
    output = subprocess.check_output(command, text=True)  # raises if the script fails
    assert output.count("\nEpisode ") == 5
    assert ": goal at step " in output  # at least one of them reaches the goal

    # The last line reads: The greedy policy wins 74.0% of episodes; ...
    last_line = output.splitlines()[-1]
    win_percent = last_line.removeprefix("The greedy policy wins ").split("%")[0]
    assert float(win_percent) >= 70  # Gymnasium's threshold for a solved map
