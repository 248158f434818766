"""Print a table of figures: python tests/benchmark.py TABLE --seeds N

Every policy is evaluated exactly, from the transition table. No default was tuned on
these seeds or random maps. Times vary between machines, and so do their ratios. Each
table's function gives its method, and README.md gives the seed counts of its figures.

The peer table needs bettermdptools, which declares an older Python but runs on 3.15:

    pip install --no-deps --ignore-requires-python bettermdptools==0.11.0 tqdm
"""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count, islice, product

import gymnasium as gym
import numpy as np
from environments import configure_run, make_env, train_with_flags
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from reference import compute_optimal_qtable

import qlearn

FIRST_SEED = 1_000_000
SOLVED_THRESHOLD = 0.70  # Gymnasium's, for 4x4
BUDGETS = [200, 300, 400, 500, 700, 1000, 1500, 2000, 3000, 4000, 5000, 7000, 10_000]
FIXES = [
    "--article",
    "--initial-q 1",
    "--learning-rate-decay 2",
    "--gamma 0.995 --max-steps 100",
]


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print("|---" * len(cells) + "|")


def map_in_parallel(function, *inputs):
    with ProcessPoolExecutor() as pool:
        return np.array(list(pool.map(function, *inputs))).T


def time_call(function, *args, **options):
    start = time.perf_counter()
    result = function(*args, **options)
    return result, time.perf_counter() - start


def evaluate_flags(flags, seed):
    env, qtable, rewards = train_with_flags(flags, seed)
    # The progress table's last row covers the episodes after the first 81%.
    last_row = np.mean(rewards[len(rewards) * 81 // 100 :])
    return qlearn.win_chance(env, qtable), not qtable.any(), np.mean(rewards), last_row


def compare_flags(flags_by_label, seeds):
    """The last two columns describe training episodes, so they include exploration."""
    seed_columns = "Solved", "Never wins", "All zeros"  # fractions of the seeds
    training_columns = "Score over time", "Last row"
    print_header("Flags", "Mean win probability", *seed_columns, *training_columns)
    for label, flags in flags_by_label.items():
        evaluate = partial(evaluate_flags, flags)
        probabilities, zeros, scores, last_rows = map_in_parallel(evaluate, seeds)
        solved = probabilities >= SOLVED_THRESHOLD
        columns = probabilities, solved, probabilities == 0, zeros
        means = (f"{column.mean():.1%}" for column in columns)
        print_row(label, *means, f"{scores.mean():.2f}", f"{last_rows.mean():.1%}")


def measure_fixes(seeds):
    """Go from the article to the defaults, each row adding to the one above."""
    compare_flags({fix: " ".join(FIXES[: n + 1]) for n, fix in enumerate(FIXES)}, seeds)


def measure_rates(seeds):
    """Vary the initial learning rate, decaying and constant, then initial_q, on 4x4."""
    runs = [
        f"--learning-rate-decay {decay} --learning-rate {rate}"
        for decay, rate in product([2, 0], [0.1, 0.8, 1])
    ]
    runs += [f"--initial-q 10 --total-episodes {total}" for total in [1000, 10_000]]
    compare_flags({flags: flags for flags in runs}, seeds)


def evaluate_estimates(flags, seed):
    env, settings = configure_run(flags)
    qtable, rewards = qlearn.train(env, settings, seed)
    errors = np.abs(qtable - compute_optimal_qtable(env, settings.gamma))
    nonterminal = np.isin(env.unwrapped.desc.ravel(), [b"S", b"F"])
    probability = qlearn.win_chance(env, qtable)
    return errors[nonterminal].mean(), errors.max(), np.mean(rewards), probability


def measure_estimates(seeds):
    """Measure the absolute errors against the optimal Q-table, on 4x4."""
    error_columns = "Mean absolute error", "Largest error of a run"
    print_header("Flags", *error_columns, "Training win rate", "Win probability")
    for flags in ["", "--min-epsilon 0.1"]:
        results = map_in_parallel(partial(evaluate_estimates, flags), seeds)
        errors, largest_errors, scores, probabilities = results
        print_row(
            flags or "none",
            f"{errors.mean():.3f}",
            f"{largest_errors.min():.2f} to {largest_errors.max():.2f}",
            f"{scores.mean():.1%}",
            f"{probabilities.mean():.1%}",
        )


def make_penalty_env():
    return gym.make("FrozenLake-v1", success_rate=0.8, reward_schedule=(1, -1, 0))


def evaluate_penalty(settings, seed):
    env = make_penalty_env()
    return qlearn.win_chance(env, qlearn.train(env, settings, seed)[0])


def measure_penalty(seeds):
    """Train with a hole penalty. A suboptimal run has under 90% of the optimal wins."""
    env = make_penalty_env()
    optimal_qtable = compute_optimal_qtable(env, qlearn.Settings().gamma)
    optimal = qlearn.win_chance(env, optimal_qtable)
    print_header("min_epsilon", "Suboptimal runs", "Median", "Optimal Q-table")
    for min_epsilon in [0.01, 0.1]:
        evaluate = partial(evaluate_penalty, qlearn.Settings(min_epsilon=min_epsilon))
        probabilities = map_in_parallel(evaluate, seeds)
        suboptimal = np.mean(probabilities < 0.9 * optimal)
        figures = suboptimal, np.median(probabilities), optimal
        print_row(min_epsilon, *(f"{figure:.1%}" for figure in figures))


def generate_maps(size, frozen_probability, flags=""):
    """Yield the flags of random maps whose upper bound is at least 10%."""
    for seed in count(FIRST_SEED + 10_000 * size):
        text = "/".join(generate_random_map(size, frozen_probability, seed))
        if qlearn.win_chance(make_env(text, flags)) >= 0.1:
            yield f"--map {text} {flags}"


def evaluate_map(flags, seed):
    env, qtable, _ = train_with_flags(flags, seed)
    return qlearn.win_chance(env, qtable), qlearn.win_chance(env)


def measure_maps(seeds):
    """Run the command's defaults on other maps.

    8x8 runs once per seed. Each random map runs once: slippery ones from 4x4 to 16x16
    with 20% holes, a quarter as many per size as there are seeds, and non-slippery ones
    from 4x4 to 64x64 with 20% and 10% holes.
    """
    groups = {"8x8": ["--map 8x8"] * len(seeds), "Slippery": [], "Non-slippery": []}
    for size in range(4, 17):
        groups["Slippery"] += islice(generate_maps(size, 0.8), max(len(seeds) // 4, 1))
    for size, frozen in product(range(4, 65, 4), [0.8, 0.9]):
        groups["Non-slippery"].append(next(generate_maps(size, frozen, "--no-slip")))
    print_header(
        "Maps",
        "Runs",
        "Mean win probability",
        "Worst",
        "Ratio to upper bound",
        "Worst ratio",
    )
    for label, runs in groups.items():
        probabilities, bounds = map_in_parallel(evaluate_map, runs, count(FIRST_SEED))
        ratios = probabilities / bounds
        figures = probabilities.mean(), probabilities.min(), ratios.mean(), ratios.min()
        print_row(label, len(runs), *(f"{figure:.1%}" for figure in figures))


def time_learner(learner, episodes, seed):
    env = make_env()
    if learner == "qlearn":
        learn = partial(qlearn.train, env, qlearn.Settings(total_episodes=episodes))
    else:
        os.environ["TQDM_DISABLE"] = "1"
        from bettermdptools.algorithms.rl import RL

        np.random.seed(seed)  # the peer chooses actions with NumPy's global generator
        learn = partial(RL(env).q_learning, n_episodes=episodes)
    (qtable, *_), seconds = time_call(learn, seed=seed)
    return qlearn.win_chance(env, qtable) >= SOLVED_THRESHOLD, seconds


def measure_peer(seeds):
    """Find the smallest episode budget that solves 4x4 on 95% of seeds by default."""
    print_header("Learner", "Episodes", "Solved", "Seconds")
    for learner in ["qlearn", "bettermdptools"]:
        for budget in BUDGETS:
            measure = partial(time_learner, learner, budget)
            solved, times = map_in_parallel(measure, seeds)
            if solved.mean() >= 0.95:
                break
        print_row(learner, budget, f"{solved.mean():.0%}", f"{times.mean():.3f}")


class ActionRecorder(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.episodes = []

    def reset(self, **options):
        self.episodes.append([])
        return super().reset(**options)

    def step(self, action):
        self.episodes[-1].append(action)
        return super().step(action)


def repeat_actions(env, episodes, seed):
    env.reset(seed=seed)
    for actions in episodes[1:]:  # the first reset only set the seed
        env.reset()
        for action in actions:
            env.step(action)


def measure_speed(seeds):
    """Time one run at a time, beside the same reset and step calls with no learner."""
    cases = {"4x4": "", "8x8": "--map 8x8"}
    cases["16x16"] = next(generate_maps(16, 0.8))
    cases["32x32"] = next(generate_maps(32, 0.9))
    cases["Non-slippery 64x64"] = next(generate_maps(64, 0.9, "--no-slip"))
    print_header("Map", "train(), s", "Ratio to bare steps", "Command, s", "Last line")
    for (label, flags), seed in product(cases.items(), seeds):
        env, settings = configure_run(flags)
        recorder = ActionRecorder(env)
        qlearn.train(recorder, settings, seed)
        _, bare = time_call(repeat_actions, env, recorder.episodes, seed)
        _, training = time_call(qlearn.train, env, settings, seed)
        command = [sys.executable, qlearn.__file__, "--seed", str(seed), *flags.split()]
        output, total = time_call(subprocess.check_output, command, text=True)
        figures = (f"{figure:.2f}" for figure in (training, training / bare, total))
        print_row(label, *figures, output.splitlines()[-1])


if __name__ == "__main__":
    tables = {
        "fixes": measure_fixes,
        "rates": measure_rates,
        "estimates": measure_estimates,
        "penalty": measure_penalty,
        "lakes": measure_maps,
        "peer": measure_peer,
        "speed": measure_speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--seeds", type=int, required=True)
    args = parser.parse_args()
    tables[args.table](range(FIRST_SEED, FIRST_SEED + args.seeds))
