"""The advice before the last line names the parameter that explains the result."""

from unittest.mock import Mock

import numpy as np
import pytest
from environments import configure_run

import qlearn


def assert_advice(output, expected):
    """With expected=None, the paragraph before the last line must be the policy."""
    paragraph = output.split("\n\n")[-2]
    assert expected in paragraph if expected else set(paragraph) <= set("<v>^HG \n")


@pytest.mark.parametrize(
    "flags, expected",
    [
        ("--gamma 1", "gamma 1.0"),
        ("--rewards 10 -10 -1", "rewards"),
        ("--rewards 0 0 0", "rewards"),
        ("--max-steps 10", "max_steps"),
        ("--map SFFHF/HFHFF/HFFFH/HHHFH/HFFFG", "--no-slip"),
        ("--total-episodes 1", "episodes"),
        ("--article --total-episodes 1 --rewards 5 0 0", "--initial-q 5"),
        ("--no-slip", None),
        ("--no-slip --map GS --initial-q 0 --learning-rate 1", None),
        ("--no-slip --map " + "S" * 30 + "HSG", None),  # a low bound without slipping
    ],
)
def test_advice_names_cause(run_cli, flags, expected):
    assert_advice(run_cli(f"--seed 0 --total-episodes 300 {flags}"), expected)


@pytest.mark.parametrize("flags, expected", [("--article", "-q 1"), ("", "episodes")])
def test_advice_after_immediate_interrupt(run_cli, monkeypatch, flags, expected):
    monkeypatch.setattr(qlearn, "train", Mock(side_effect=KeyboardInterrupt))
    assert_advice(run_cli(f"--seed 0 {flags}"), expected)


@pytest.mark.parametrize(
    "initial_q, rewards, greedy, bound, expected",
    [
        (1, [], 0.04, 0.04, "--no-slip"),
        (1, [], 0.06, 0.06, None),
        (1, [], 0.44, 0.5, "gamma 0.995"),  # the zeros overwrote initial_q
        (1, [], 0.46, 0.5, None),
        (0, [], 0.44, 0.5, "--initial-q 1"),
        (0, [], 0.46, 0.5, None),
        (0, [0, 1, 0], 0.44, 0.5, "gamma 0.995"),  # the zeros overwrote a reward
    ],
)
def test_advice_thresholds(
    capsys, monkeypatch, initial_q, rewards, greedy, bound, expected
):
    env, settings = configure_run(f"--initial-q {initial_q}")
    monkeypatch.setattr(qlearn, "win_chance", Mock(side_effect=[greedy, bound]))
    qlearn.print_result(env, settings, np.zeros((16, 4)), rewards)
    assert_advice(capsys.readouterr().out, expected)
