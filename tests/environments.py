"""The maps, environments and training runs that the tests and the benchmark share."""

import shlex

import qlearn

MAZE = """
    HHHHHHHHHHHH HFFFHFFFFFSH HFHFFFHHHHHH HFHHHHHHHHHH HFFFHFFHFFFH
    HHFFHFFFFHFH HFFHHFFHFHGH HHFHFFFFFHHH HHFFFFHHFFFH HHHHHHHHHHHH
"""


def configure_run(flags=""):
    """Return the environment and the settings that these command-line flags give."""
    return qlearn.configure_run(qlearn.make_parser().parse_args(shlex.split(flags)))


def make_env(map_text="4x4", flags=""):
    return configure_run(f"--map '{map_text}' {flags}")[0]


def train_with_flags(flags, seed):
    """Return the environment, the Q-table and the rewards of a run with these flags."""
    env, settings = configure_run(flags)
    return env, *qlearn.train(env, settings, seed)
