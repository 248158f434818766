"""Tabular Q-learning on FrozenLake. Run it with: python qlearn.py

Agent: the learner, which chooses the actions.
Environment: what the agent acts in; here, a map of tiles and the rules for moving.
State: the number of the agent's tile; s before a step, and s' (new_state) after it.
Action: one of four moves; a is an action in state s, and a' is one in state s'.
Reward: the number that the environment gives the agent after each step.
Transition: the record of one step: state, action, reward and new state.
Episode: the steps from the start until the goal, a hole or the step limit.
Return: the sum of an episode's rewards from a given step on: r1 + r2 + r3 + ...
Discounted return: r1 + gamma * r2 + gamma**2 * r3 + ..., with discount factor gamma.
Policy: a rule for choosing an action in each state.
Q-value, Q(s,a): the expected discounted return of taking a in s, then the best actions.
Q-table: the agent's estimates of the Q-values. "Tabular" refers to this table.

The lesson comes first: the five steps of the article that README.md names, and run,
which joins them. The code below it applies any flags, then calls make_lake and run.
"""

import argparse
import errno
import math
import os
import random
import re
import secrets
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from importlib.util import find_spec
from itertools import batched
from numbers import Real
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text.frozen_lake import MAPS, FrozenLakeEnv

type Env = Any  # any Gymnasium environment with numbered states and actions
type MapSpec = str | list[str] | list[list[str]] | np.ndarray  # rows, or a map's name
type Trajectory = list[tuple[int, int, float, int]]  # the transitions of one episode
type EpisodeCallback = Callable[[np.ndarray, list[float], int, float, float], None]
MAX_EPISODE_STEPS = 100_000  # for an environment with no step limit of its own
TOLERANCE = 1e-9  # for rounding errors: np.arange can end on 1.0000000000000004

# Step 1: make the environment. Edit a value here, or give it as a flag.
MAP = [
    "SFFF",  # the agent walks from the start (S)
    "FHFH",  # over frozen tiles (F),
    "FFFH",  # past holes (H), which end the episode,
    "HFFG",  # to the goal (G), which wins it
]
IS_SLIPPERY = True  # if True, two moves in three slip to one side or the other
REWARDS = [1, 0, 0]  # for the goal, a hole and any other step


def make_lake(
    rows: MapSpec, max_steps: int, is_slippery: bool, rewards: list[float]
) -> Env:
    """Build the environment that the agent acts in, from the values above or flags."""
    validate_rewards(rewards)
    return gym.make(
        "FrozenLake-v1",  # run supports only FrozenLake; for Taxi, see README.md
        # desc is the map. It overrides map_name, and the name FrozenLake8x8-v1 too.
        # For Gymnasium's 8x8 map, write MAP = "8x8" above.
        desc=parse_map(rows),
        is_slippery=is_slippery,
        reward_schedule=rewards,
        max_episode_steps=max_steps,
    )


def make_qtable(env: Env, initial_q: float | None) -> np.ndarray:
    """Step 2: make the Q-table, a row per state and a column per action."""
    if initial_q is None:
        initial_q = highest_reward(env)
    # In FrozenLake, actions 0 to 3 are Left, Down, Right and Up.
    return np.full((env.observation_space.n, env.action_space.n), float(initial_q))


@dataclass
class Settings:
    """Step 3: the hyperparameters. Edit a number here, or give it as a flag."""

    total_episodes: int = 10_000  # on a large map, the command multiplies this default
    learning_rate: float = 0.8  # initial step size: the fraction of an error to correct

    # The step limit of an episode. With None, the command fits the limit to the map,
    # but a direct call to train leaves the environment's own limit.
    max_steps: int | None = None

    gamma: float = 0.995  # discount factor: r2 has weight gamma, and r3 has gamma**2

    # Epsilon is the probability of exploration, which means taking a random action.
    max_epsilon: float = 1.0  # its initial value
    min_epsilon: float = 0.01  # the value that it decays towards

    # How fast epsilon decays: each episode multiplies its excess over min_epsilon by
    # exp(-decay_rate). Where another tutorial's factor is 0.9995, write 0.0005.
    decay_rate: float = 0.01

    # How fast the learning rate decays. Any value above 0 also caps the rate of actions
    # that were taken often (see learning_rate_at), and 0 holds the rate constant.
    learning_rate_decay: float = 2.0

    # The initial Q-value. None means FrozenLake's highest reward. With the default
    # rewards, that is an optimistic initial value: no true Q-value is higher. Untried
    # actions then look best, so the agent tries them all.
    initial_q: float | None = None


# The article's values, where ours differ. --article selects them.
ARTICLE = Settings(initial_q=0, learning_rate_decay=0, gamma=0.95, max_steps=99)


def train(
    env: Env, settings: Settings, seed: int, report: EpisodeCallback | None = None
) -> tuple[np.ndarray, list[float]]:
    """Step 4: run Q-learning. Return the Q-table and each episode's total reward."""
    validate_training_input(env, settings)  # only rejects bad values
    qtable = make_qtable(env, settings.initial_q)
    state_size, action_size = qtable.shape
    # How often each action was taken in each state. The learning rate depends on it.
    visits = np.zeros((state_size, action_size), dtype=int)
    rng = random.Random(int(seed))  # random numbers for the agent's exploration
    env.reset(seed=int(seed))  # the environment draws its own, to decide the slips
    rewards = []
    for episode in range(settings.total_episodes):
        epsilon = epsilon_at(episode, settings)
        state, _ = env.reset()
        total_rewards = 0.0
        for _ in range(settings.max_steps or MAX_EPISODE_STEPS):
            # The epsilon-greedy policy: explore with probability epsilon, else exploit.
            if rng.random() > epsilon:
                action = int(qtable[state].argmax())  # exploitation: the best so far
            else:
                action = rng.randrange(action_size)  # exploration: any action
            new_state, reward, terminated, truncated, _ = env.step(action)
            visits[state, action] += 1
            learning_rate = learning_rate_at(episode, visits[state, action], settings)

            # Holes and the goal are terminal states (terminated): no reward can follow.
            # Their rows still hold initial_q, so we use 0. The article needs no such
            # test, as its table starts at 0. Truncation (truncated) is only the step
            # limit: the episode could have continued, so new_state keeps its value.
            next_value = 0 if terminated else qtable[new_state].max()
            # The Bellman update moves Q(s,a) towards a new estimate, the TD target.
            # TD means temporal difference, and the TD error is target minus Q(s,a).
            # Q(s,a) += learning_rate * (reward + gamma * max Q(s',a') - Q(s,a))
            td_target = reward + settings.gamma * next_value
            td_error = td_target - qtable[state, action]
            qtable[state, action] += learning_rate * td_error

            total_rewards += reward
            state = new_state
            if terminated or truncated:
                break
        rewards.append(total_rewards)
        if report:  # a function that prints the progress
            report(qtable, rewards, state, epsilon, learning_rate)
    unvisited = visits.sum(axis=1) == 0  # the states in which the agent never acted
    qtable[unvisited] = 0  # includes the terminal states, whose Q-values are 0
    return qtable, rewards


def epsilon_at(episode: int, settings: Settings) -> float:
    """Decay epsilon exponentially: the more is known, the less need to explore."""
    span = settings.max_epsilon - settings.min_epsilon
    return settings.min_epsilon + span * math.exp(-settings.decay_rate * episode)


def learning_rate_at(episode: int, visits: int, settings: Settings) -> float:
    """Decay the learning rate: at 0.8, one slip replaces 80% of a learned Q-value."""
    if settings.learning_rate_decay < TOLERANCE:
        return settings.learning_rate  # a constant rate, as in the article
    remaining_fraction = 1 - episode / settings.total_episodes
    rate = settings.learning_rate * remaining_fraction**settings.learning_rate_decay

    # An action that was taken often needs a smaller step size, as its Q-value averages
    # many samples. With a large one, a few unlucky slips can make a good action look
    # so bad that the agent stops taking it, and then nothing corrects the estimate.
    cap = 3 / math.sqrt(visits)  # 0.3 at the 100th visit, and 0.1 at the 900th
    return min(rate, cap)


def play(
    env: Env, qtable: np.ndarray, max_steps: int = MAX_EPISODE_STEPS
) -> Trajectory:
    """Step 5: play one episode by the greedy policy, always the highest Q-value."""
    validate_qtable(env, qtable)
    trajectory = []
    state, _ = env.reset()
    for _ in range(max_steps):
        action = int(qtable[state].argmax())
        new_state, reward, terminated, truncated, _ = env.step(action)
        trajectory.append((state, action, reward, new_state))  # one transition
        state = new_state
        if terminated or truncated:
            break
    return trajectory


def run(env: Env, settings: Settings, seed: int, window: bool = False) -> None:
    """Train, print the Q-table, play five greedy episodes and print the result."""
    qtable, rewards = train_with_progress(env, settings, seed)  # calls train
    print_qtable(env, qtable)
    trajectories = [play(env, qtable) for _ in range(5)]
    print_trajectories(env, trajectories)
    print_result(env, settings, qtable, rewards)
    if window:
        render_window(env, trajectories)
    env.close()


# The lesson ends here. What follows evaluates it, prints it and parses the flags.

ACTION_NAMES = ["Left", "Down", "Right", "Up"]
TERMINAL_TILES = {"G": "goal", "H": "hole"}
MAX_EPISODES = 10_000_000


def highest_reward(env: Env) -> float:
    """Return the highest of FrozenLake's rewards, or 1 for another environment."""
    lake = env.unwrapped
    return max(lake.reward_range) if isinstance(lake, FrozenLakeEnv) else 1


def get_step_limit(env: Env) -> int:
    """Return the step at which env.step truncates: the lowest limit of any wrapper."""
    limits = []
    while isinstance(env, gym.Wrapper):
        if isinstance(env, gym.wrappers.TimeLimit):
            limits.append(env._max_episode_steps)  # env.spec is only a cached copy
        env = env.env
    return min(limits, default=MAX_EPISODE_STEPS)


def win_chance(env: Env, qtable: np.ndarray | None = None) -> float:
    """Compute the win probability of qtable's greedy policy, by policy evaluation.

    With no qtable, take the best action for each state and number of remaining steps.
    That is finite-horizon value iteration, and gives the upper bound for every policy.
    """
    validate_range("success_rate", get_success_rate(env), 0, 1)
    if qtable is not None:
        validate_qtable(env, qtable)
    lake = env.unwrapped
    probabilities = np.zeros((len(lake.P), 4, 3))  # by state, action and transition
    new_states = np.zeros(probabilities.shape, dtype=int)
    for state in lake.P:
        actions = range(4) if qtable is None else [qtable[state].argmax()]
        for action in actions:
            for index, (probability, new_state, *_) in enumerate(lake.P[state][action]):
                probabilities[state, action, index] = probability
                new_states[state, action, index] = new_state
    values = lake.desc.ravel() == b"G"  # each state's win probability in 0 steps
    for _ in range(get_step_limit(env)):  # then in one step more
        action_values = (probabilities * values[new_states]).sum(axis=2)
        previous_values, values = values, action_values.max(axis=1)
        if np.array_equal(values, previous_values):
            break  # more steps would change nothing
    return float(lake.initial_state_distrib @ values)


def get_intended_transition(env: Env, state: int, action: int) -> tuple[float, int]:
    """Return the probability and the new state of the transition with no slip."""
    transitions = env.unwrapped.P[state][action]  # ordered: slip, intended, slip
    probability, new_state, _, _ = transitions[len(transitions) // 2]
    return probability, new_state


def get_success_rate(env: Env) -> float:
    start_state = env.unwrapped.initial_state_distrib.argmax()
    probability, _ = get_intended_transition(env, start_state, action=0)
    return probability


def format_map(tiles: np.ndarray) -> str:
    separator = " " if tiles.shape[1] < 40 else ""
    return "".join(f"\n  {separator.join(row)}" for row in tiles)


def print_configuration(env: Env, settings: Settings, seed: int) -> None:
    print(f"Q-learning on FrozenLake. To reproduce this run, add --seed {seed}")
    print(format_map(env.unwrapped.desc.astype(str)))
    print("\nWalk from S over ice (F) to the goal (G). G and holes (H) are terminal.")
    goal, hole, step = env.spec.kwargs.get("reward_schedule", (1, 0, 0))
    print(f"Environment rewards: goal {goal:g}, hole {hole:g}, other steps {step:g}.")
    success_rate = get_success_rate(env)
    dynamics = "stochastic (slips go sideways)" if success_rate < 1 else "deterministic"
    print(f"Transitions are {dynamics}: {success_rate:.1%} go as intended.\n")
    for name, value in vars(settings).items():
        print(f"  {name} =", f"{value:.10g}" if isinstance(value, float) else value)


def train_with_progress(
    env: Env, settings: Settings, seed: int
) -> tuple[np.ndarray, list[float]]:
    """Print up to ten progress rows, closer together early, when learning is fast."""
    total_episodes = settings.total_episodes
    log_episodes = [math.ceil(total_episodes * n**2 / 100) for n in range(1, 11)]
    qtable = make_qtable(env, settings.initial_q)
    rewards: list[float] = []
    wins: list[bool] = []  # one per episode since the previous row
    learning_rates: list[float] = []  # those episodes' rates, each at its last update

    def log_episode(
        table: np.ndarray, returns: list[float], state: int, epsilon: float, rate: float
    ) -> None:
        nonlocal qtable, rewards
        qtable, rewards = table, returns  # the result if Ctrl-C interrupts train
        wins.append(env.unwrapped.desc.item(state) == b"G")
        learning_rates.append(rate)
        if len(rewards) in log_episodes:
            win_rate = np.mean(wins)
            columns = f"{len(rewards):10,}{epsilon:9.3f}"
            columns += f"{np.mean(learning_rates):15.3f}{win_rate:10.1%}"
            print(columns, "#" * round(30 * win_rate), sep="  ", flush=True)
            wins.clear()
            learning_rates.clear()

    try:
        print("\nEpsilon-greedy training; Ctrl-C stops it. Epsilon is the probability")
        print("of exploration. Two columns cover the episodes since the previous row:")
        print("the learning rate is the mean over each episode's last update, and the")
        print("win rate is the fraction of those episodes that reached the goal.")
        print("\n  episodes  epsilon  learning rate  win rate", flush=True)
        qtable, rewards = train(env, settings, seed, log_episode)
    except KeyboardInterrupt:
        print("\nStopped early.")
    score = sum(rewards) / max(len(rewards), 1)
    print(f"\nScore over time: {score:.3f} (mean return of {len(rewards):,} episodes)")
    return qtable, rewards


def print_qtable(env: Env, qtable: np.ndarray) -> None:
    tiles = env.unwrapped.desc.astype(str)
    print("\nThe Q-table: estimates of each action's expected discounted return.")
    print("\n  state  row  col" + "".join(f"{name:>12}" for name in ACTION_NAMES))
    for state, (row, col) in enumerate(np.ndindex(tiles.shape)):
        values = " ".join(f"{q:11.3f}" for q in qtable[state])
        text = TERMINAL_TILES.get(tiles[row, col], values)
        print(f"{state:7}{row:5}{col:5} {text:>11}")


def format_frame(tiles: np.ndarray, state: int) -> list[str]:
    """Draw the agent on the map, or on the 8x8 tiles around it if the map is larger."""
    row, col = divmod(state, tiles.shape[1])
    frame = np.where(tiles == "F", ".", tiles)
    frame[row, col] = "@"
    top = max(0, min(row - 4, tiles.shape[0] - 8))
    left = max(0, min(col - 4, tiles.shape[1] - 8))
    return ["".join(line) for line in frame[top : top + 8, left : left + 8]]


def print_trajectories(env: Env, trajectories: list[Trajectory]) -> None:
    tiles = env.unwrapped.desc.astype(str)
    print("\nGreedy episodes. Each frame shows an action and the agent (@) after it.")
    print("Dots are ice, and 'slip' means that the ice sent the agent elsewhere.")
    print("A move or a slip into the map's edge leaves the agent where it is.")
    for episode, trajectory in enumerate(trajectories, start=1):
        frames = [["Start", "", *format_frame(tiles, trajectory[0][0])]]
        for state, action, _, new_state in trajectory:
            _, intended_state = get_intended_transition(env, state, action)
            slip = "" if new_state == intended_state else "slip"
            frames.append([ACTION_NAMES[action], slip, *format_frame(tiles, new_state)])
        outcome = TERMINAL_TILES.get(tiles.flat[new_state], "truncated")
        print(f"\nEpisode {episode}: {outcome} at step {len(trajectory)}")
        for frame_row in batched(frames, 8, strict=False):
            print()
            for lines in np.transpose(frame_row):  # side by side
                print("".join(line.ljust(10) for line in lines).rstrip())


def print_result(
    env: Env, settings: Settings, qtable: np.ndarray, rewards: list[float]
) -> None:
    """Print the policy, the possible causes of a poor one, and its win probability."""
    tiles = env.unwrapped.desc.astype(str)
    for state, tile in enumerate(tiles.flat):
        if tile not in TERMINAL_TILES:
            tiles.flat[state] = "<v>^"[qtable[state].argmax()]
    print("\nThe greedy policy: in each state, the action with the highest Q-value.")
    print(format_map(tiles))
    win_probability, upper_bound = win_chance(env, qtable), win_chance(env)
    best_reward = highest_reward(env)
    is_all_zero = settings.initial_q == 0 and not qtable.any() and not any(rewards)
    if upper_bound < 0.05 and get_success_rate(env) < 1:
        print("\nEven the upper bound is under 5%. Either the step limit, max_steps,")
        print("is too low, or the holes are too hard to avoid. Try --no-slip.")
    elif win_probability < 0.9 * upper_bound and is_all_zero and best_reward > 0:
        print("\nNo reward was found yet, so the Q-table is all zeros, and the argmax")
        print(f"of zeros is always Left. Try --initial-q {best_reward:g}.")
    elif win_probability < 0.9 * upper_bound:
        print("\nFar below the upper bound. Either the Q-table has not converged (too")
        print("few episodes, too little exploration, a poor learning rate), or these")
        print(f"rewards, at gamma {settings.gamma}, do not favour reaching the goal")
        print("within the step limit.")
    summary = "\nThe greedy policy wins {:.1%} of episodes; the upper bound is {:.1%}."
    print(summary.format(win_probability, upper_bound), flush=True)


def render_window(env: Env, trajectories: list[Trajectory]) -> None:
    """Render the episodes in Gymnasium's window, which ignores its own close button."""
    import pygame

    pygame.display.init()
    if pygame.display.get_driver() == "offscreen":  # SDL's silent fallback
        sys.exit("qlearn.py: error: --window found no display")
    lake = env.unwrapped
    lake.render_mode = "human"
    for trajectory in trajectories:
        new_states = [new_state for _, _, _, new_state in trajectory]
        for state in [trajectory[0][0], *new_states]:
            lake.s = state
            lake.render()
            if pygame.event.get(pygame.QUIT):
                return
        pygame.time.wait(1000)  # long enough to see how the episode ended


def validate_range(name: str, value: float, low: float, high: float) -> None:
    if not (isinstance(value, Real) and low - TOLERANCE <= value <= high + TOLERANCE):
        raise ValueError(f"{name} must be in [{low}, {high}], got {value!r}")


def validate_count(name: str, value: object, high: int) -> None:
    if not (isinstance(value, int | np.integer) and 1 <= value <= high):
        raise ValueError(f"{name} must be an integer in [1, {high}], got {value!r}")


def validate_training_input(env: Env, settings: Settings) -> None:
    for space in [env.observation_space, env.action_space]:
        if not isinstance(space, gym.spaces.Discrete) or space.start != 0:
            raise ValueError(f"env's spaces must be Discrete from 0, got {space}")
    validate_count("total_episodes", settings.total_episodes, MAX_EPISODES)
    validate_range("learning_rate", settings.learning_rate, 0.000001, 1)
    if settings.max_steps is not None:
        validate_count("max_steps", settings.max_steps, MAX_EPISODE_STEPS)
    for name in ["gamma", "max_epsilon", "min_epsilon"]:
        validate_range(name, getattr(settings, name), 0, 1)
    low, high = settings.min_epsilon, settings.max_epsilon
    if low > high + TOLERANCE:
        raise ValueError(f"min_epsilon must be at most max_epsilon ({high}), got {low}")
    validate_range("decay_rate", settings.decay_rate, 0, 100)
    validate_range("learning_rate_decay", settings.learning_rate_decay, 0, 100)
    if settings.initial_q is not None:
        validate_range("initial_q", settings.initial_q, -1_000_000, 1_000_000)


def validate_rewards(rewards: list[float]) -> None:
    if np.shape(rewards) != (3,):
        raise ValueError(f"rewards must be 3 numbers (goal, hole, step), got {rewards}")
    for reward in rewards:
        validate_range("rewards", reward, -1_000_000, 1_000_000)


def validate_qtable(env: Env, qtable: np.ndarray) -> None:
    expected = (int(env.observation_space.n), int(env.action_space.n))
    if qtable.shape != expected:
        raise ValueError(f"qtable must have env's shape {expected}, got {qtable.shape}")


def convert_map_to_text(map_spec: MapSpec) -> str:
    """Join the map's items into upper-case lines, without quotes or brackets."""
    # Each item is a string or a list of letters. Gymnasium stores them as bytes.
    items = [map_spec] if isinstance(map_spec, str) else map_spec
    grid = [np.ravel(item).astype(str).tolist() for item in items]
    # csv.reader leaves Excel's byte order mark in the first cell, with its quotes.
    grid = [[cell.strip('\ufeff"') for cell in cells] for cells in grid]
    validate_cells(grid)
    text = ""
    for cells in grid:
        tile_counts = [len(re.findall("[SFHG.]", cell.upper())) for cell in cells]
        # A cell of several tiles is a row, so keep it apart.
        separator = " " if any(count > 1 for count in tile_counts) else ""
        text += separator.join(cells).upper() + "\n"
    text = text.replace("،", ",")  # the Persian comma
    text = re.sub("['\"‘’“”]", " ", text)
    return re.sub(r"[/()\[\]]|\\N", "\n", text)  # a slash, a bracket or a typed \n


def parse_map(map_spec: MapSpec) -> list[str]:
    """Convert a map's name, or its rows as typed or pasted, to a list of rows."""
    text = convert_map_to_text(map_spec)
    parts = text.replace(",", " ").replace(";", "\n").splitlines()
    # A semicolon separates rows in "S F;F G", but cells in "S;F".
    is_row_separator = any(len(part.split()) > 1 for part in parts)
    text = text.replace(";", "\n" if is_row_separator else ",")
    for separator in [",", "\t"]:
        validate_cells([line.split(separator) for line in text.splitlines()])
    text = text.replace(",", " ")
    rows = text.split()
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) > 1 and all(len(row) == 1 for row in rows):  # a grid of letters
        rows = ["".join(line.split()) for line in lines]
    rows = MAPS.get("".join(rows).lower(), rows)
    validate_map(rows)
    return [row.replace(".", "F") for row in rows]


def validate_cells(grid: list[list[str]]) -> None:
    """Reject an empty cell in a grid of single letters, as it would shift the tiles."""
    rows = [[cell.strip() for cell in row] for row in grid if "".join(row).strip()]
    if not rows or any(len(cell) > 1 for row in rows for cell in row):
        return
    columns = [index for row in rows for index, cell in enumerate(row) if cell]
    first_column, last_column = min(columns), max(columns)
    for row_number, row in enumerate(rows, start=1):
        if "" in row[first_column : last_column + 1]:  # empty margins shift nothing
            hint = "use S, F, H or G"
            raise ValueError(f"a cell is empty in map row {row_number}; {hint}")


def validate_map(rows: list[str]) -> None:
    shape_hint = 'write up to 64 equal rows of 2 to 64 tiles, such as "SFF FHF FFG"'
    for row_number, row in enumerate(rows, start=1):
        for tile in row:
            if tile not in "SFHG.":
                hint = "use S, F, H and G, or the name 4x4 or 8x8"
                cause = f"unknown tile {tile!a} in map row {row_number}"
                raise ValueError(f"{cause}; {hint}")
        if len(row) != len(rows[0]):
            lengths = f"length {len(row)}, but row 1 has {len(rows[0])}"
            raise ValueError(f"map row {row_number} has {lengths}; {shape_hint}")
    tiles = sorted(set("".join(rows)))
    if "S" not in tiles or "G" not in tiles:
        raise ValueError(f"map must have a start (S) and a goal (G), got only {tiles}")
    height, width = len(rows), len(rows[0])
    if height > 64 or not 2 <= width <= 64:
        raise ValueError(f"map has height {height} and width {width}; {shape_hint}")


HELP = {
    "total_episodes": "training episodes; a large map multiplies this default",
    "learning_rate": "initial step size (alpha): the fraction of a TD error to correct",
    "max_steps": "step limit, at which an episode is truncated",
    "gamma": "discount factor: the weight of a reward relative to the previous one",
    "max_epsilon": "initial exploration probability of the epsilon-greedy policy",
    "min_epsilon": "the exploration probability that epsilon decays towards",
    "decay_rate": (
        "each episode multiplies epsilon's excess over its minimum by exp(-N); "
        "for a factor of 0.9995, give 0.0005"
    ),
    "learning_rate_decay": (
        "how fast the learning rate decays; any value above 0 also caps the rate "
        "of actions that were taken often, and 0 holds the rate constant"
    ),
    "initial_q": "initial Q-value; an optimistic one makes untried actions look best",
}
NONE_HELP = {"max_steps": "fitted to the map", "initial_q": "the highest reward"}


def make_parser() -> argparse.ArgumentParser:
    # With no usage text, an error stays one line.
    parser = argparse.ArgumentParser(prog="qlearn.py", usage=argparse.SUPPRESS)
    parser.description = "Train a tabular Q-learning agent on FrozenLake and score it."
    add = parser.add_argument
    help_text = "reproduces a run (default: a new seed each time)"
    add("--seed", type=int, default=secrets.randbelow(1_000_000), help=help_text)
    help_text = "use the article's initial_q, learning_rate_decay, gamma and max_steps"
    add("--article", action="store_true", help=help_text)
    add("--window", action="store_true", help="render the greedy episodes in a window")
    help_text = "deterministic transitions: no move slips"
    add("--no-slip", action="store_true", default=not IS_SLIPPERY, help=help_text)
    help_text = '4x4, 8x8 or rows: "SFF FHF FFG" (default: MAP in the script)'
    add("--map", nargs="+", default=MAP, help=help_text)
    help_text = "for the goal, a hole and any other step (default: %(default)s)"
    add("--rewards", nargs=3, type=float, default=REWARDS, metavar="R", help=help_text)
    flag_types: dict[object, type] = {int: int, int | None: int, str: str}
    for field in fields(Settings):
        default = getattr(Settings(), field.name)
        if default is None:  # a flag cannot be given None, so say what it means
            default = NONE_HELP.get(field.name, "not set")
        help_text = f"{HELP.get(field.name, '')} (default: {default})"
        add(
            "--" + field.name.replace("_", "-"),
            type=flag_types.get(field.type, float),
            default=argparse.SUPPRESS,  # args then holds only the flags that were given
            metavar="N",
            help=help_text.replace("%", "%%"),  # argparse reads % as a placeholder
        )
    return parser


def configure_run(args: argparse.Namespace) -> tuple[Env, Settings]:
    """Build the environment and its settings, or reject the flags before any work."""
    validate_range("seed", args.seed, 0, math.inf)
    flags = {name: getattr(args, name) for name in vars(Settings()) if name in args}
    settings = replace(ARTICLE if args.article else Settings(), **flags)

    # An edited make_lake may ignore its arguments, so measure what it returns.
    env = make_lake(args.map, MAX_EPISODE_STEPS, not args.no_slip, args.rewards)
    validate_range("success_rate", get_success_rate(env), 0, 1)
    validate_training_input(env, settings)
    height, width = env.unwrapped.desc.shape
    if height * width > 64 and "total_episodes" not in flags and not args.article:
        max_factor = 10 if get_success_rate(env) < 1 else 4
        episode_count = settings.total_episodes * min(height * width / 64, max_factor)
        settings.total_episodes = min(int(episode_count), MAX_EPISODES)
    if settings.initial_q is None:
        settings.initial_q = highest_reward(env)  # so that the run can print it

    # Build the training environment, and keep the step limit that it really has.
    max_steps = settings.max_steps or 25 * max(height, width)
    env = make_lake(args.map, max_steps, not args.no_slip, args.rewards)
    max_steps = get_step_limit(env)
    validate_count("max_steps", max_steps, MAX_EPISODE_STEPS)
    settings.max_steps = max_steps

    # Test reachability without slipping, where a tiny probability cannot round to zero.
    non_slippery_env = make_lake(args.map, max_steps, False, args.rewards)
    if not win_chance(non_slippery_env) > 0:  # a map with no start gives NaN
        shape = f"a map of height {height} and width {width}"
        raise ValueError(f"the goal is unreachable in max_steps={max_steps} on {shape}")

    if env.render_mode == "human":  # would render all of training, at 4 steps a second
        env.unwrapped.render_mode = None
        args.window = True
    if args.window and not find_spec("pygame"):
        command = f'"{sys.executable}" -m pip install "gymnasium[toy-text]"'
        raise ValueError(f"--window needs pygame (PowerShell: put & first): {command}")

    # Seed the other generators that an edited loop may use, so it is reproducible too.
    other_seed = args.seed + 1  # or they would repeat the agent's or env's numbers
    env.action_space.seed(other_seed)
    random.seed(other_seed)
    np.random.seed(other_seed % 2**32)  # NumPy takes no larger seed here
    return env, settings


def normalize_flag(argument: str) -> str:
    """Accept --learning_rate, as a run prints that name, for --learning-rate."""
    name, equals, value = argument.partition("=")
    name = name.replace("_", "-") if name.startswith("--") else name
    return name + equals + value


def main(flags: str | Sequence[object] | None = None) -> None:
    """Run with these flags, such as "--gamma 0.9", or else with the command line's."""
    if flags is None:
        # A notebook's command line is meant for its kernel, not for us.
        in_notebook = "__file__" not in globals() or "kernel_launcher" in sys.argv[0]
        flags = [] if in_notebook else sys.argv[1:]
    parser = make_parser()
    try:
        argv = shlex.split(flags) if isinstance(flags, str) else flags
        args = parser.parse_args([normalize_flag(str(argument)) for argument in argv])
        env, settings = configure_run(args)
    except ValueError as error:
        parser.error(str(error))
    try:
        print_configuration(env, settings, args.seed)
        run(env, settings, args.seed, args.window)
    except KeyboardInterrupt:
        pass
    except OSError as error:
        if error.errno in (errno.EPIPE, errno.EINVAL):  # a closed pipe; Windows: EINVAL
            os._exit(1)  # sys.exit would flush stdout and report the error again
        raise


if __name__ == "__main__":
    main()
