"""The README's experiments and explanations hold, mostly in shortened runs."""

import numpy as np
import pytest
from benchmark import evaluate_estimates
from environments import configure_run, train_with_flags
from pytest import approx
from reference import compute_expected_return, compute_optimal_qtable

import qlearn
from qlearn import play, win_chance


def run_training(flags, episodes, seed=0):
    return train_with_flags(f"{flags} --total-episodes {episodes}", seed)


def evaluate_seeds(flags, episodes, seed_count):
    runs = [run_training(flags, episodes, seed) for seed in range(seed_count)]
    return np.array([win_chance(env, qtable) for env, qtable, _ in runs])


def evaluate_optimal_qtable(flags):
    env, settings = configure_run(flags)
    return win_chance(env, compute_optimal_qtable(env, settings.gamma))


def count_solved_seeds(flags):
    return sum(evaluate_seeds(flags, 1000, seed_count=6) >= 0.7)


def compute_start_state_bias(flags):
    env, qtable, _ = run_training(flags, 1000)
    return qtable[0].max() - compute_optimal_qtable(env, 0.995)[0].max()


def test_zero_initial_q_often_finds_no_reward():
    _, qtable, rewards = run_training("--article", 3000, seed=0)
    assert not qtable.any() and not any(rewards)
    for flags in ["--article", "--initial-q 0"]:  # epsilon decays within 400 episodes
        qtables = [run_training(flags, 400, seed)[1] for seed in range(20)]
        assert 4 <= sum(not qtable.any() for qtable in qtables) <= 14


def test_zero_epsilon_learns_only_from_optimistic_initial_values():
    env, qtable, _ = run_training("--max-epsilon 0 --min-epsilon 0 --initial-q 0", 200)
    assert not qtable.any()
    assert {action for _, action, _, _ in play(env, qtable)} == {0}  # Left
    assert count_solved_seeds("--max-epsilon 0 --min-epsilon 0") >= 5


def test_higher_epsilon_lowers_error_and_training_win_rate():
    means = []
    for flags in ["--total-episodes 3000", "--total-episodes 3000 --min-epsilon 0.1"]:
        means.append(np.mean([evaluate_estimates(flags, n) for n in range(3)], axis=0))
    error_ratio, _, win_rate_ratio, _ = means[1] / means[0]
    assert 0.3 < error_ratio < 0.7 and win_rate_ratio < 1


def test_random_actions_learn_greedy_policy():
    env, qtable, rewards = run_training("--min-epsilon 1", 5000)
    assert np.mean(rewards) < 0.02 and win_chance(env, qtable) > 0.7


def test_constant_learning_rate_must_be_low():
    assert count_solved_seeds("--learning-rate-decay 0") <= 3
    assert count_solved_seeds("--learning-rate-decay 0 --learning-rate 0.1") > 3


def test_lower_gamma_lowers_optimal_and_learned_win_probability():
    assert round(evaluate_optimal_qtable("--article"), 2) == 0.73
    optimal = evaluate_optimal_qtable("--gamma 0.8")
    assert round(optimal, 2) == round(evaluate_optimal_qtable("--gamma 0.5"), 2) == 0.45
    learned = evaluate_seeds("--gamma 0.8", 3000, seed_count=10)
    assert min(learned) < optimal < max(learned)
    assert learned.mean() == approx(optimal, abs=0.1)
    assert evaluate_seeds("--gamma 0.5", 3000, seed_count=10).mean() < optimal - 0.1
    assert evaluate_seeds("--gamma 0.5 --no-slip", 500, seed_count=1) == [1]


def test_gamma_one_ties_loop_with_path_to_goal():
    for slip_flag, optimal_value in [("", 14 / 17), ("--no-slip", 1)]:
        env, qtable, _ = run_training(f"--gamma 1 {slip_flag}", 500)
        assert win_chance(env, qtable) == 0 and len(play(env, qtable)) == 100
        assert compute_optimal_qtable(env, gamma=1)[0] == approx([optimal_value] * 4)


def test_gamma_one_never_corrects_overestimate_of_safe_loop():
    """Up never leaves the top row, so it is a safe loop."""
    up = qlearn.ACTION_NAMES.index("Up")
    env, qtable, _ = run_training("--gamma 1", 1000)
    assert qtable[0, up] == 1 > compute_optimal_qtable(env, 1)[0, up]
    _, qtable, _ = run_training("--gamma 0.995", 1000)
    assert qtable[0, up] == approx(compute_optimal_qtable(env, 0.995)[0, up], abs=0.1)


def test_high_step_cost_ends_episodes_early_in_hole():
    assert round(evaluate_optimal_qtable("--rewards 10 -10 -1"), 2) == 0.06
    env, qtable, _ = run_training("--rewards 10 -10 -1", 1000)
    trajectories = [play(env, qtable) for _ in range(100)]
    assert np.mean([trajectory[-1][2] == -10 for trajectory in trajectories]) > 0.85
    assert np.mean([len(trajectory) for trajectory in trajectories]) < 10


def test_early_hole_has_higher_return_than_walk_to_goal():
    env, settings = configure_run("--rewards 10 -10 -1")
    hole_qtable = compute_optimal_qtable(env, settings.gamma)
    goal_qtable = compute_optimal_qtable(configure_run()[0], settings.gamma)
    assert compute_expected_return(env, hole_qtable, 100) == approx(-12.9, abs=0.05)
    assert compute_expected_return(env, goal_qtable, 100) == approx(-37.9, abs=0.05)


def test_higher_goal_reward_outweighs_same_costs():
    flags = "--rewards 100 -10 -1"
    assert round(evaluate_optimal_qtable(flags), 2) == 0.73
    assert evaluate_seeds(flags, 3000, seed_count=3) == approx(0.73, abs=0.015)


def test_8x8_policy_follows_edges():
    env, qtable, _ = run_training("--map 8x8", 3000)
    states = [state for _ in range(50) for state, _, _, _ in play(env, qtable)]
    on_edge = [state // 8 in (0, 7) or state % 8 in (0, 7) for state in states]
    assert np.mean(on_edge) > 0.7  # edges are 44% of the tiles
    assert win_chance(env, qtable) > 0.8


def test_optimal_policy_visits_state_between_two_holes():
    env, settings = configure_run()
    qtable = compute_optimal_qtable(env, settings.gamma)
    env.reset(seed=0)
    assert 6 in {state for _ in range(20) for state, _, _, _ in play(env, qtable)}


def test_defaults_outperform_taxi_settings_on_slippery_map():
    taxi = evaluate_seeds("--initial-q 0 --learning-rate-decay 0", 500, seed_count=12)
    assert evaluate_seeds("", 500, seed_count=12).mean() > taxi.mean() + 0.15


def test_start_qvalue_is_win_probability_times_mean_discount():
    env, settings = configure_run("--max-steps 100000")
    qtable = compute_optimal_qtable(env, settings.gamma)
    env.reset(seed=0)
    trajectories = [play(env, qtable) for _ in range(1000)]
    win_lengths = [len(trajectory) for trajectory in trajectories if trajectory[-1][2]]
    mean_discount = np.mean([settings.gamma ** (length - 1) for length in win_lengths])
    win_probability = win_chance(env, qtable)
    assert (win_probability, mean_discount) == approx((0.82, 0.8), abs=0.015)
    assert qtable[0].max() == approx(win_probability * mean_discount, abs=0.015)


@pytest.mark.parametrize("flags, sign", [("", 1), ("--initial-q 0.01", -1)])
def test_sample_average_step_size_keeps_initial_bias(monkeypatch, flags, sign):
    assert abs(compute_start_state_bias(flags)) < 0.1
    monkeypatch.setattr(qlearn, "learning_rate_at", lambda _, visits, __: 1 / visits)
    assert sign * compute_start_state_bias(flags) > 0.2


def test_high_initial_q_needs_more_episodes():
    """A fraction of only 10 seeds needs a wide tolerance."""
    probabilities = evaluate_seeds("--initial-q 10", 1000, 10)
    assert np.mean(probabilities == 0) == approx(0.58, abs=0.3)
    assert compute_start_state_bias("--initial-q 10") > 0.1
    assert evaluate_seeds("--initial-q 10", 10_000, 1) == approx([0.74], abs=0.005)
