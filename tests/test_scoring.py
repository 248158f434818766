"""win_chance, against known figures, arithmetic and sampled episodes."""

from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
from environments import MAZE, make_env
from gymnasium.wrappers import TimeLimit
from pytest import approx
from reference import compute_optimal_qtable

from qlearn import MAX_EPISODE_STEPS, get_step_limit, play, win_chance

# Gymnasium publishes the first two as 0.74 and 0.91. Learners posted the other maps.
UPPER_BOUNDS = {
    "4x4": 0.7442,
    "8x8": 0.9132,
    "FFFFFSFF FFFFFFFF HHHHHHFF FFFFFFFF FFFFFFFF FHFFFHHF FHFFHFHH FGFFFFFF": 0.9484,
    "HFFFHS GFHFHF FFHFFF": 0.1752,
    "SFFHFF HFFFFF FFHHHH FFHFHG FHFFFF FFFFHF": 0.0996,
    "SFFHF HFHFF HFFFH HHHFH HFFFG": 0.0108,
}


@pytest.mark.parametrize("rows, expected", UPPER_BOUNDS.items())
def test_upper_bound_matches_known_values(rows, expected):
    assert win_chance(make_env(rows)) == approx(expected, abs=5e-5)


def test_upper_bound_of_maze_depends_on_slipping():
    assert 0 < win_chance(make_env(MAZE)) < 1e-4
    assert win_chance(make_env(MAZE, "--no-slip")) == 1


@pytest.mark.parametrize(
    "rows, steps, expected",
    [("SG", 1, 1 / 3), ("SG", 5, 1 - (2 / 3) ** 5), ("4x4", 100_000, 14 / 17)],
)
def test_upper_bound_follows_step_limit(rows, steps, expected):
    assert win_chance(make_env(rows, f"--max-steps {steps}")) == approx(expected)


def measure_truncation_step(env):
    """Play Left on the non-slippery 4x4 map, which never leaves the start state."""
    return len(play(env, np.zeros((16, 4))))


@pytest.mark.parametrize(
    "inner_limit, outer_limit, expected",
    [(100, 1000, 100), (100, 7, 7), (-1, 300, 300)],
)
def test_step_limit_is_lowest_of_nested_limits(inner_limit, outer_limit, expected):
    env = gym.make("FrozenLake-v1", is_slippery=False, max_episode_steps=inner_limit)
    env = gym.Wrapper(TimeLimit(gym.Wrapper(env), outer_limit))
    assert get_step_limit(env) == measure_truncation_step(env) == expected


@pytest.mark.parametrize("limit", [7, 1000])
def test_step_limit_follows_only_assignment_to_time_limit(limit):
    time_limit = make_env(flags="--no-slip")
    env = gym.Wrapper(time_limit)
    env.spec.max_episode_steps = env._max_episode_steps = limit  # neither truncates
    assert get_step_limit(env) == measure_truncation_step(env) == 100
    time_limit._max_episode_steps = limit
    assert get_step_limit(env) == measure_truncation_step(env) == limit


def test_step_limit_without_time_limit_is_default_of_play():
    env = make_env(flags="--no-slip").unwrapped
    assert get_step_limit(env) == measure_truncation_step(env) == MAX_EPISODE_STEPS


def test_win_chance_ignores_higher_outer_limit():
    env = TimeLimit(gym.make("FrozenLake-v1"), 1000)
    qtable = compute_optimal_qtable(env, 0.995)
    assert win_chance(env, qtable) == approx(0.7402, abs=5e-5)


@pytest.mark.parametrize("success_rate", [80, 1.000001, -0.000001, np.nan])
@pytest.mark.parametrize("qtable", [None, np.zeros((16, 4))], ids=["bound", "greedy"])
def test_win_chance_rejects_invalid_success_rate(success_rate, qtable):
    with pytest.raises(ValueError) as error:
        win_chance(gym.make("FrozenLake-v1", success_rate=success_rate), qtable)
    assert str(error.value) == f"success_rate must be in [0, 1], got {success_rate}"


def compute_upper_bound(success_rate):
    return win_chance(gym.make("FrozenLake-v1", success_rate=success_rate))


@pytest.mark.parametrize("sweep", [(0.5, 1.01, 0.05), (0.3, -0.01, -0.1)], ids=str)
def test_win_chance_accepts_sweep_that_ends_past_bound(sweep):
    success_rates = np.arange(*sweep)
    assert not 0 <= success_rates[-1] <= 1
    for success_rate in success_rates:
        expected = compute_upper_bound(round(success_rate, 2))
        assert compute_upper_bound(success_rate) == approx(expected)


def test_win_chance_accepts_fraction():
    assert compute_upper_bound(Fraction(1, 3)) == approx(UPPER_BOUNDS["4x4"], abs=5e-5)


def test_win_chance_averages_start_states_and_ignores_rewards():
    env = make_env("SHSG", "--no-slip --rewards -5 9 2")
    assert win_chance(env) == 0.5
    assert win_chance(env, np.zeros((4, 4))) == 0


def test_win_chance_matches_sampled_win_rate():
    env = make_env()
    qtable = compute_optimal_qtable(env, 0.95)
    assert win_chance(env, qtable) == approx(0.7298, abs=5e-5)
    env.reset(seed=0)
    wins = [play(env, qtable)[-1][3] == 15 for _ in range(2000)]
    assert np.mean(wins) == approx(0.7298, abs=0.03)  # three standard errors


@pytest.mark.parametrize("evaluate", [win_chance, play])
@pytest.mark.parametrize("shape", [(64, 4), (9, 4), (16, 6)], ids=str)
def test_evaluation_rejects_qtable_of_other_shape(evaluate, shape):
    with pytest.raises(ValueError, match=rf"qtable .*\(16, 4\), got \({shape}\)"):
        evaluate(make_env(), np.zeros(shape))
