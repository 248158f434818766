"""Reference solvers that evaluate the learner. They share only input validation."""

from collections import deque

import numpy as np

from qlearn import validate_range

MAX_ITERATIONS = 20_000


def compute_optimal_qtable(env, gamma):
    """Compute the optimal Q-table, by value iteration."""
    validate_range("gamma", gamma, 0, 1)
    model = env.unwrapped.P
    qtable = np.zeros((env.observation_space.n, env.action_space.n))
    for iteration in range(MAX_ITERATIONS):
        values, previous_qtable = qtable.max(axis=1), qtable.copy()
        for state, action in np.ndindex(qtable.shape):
            qtable[state, action] = sum(
                probability * (reward + (0 if terminal else gamma * values[new_state]))
                for probability, new_state, reward, terminal in model[state][action]
            )
        # A reward propagates one state per iteration, and a low gamma makes its effect
        # tiny. So tolerate no change until it could have reached every state.
        tolerance = 0 if iteration < len(qtable) else 1e-11
        if np.allclose(qtable, previous_qtable, rtol=tolerance, atol=0):
            return qtable
    cause = f"the Q-values did not converge in {MAX_ITERATIONS:,} iterations"
    raise ValueError(f"{cause} at gamma={gamma}; use a lower gamma")


def compute_expected_return(env, qtable, step_limit):
    """Compute the greedy policy's undiscounted return, by policy evaluation."""
    base_env = env.unwrapped
    values = np.zeros(len(qtable))
    for _ in range(step_limit):
        previous_values, values = values, np.zeros(len(qtable))
        for state, action in enumerate(qtable.argmax(axis=1)):
            for probability, new_state, reward, terminal in base_env.P[state][action]:
                next_value = 0 if terminal else previous_values[new_state]
                values[state] += probability * (reward + next_value)
    return base_env.initial_state_distrib @ values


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
