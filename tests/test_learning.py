"""Whole runs of train and play, evaluated by the reference solvers."""

import random
from types import SimpleNamespace
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pytest
from environments import MAZE, make_env
from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv, generate_random_map
from reference import (
    compute_expected_return,
    compute_optimal_qtable,
    compute_shortest_path_length,
)

import qlearn
from qlearn import MAP, Settings, make_lake, make_qtable, play, train, win_chance


def test_train_learns_optimal_state_values():
    env = make_env()
    qtable, rewards = train(env, Settings(total_episodes=3000), 0)
    assert len(rewards) == 3000
    assert win_chance(env, qtable) >= 0.738
    optimal_values = compute_optimal_qtable(env, Settings().gamma).max(axis=1)
    assert np.abs(qtable.max(axis=1) - optimal_values).mean() < 0.02


def compute_win_ratios(env, settings, seeds):
    """Divide each seed's win probability by that of the optimal Q-table."""
    optimal = win_chance(env, compute_optimal_qtable(env, settings.gamma))
    return [win_chance(env, train(env, settings, seed)[0]) / optimal for seed in seeds]


def test_train_learns_with_step_cost():
    env = make_env("8x8", "--rewards 1 0 -0.01")
    ratios = compute_win_ratios(env, Settings(total_episodes=3000), range(4))
    assert np.mean(ratios) > 0.7


def test_train_learns_with_hole_penalty_and_high_success_rate():
    rows, rewards = ["SFHH", "FFFH", "HFFF", "HHFG"], (1, -1, 0)
    env = gym.make(
        "FrozenLake-v1", desc=rows, success_rate=0.9, reward_schedule=rewards
    )
    assert min(compute_win_ratios(env, Settings(), range(4))) > 0.9


def test_train_learns_with_lower_gamma():
    """Shorter runs vary too much to show the gain from the learning rate cap."""
    assert np.mean(compute_win_ratios(make_env(), Settings(gamma=0.9), range(5))) > 0.93


def test_train_learns_with_small_goal_reward():
    env = make_lake(MAP, 100, True, rewards=[0.01, 0, 0])
    assert min(compute_win_ratios(env, Settings(total_episodes=1000), range(3))) > 0.999


def test_train_solves_most_seeds_in_500_episodes():
    env, settings = make_env(), Settings(total_episodes=500)
    wins = [win_chance(env, train(env, settings, seed)[0]) for seed in range(10)]
    assert sum(probability >= 0.7 for probability in wins) >= 9


@pytest.mark.parametrize(
    "rows", ["4x4", "8x8", MAZE, " ".join(generate_random_map(16, seed=0))]
)
def test_train_finds_shortest_path_with_step_cost(rows):
    env = make_env(rows, "--no-slip --rewards 100 -100 -1")
    qtable, _ = train(env, Settings(total_episodes=2000), 0)
    assert win_chance(env, qtable) == 1
    assert len(play(env, qtable)) == compute_shortest_path_length(env)


def test_train_solves_cliff_walking():
    env = gym.make("CliffWalking-v1")
    qtable, _ = train(env, Settings(total_episodes=1000), 0)
    assert compute_expected_return(env, qtable, 200) == -13
    assert [reward for _, _, reward, _ in play(env, qtable)] == [-1] * 13


def test_play_truncates_without_environment_step_limit():
    env, qtable = gym.make("CliffWalking-v1"), np.zeros((48, 4))
    assert len(play(env, qtable)) == 100_000
    assert len(play(env, qtable, max_steps=7)) == 7


def test_train_is_reproducible_and_silent(capsys):
    env, settings = make_env(), Settings(total_episodes=200)
    first, again, other = (train(env, settings, seed) for seed in (5, np.int64(5), 6))
    assert np.array_equal(first[0], again[0]) and first[1] == again[1]
    assert not np.array_equal(first[0], other[0])
    assert capsys.readouterr() == ("", "")


def test_train_preserves_global_generators():
    env = make_env()
    random.seed(1)
    np.random.seed(1)
    train(env, Settings(total_episodes=5), 0)
    assert random.random() == random.Random(1).random()
    assert np.random.random() == np.random.RandomState(1).random()


def test_train_needs_only_reset_step_and_spaces():
    env, settings = make_env(), Settings(total_episodes=50, initial_q=1)
    names = ["reset", "step", "observation_space", "action_space"]
    proxy = SimpleNamespace({name: getattr(env, name) for name in names})
    assert np.array_equal(train(proxy, settings, 0)[0], train(env, settings, 0)[0])


def test_train_propagates_keyboard_interrupt():
    env = make_env()
    env.step = Mock(side_effect=KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        train(env, Settings(), 0)


@pytest.mark.parametrize("slip_flag", ["", "--no-slip"])
@pytest.mark.parametrize("rewards", [[1, 0, 0], [100, -100, -1], [-3, -9, -2]], ids=str)
def test_train_and_cli_give_same_qtable(run_cli, monkeypatch, rewards, slip_flag):
    monkeypatch.setattr(qlearn, "print_qtable", Mock())
    reward_flag = "--rewards " + " ".join(map(str, rewards))
    run_cli(f"--seed 3 --total-episodes 100 --gamma 0.9 {slip_flag} {reward_flag}")
    env = make_lake(MAP, 100, not slip_flag, rewards)
    qtable, _ = train(env, Settings(total_episodes=100, gamma=0.9), seed=3)
    assert np.array_equal(qtable, qlearn.print_qtable.call_args.args[1])


@pytest.mark.parametrize("rewards, expected", [((5, 0, 0), 5), ((-3, -9, -2), -2)])
def test_make_qtable_defaults_to_highest_reward(rewards, expected):
    registered = gym.make("FrozenLake8x8-v1", reward_schedule=rewards)
    wrapped = gym.wrappers.RecordEpisodeStatistics(registered)
    for env in [registered, wrapped, FrozenLakeEnv(reward_schedule=rewards)]:
        assert np.all(make_qtable(env, None) == expected)


def test_make_qtable_defaults_to_one_outside_frozen_lake(monkeypatch):
    monkeypatch.setattr(qlearn, "REWARDS", [5, 0, 0])
    env = gym.make("Taxi-v4")
    env.unwrapped.reward_range = (-np.inf, np.inf)  # as in environments written for gym
    assert np.all(make_qtable(env, None) == 1)
