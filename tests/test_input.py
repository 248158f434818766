"""Flags and settings: which value applies, and the error for an invalid one."""

import math
import re
import shlex
import sys
from fractions import Fraction

import numpy as np
import pytest
from environments import configure_run, make_env
from gymnasium.spaces import Discrete, Text

from qlearn import ARTICLE, MAP, Settings, learning_rate_at, make_lake, train

BOUNDS = {
    "total_episodes": (1, 10_000_000),
    "learning_rate": (0.000001, 1),
    "max_steps": (1, 100_000),
    "gamma": (0, 1),
    "max_epsilon": (0, 1),
    "min_epsilon": (0, 1),
    "decay_rate": (0, 100),
    "learning_rate_decay": (0, 100),
    "initial_q": (-1_000_000, 1_000_000),
}
COUNTS = ["total_episodes", "max_steps"]


@pytest.mark.parametrize(
    "typed, clean",
    [
        ("--total-episodes ۲۰ --gamma ۰.۹", "--total-episodes 20 --gamma .9"),
        ("--rewards +1.0 -1 -1e-2", "--rewards 1 -1 -0.01"),
        ("--no_slip --max_steps=1_000", "--no-slip --max-steps 1000"),
        ("--learning_rate_decay 1", "--learning-rate-decay 1"),
    ],
)
def test_flag_spellings_give_same_run(run_cli, typed, clean):
    prefix = "--seed 0 --total-episodes 10 "
    assert run_cli(prefix + typed) == run_cli(prefix + clean)


def test_configure_run_applies_flags_over_defaults_or_article():
    assert configure_run()[1] == Settings(max_steps=100, initial_q=1)
    _, settings = configure_run("--article --initial-q 1 --min-epsilon 0")
    assert (settings.initial_q, settings.min_epsilon, settings.gamma) == (1, 0, 0.95)
    article = Settings(
        total_episodes=10_000,
        learning_rate=0.8,
        max_steps=99,
        gamma=0.95,
        max_epsilon=1,
        min_epsilon=0.01,
        decay_rate=0.01,
        learning_rate_decay=0,
        initial_q=0,
    )
    assert configure_run("--article")[1] == ARTICLE == article


@pytest.mark.parametrize(
    "height, width, flags, episodes, max_steps",
    [
        (4, 4, "--max-steps 6", 10_000, 6),
        (3, 2, "", 10_000, 75),
        (8, 8, "", 10_000, 200),
        (5, 13, "", 10_156, 325),
        (11, 64, "", 100_000, 1600),
        (8, 10, "--no-slip", 12_500, 250),
        (11, 64, "--no-slip", 40_000, 1600),
        (16, 16, "--article", 10_000, 99),
        (16, 16, "--total-episodes 500 --max-steps 900", 500, 900),
    ],
)
def test_configure_run_scales_with_map(height, width, flags, episodes, max_steps):
    rows = "/".join(["SG".ljust(width, "F")] * height)
    env, settings = configure_run(f"--map {rows} {flags}")
    assert settings.total_episodes == episodes
    assert env.spec.max_episode_steps == settings.max_steps == max_steps


@pytest.mark.parametrize("name", vars(Settings()))
def test_setting_accepts_bounds_and_rejects_adjacent_values(get_error, name):
    low, high = BOUNDS[name]
    flag = f"--map SG --min-epsilon 0 --{name.replace('_', '-')}"
    margin = 1 if name in COUNTS else 1e-6
    for inside, outside in [(low, low - margin), (high, high + margin)]:
        assert getattr(configure_run(f"{flag} {inside}")[1], name) == inside
        message = get_error(f"{flag} {outside}")
        assert name in message and f"in [{low}, {high}], got {outside}" in message


@pytest.mark.parametrize(
    "flags, expected",
    [
        ("--total-episodes 10.000", "int value: '10.000'"),
        ("--decay-rate ۰,۰۰۵", "float value: '۰,۰۰۵'"),
        ("--min-epsilon 0.2001 --max-epsilon 0.2", "max_epsilon (0.2), got 0.2001"),
        ("--seed -1", "seed must be in [0, inf], got -1"),
        ("--rewards 1 0", "3 arguments"),
        ("--max-steps 5", "unreachable in max_steps=5"),
        ("-f kernel.json", "unrecognized arguments: -f kernel.json"),
    ],
)
def test_cli_rejects_invalid_flag(get_error, flags, expected):
    assert expected in get_error(flags)


def test_window_without_pygame_prints_install_command(get_error, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygame", None)
    monkeypatch.setattr(sys, "executable", "/my files (1)/python")
    command = shlex.split(get_error("--window").split(": ")[-1])
    assert command == [sys.executable, "-m", "pip", "install", "gymnasium[toy-text]"]


@pytest.mark.parametrize("reward", [math.nan, 1e6 + 1e-6, -1e6 - 1e-6])
def test_make_lake_and_cli_reject_reward_with_same_message(get_error, reward):
    with pytest.raises(ValueError, match=f"rewards .*, got {reward}") as error:
        make_lake(MAP, 100, True, [1, 0, reward])
    assert get_error(f"--rewards 1 0 {reward}") == f"qlearn.py: error: {error.value}\n"


@pytest.mark.parametrize("rewards", [[1, 0, 0, 5], [1, 0], 1], ids=str)
def test_make_lake_rejects_wrong_reward_count(rewards):
    with pytest.raises(ValueError, match="rewards must be 3 numbers"):
        make_lake(MAP, 100, True, rewards)


@pytest.mark.parametrize("name", vars(Settings()))
def test_train_rejects_invalid_setting_before_reset(name):
    env = make_env()
    env.reset = None  # calling it would raise TypeError
    fractions = [2.5] if name in COUNTS else []
    for value in [math.nan, math.inf, -(10**9), 10**9, "1", (10, 0), *fractions]:
        with pytest.raises(ValueError, match=name):
            train(env, Settings(**{name: value}), 0)


def run_short_training(**values):
    return train(make_env(), Settings(total_episodes=20, **values), 0)


def test_train_accepts_gamma_sweep_that_ends_past_bound():
    gammas = np.arange(0.5, 1.01, 0.05)
    assert gammas[-1] > 1
    for gamma in gammas:
        assert len(run_short_training(gamma=gamma)[1]) == 20


@pytest.mark.parametrize("name", [name for name in BOUNDS if name not in COUNTS])
def test_train_accepts_setting_rounded_past_bound(name):
    """For both epsilon settings, one case puts min_epsilon just above max_epsilon."""
    low, high = BOUNDS[name]
    for value in [math.nextafter(low, -math.inf), math.nextafter(high, math.inf)]:
        values = {"min_epsilon": 0, name: value}
        assert len(run_short_training(**values)[1]) == 20


@pytest.mark.parametrize(
    "sweep, sign", [((0.3, -0.01, -0.1), -1), ((2, -0.1, -0.2), +1)], ids=str
)
def test_learning_rate_decay_rounded_from_zero_trains_as_zero(sweep, sign):
    decay = np.arange(*sweep)[-1]
    assert np.sign(decay) == sign
    qtable, _ = run_short_training(learning_rate_decay=decay)
    assert np.array_equal(qtable, run_short_training(learning_rate_decay=0)[0])
    settings = Settings(learning_rate_decay=decay)
    assert learning_rate_at(0, 900, settings) == settings.learning_rate


def test_cli_compares_huge_seed_without_overflow(run_cli, get_error):
    seed = 10**400
    assert f"--seed {seed}\n" in run_cli(f"--seed {seed} --total-episodes 1")
    assert f"seed must be in [0, inf], got -{seed}" in get_error(f"--seed -{seed}")


def test_train_accepts_fraction():
    qtable, _ = run_short_training(gamma=Fraction(1, 2))
    assert np.array_equal(qtable, run_short_training(gamma=0.5)[0])


def test_train_accepts_numpy_scalars():
    settings = Settings(total_episodes=np.int64(3), gamma=np.float32(0.5))
    assert len(train(make_env(), settings, 0)[1]) == 3


@pytest.mark.parametrize("name", ["observation_space", "action_space"])
@pytest.mark.parametrize(
    "space", [Discrete(4, start=1), Discrete(4, start=-1), Text(1)], ids=str
)
def test_train_rejects_unsupported_space(name, space):
    env = make_env()
    setattr(env, name, space)
    with pytest.raises(ValueError, match=re.escape(f"Discrete from 0, got {space}")):
        train(env, Settings(), 0)


@pytest.mark.parametrize("name, default", vars(Settings()).items())
def test_help_describes_setting_and_default(get_help, name, default):
    flag = "--" + name.replace("_", "-")
    printed = re.search(rf"{flag} N \w.+? \(default: (.+?)\)", get_help())[1]
    meanings = {"max_steps": "fitted to the map", "initial_q": "the highest reward"}
    assert printed == (meanings[name] if default is None else str(default))
    assert name == "gamma" or f"--{name} " not in get_help()


def test_article_help_names_settings_that_it_changes(get_help):
    help_text = re.search(r"--article (.*?) --window", get_help())[1]
    words = re.findall(r"\w+", help_text)
    for name, default in vars(Settings()).items():
        assert (name in words) == (getattr(ARTICLE, name) != default)
