"""Reference solvers that evaluate the learner. They share no code with it."""

from collections import deque

import numpy as np


def compute_optimal_qtable(env, gamma):
    """Compute the Q-table that Q-learning converges to, by value iteration."""
    model = env.unwrapped.P
    qtable = np.zeros((env.observation_space.n, env.action_space.n))
    while True:
        values, previous_qtable = qtable.max(axis=1), qtable.copy()
        for state, action in np.ndindex(qtable.shape):
            qtable[state, action] = sum(
                probability * (reward + (0 if terminal else gamma * values[new_state]))
                for probability, new_state, reward, terminal in model[state][action]
            )
        if np.abs(qtable - previous_qtable).max() < 1e-9:
            return qtable


def compute_expected_return(env, qtable, step_limit):
    """Compute the greedy policy's undiscounted return, by policy evaluation."""
    lake = env.unwrapped
    values = np.zeros(len(qtable))
    for _ in range(step_limit):
        previous_values, values = values, np.zeros(len(qtable))
        for state, action in enumerate(qtable.argmax(axis=1)):
            for probability, new_state, reward, terminal in lake.P[state][action]:
                next_value = 0 if terminal else previous_values[new_state]
                values[state] += probability * (reward + next_value)
    return lake.initial_state_distrib @ values


def compute_shortest_path_length(env):
    """Find the fewest steps to a deterministic map's goal, by breadth-first search."""
    lake = env.unwrapped
    start = int(lake.initial_state_distrib.argmax())
    distance, queue = {start: 0}, deque([start])
    while lake.desc.item(state := queue.popleft()) != b"G":
        for [(_, new_state, _, _)] in lake.P[state].values():
            if new_state not in distance:
                distance[new_state] = distance[state] + 1
                queue.append(new_state)
    return distance[state]
