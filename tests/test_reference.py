"""The answer key, compute_optimal_qtable, holds for a reader's inputs."""

import math

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx
from reference import compute_expected_return, compute_optimal_qtable

from qlearn import make_lake, win_chance


@pytest.mark.parametrize("rewards", [[1, 0, 0], [10, -10, -1]], ids=str)
def test_low_gamma_propagates_goal_reward_to_start(rewards):
    """The goal is at step 14, so its reward has weight 0.1 ** 13 at the start."""
    env = make_lake("8x8", 200, False, rewards)
    assert win_chance(env, compute_optimal_qtable(env, gamma=0.1)) == 1


def test_divergence_raises_at_iteration_limit():
    env = make_lake("SFG", 100, False, [1, 0, 0.01])
    with pytest.raises(ValueError, match="in 20,000 iterations at gamma=1;"):
        compute_optimal_qtable(env, gamma=1)


def test_slow_convergence_fits_iteration_limit():
    """An endless loop's discounted return is the geometric series of step rewards."""
    env = make_lake("SFG", 100, False, [1, 0, 0.01])
    qtable = compute_optimal_qtable(env, gamma=0.999)
    assert qtable[0].max() == approx(0.01 / (1 - 0.999))


@pytest.mark.parametrize(
    "name, expected", [("CliffWalking-v1", -13), ("Taxi-v4", 7.93)]
)
def test_gamma_one_converges_with_step_cost(name, expected):
    env = gym.make(name)
    qtable = compute_optimal_qtable(env, gamma=1)
    start_value = env.unwrapped.initial_state_distrib @ qtable.max(axis=1)
    assert start_value == approx(expected)
    assert compute_expected_return(env, qtable, 200) == approx(expected)


def test_gamma_rounded_above_one_converges():
    gamma = np.arange(0.5, 1.01, 0.05)[-1]
    assert gamma > 1
    qtable = compute_optimal_qtable(make_lake("SFG", 100, False, [1, 0, 0]), gamma)
    assert qtable[0] == approx([1] * 4)


@pytest.mark.parametrize("gamma", [95, -0.5, math.nan])
def test_invalid_gamma_is_rejected(gamma):
    with pytest.raises(ValueError, match=rf"gamma must be in \[0, 1\], got {gamma}"):
        compute_optimal_qtable(make_lake("SFG", 100, False, [1, 0, 0]), gamma)
