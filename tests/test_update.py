"""One step at a time: the Bellman update, the two schedules and the action choice.

Run this file after an edit. It states its own hyperparameters, so a new number in
Settings cannot fail it, and a failure means that the learning itself has changed.
"""

import math
from dataclasses import replace
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pytest
from pytest import approx

from qlearn import Settings, epsilon_at, learning_rate_at, train

SETTINGS = Settings(
    total_episodes=1,
    learning_rate=0.8,
    max_steps=99,
    gamma=0.95,
    max_epsilon=1,
    min_epsilon=0.01,
    decay_rate=0.01,
    learning_rate_decay=0,
    initial_q=0,
)


class ScriptedEnv(gym.Env):
    """Starts in state 0. Each step is (new_state, reward, terminated, truncated)."""

    observation_space = gym.spaces.Discrete(10)

    def __init__(self, *steps, action_count=1):
        self.action_space = gym.spaces.Discrete(action_count)
        self.steps, self.actions = steps, []

    def reset(self, seed=None):
        self.remaining_steps = iter(self.steps)
        return 0, {}

    def step(self, action):
        self.actions.append(action)
        return *next(self.remaining_steps), {}


def run_training(env, seed=0, **overrides):
    return train(env, replace(SETTINGS, **overrides), seed)


def test_train_single_step_update():
    qtable, rewards = run_training(ScriptedEnv((1, +1, False, True)))
    assert qtable[0, 0] == approx(0 + 0.8 * (1 + 0.95 * 0 - 0))
    assert not qtable[1:].any()
    assert rewards == [1]


@pytest.mark.parametrize("reward", [+10, -10])
def test_train_propagates_terminal_reward(reward):
    """These are the rewards of the article's mouse example."""
    env = ScriptedEnv((1, +1, False, False), (2, reward, True, False))
    qtable, rewards = run_training(env, total_episodes=2)
    q0, q1 = 0.8 * 1, 0.8 * reward  # states 0 and 1 after the first episode
    assert qtable[0, 0] == approx(q0 + 0.8 * (1 + 0.95 * q1 - q0))
    assert qtable[1, 0] == approx(q1 + 0.8 * (reward - q1))
    assert rewards == [1 + reward, 1 + reward]


@pytest.mark.parametrize(
    "terminated, truncated, next_value",
    [(True, False, 0), (True, True, 0), (False, True, 5), (False, False, 5)],
)
def test_td_target_drops_next_value_on_termination(terminated, truncated, next_value):
    env = ScriptedEnv((1, 2, terminated, truncated))
    qtable, _ = run_training(env, initial_q=5, max_steps=1)
    assert qtable[0, 0] == approx(5 + 0.8 * (2 + 0.95 * next_value - 5))


def test_train_uses_highest_next_value_and_first_of_tied_actions():
    env = ScriptedEnv((0, -1, False, False), (0, -1, False, True), action_count=2)
    qtable, _ = run_training(env, max_epsilon=0, min_epsilon=0)
    assert env.actions == [0, 1]
    assert qtable[0] == approx([-0.8, 0.8 * (-1 + 0.95 * max(-0.8, 0))])


def test_train_keeps_values_of_terminal_state_that_also_occurs_mid_episode():
    env = ScriptedEnv((1, 0, False, False), (1, 2, True, False))
    qtable, _ = run_training(env, initial_q=5)
    assert qtable[1, 0] == approx(5 + 0.8 * (2 - 5))


def test_train_zeroes_only_unvisited_states():
    """State 0 has one untried action, and one whose TD error is 0."""
    env = ScriptedEnv((1, 5, True, False), action_count=2)
    qtable, _ = run_training(env, initial_q=5)
    assert qtable.tolist() == [[5, 5]] + [[0, 0]] * 9


def test_epsilon_decays_exponentially():
    assert epsilon_at(0, SETTINGS) == 1
    assert epsilon_at(100, SETTINGS) == approx(0.01 + 0.99 / math.e)
    halving = Settings(max_epsilon=0.5, min_epsilon=0.2, decay_rate=math.log(2))
    assert [epsilon_at(n, halving) for n in range(3)] == approx([0.5, 0.35, 0.275])


def test_train_uses_epsilon_of_current_episode():
    env = ScriptedEnv(*[(0, 0, False, False)] * 99, action_count=4)
    run_training(env, total_episodes=2, min_epsilon=0, decay_rate=100)
    assert (set(env.actions[:99]), set(env.actions[99:])) == ({0, 1, 2, 3}, {0})


def test_train_explores_with_probability_epsilon():
    env = ScriptedEnv((1, 0, True, False), action_count=4)
    run_training(env, total_episodes=8000, max_epsilon=0.4, min_epsilon=0.4)
    frequencies = [env.actions.count(action) / 8000 for action in range(4)]
    assert frequencies == approx([0.6 + 0.1, 0.1, 0.1, 0.1], abs=0.015)


def test_exploration_is_independent_of_environment_generator():
    """np.random.default_rng(seed) would repeat the numbers that decide the slips."""
    environment_draws = []
    for seed in range(40):
        env = ScriptedEnv((1, 0, True, False), action_count=100)
        run_training(env, seed, max_epsilon=0.5, min_epsilon=0.5)
        if env.actions != [0]:  # the agent explored, so its own draw was below 0.5
            environment_draws.append(np.random.default_rng(seed).random())
    assert min(environment_draws) < 0.5 < max(environment_draws)


@pytest.mark.parametrize("rates", [[0.8, 0.2], [0.8, 0.45, 0.2, 0.05]], ids=str)
def test_learning_rate_decays_over_total_episodes(rates):
    env = ScriptedEnv((1, 1, True, False))
    qtable, _ = run_training(env, total_episodes=len(rates), learning_rate_decay=2)
    remaining_error = math.prod(1 - rate for rate in rates)
    assert qtable[0, 0] == approx(1 - remaining_error)


@pytest.mark.parametrize(
    "initial, decay, visits, expected",
    [
        (0.8, 2, 9, 0.8),  # the cap, 3 / 3, is still above the rate
        (0.8, 2, 16, 0.75),  # 3 / 4
        (0.8, 2, 100, 0.3),  # 3 / 10
        (0.8, 2, 900, 0.1),  # 3 / 30
        (0.1, 2, 100, 0.1),  # a rate below the cap is unchanged
        (0.8, 0, 900, 0.8),  # a decay of 0 disables the cap
        (0.8, 0.000001, 900, 0.1),  # and any other enables it
    ],
)
def test_learning_rate_is_capped_by_visits(initial, decay, visits, expected):
    """Only the last visit has a reward, so it alone changes the Q-value."""
    env = ScriptedEnv(*[(0, 0, False, False)] * (visits - 1), (1, 1, True, False))
    qtable, _ = run_training(
        env, learning_rate=initial, learning_rate_decay=decay, max_steps=visits
    )
    assert qtable[0, 0] == approx(0 + expected * (1 - 0))


def test_learning_rate_is_capped_after_decay():
    """Halfway through the run, the rate has decayed to 0.8 * 0.5 ** 2 = 0.2."""
    settings = replace(SETTINGS, total_episodes=100, learning_rate_decay=2)
    assert learning_rate_at(50, 100, settings) == approx(0.2)  # the cap is 3 / 10
    assert learning_rate_at(50, 900, settings) == approx(0.1)  # the cap is 3 / 30


def test_train_counts_visits_by_state_and_action_across_episodes(monkeypatch):
    schedule = Mock(return_value=0.8)
    monkeypatch.setattr("qlearn.learning_rate_at", schedule)
    env = ScriptedEnv((1, 0, False, False), (2, 0, True, False), action_count=2)
    run_training(env, total_episodes=10)
    pairs = list(zip([0, 1] * 10, env.actions, strict=True))
    expected = [pairs[: n + 1].count(pair) for n, pair in enumerate(pairs)]
    assert [call.args[1] for call in schedule.call_args_list] == expected
