"""Edits that a reader might make, each on a copy of the script."""

import ast
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from edits import (
    GYM_MAKE_PATTERN,
    SOURCE,
    add_option,
    add_setting,
    edit_constant,
    edit_option,
    edit_setting,
    replace_options,
    write_script,
)
from environments import configure_run

import qlearn

SHORT_RUN = "--seed 0 --total-episodes 100"
EDITED_VALUES = {
    "total_episodes": 150,
    "learning_rate": 0.3,
    "max_steps": 150,
    "gamma": 0.9,
    "max_epsilon": 0.5,
    "min_epsilon": 0.2,
    "decay_rate": 0.05,
    "learning_rate_decay": 0,
    "initial_q": 0,
}


@pytest.fixture
def run_copy(run_cli, tmp_path):
    """Return the output of an edited copy, which must reach its last line."""

    def run_script(*edits, flags="", prefix=SHORT_RUN):
        output = run_cli(f"{prefix} {flags}", write_script(tmp_path, *edits))
        assert output.splitlines()[-1].startswith("The greedy policy wins")
        return output

    return run_script


@pytest.mark.parametrize("name", vars(qlearn.Settings()))
def test_edited_setting_equals_flag(run_copy, name):
    edits = edit_setting("total_episodes", 100), edit_setting(name, EDITED_VALUES[name])
    output = run_copy(*edits, prefix="--seed 0")
    assert output == run_copy(flags=f"--{name} {EDITED_VALUES[name]}")
    assert output.split("win rate\n")[1] != run_copy().split("win rate\n")[1]


@pytest.mark.parametrize(
    "edit, flags",
    [
        (('"FHFH"', '"FFFH"'), "--map SFFF FFFH FFFH HFFG"),
        (edit_constant("MAP", '"8x8"'), "--map 8x8"),
        (edit_constant("MAP", 'np.array(["SFF", "FHG"], dtype="c")'), "--map SFF FHG"),
        (edit_constant("IS_SLIPPERY", False), "--no-slip"),
        (edit_constant("REWARDS", [10, -10, -1]), "--rewards 10 -10 -1"),
        (edit_option("desc", 'map_name="8x8"'), "--map 8x8"),
        (edit_option("desc", 'desc=["SFF", "FFG"]'), "--map SFF FFG"),
        (edit_option("is_slippery", "is_slippery=False"), "--no-slip"),
        (("reward_schedule=rewards", "reward_schedule=(5, -1, 0)"), "--rewards 5 -1 0"),
        (("episode_steps=max_steps", "episode_steps=300"), "--max-steps 300"),
        (("episode_steps=max_steps", "episode_steps=-1"), "--max-steps 100000"),
        (add_option("success_rate=1"), "--no-slip"),
        (replace_options('"FrozenLake8x8-v1"'), "--map 8x8"),
    ],
    ids=str,
)
def test_edited_environment_equals_flag(run_copy, edit, flags):
    assert run_copy(edit) == run_copy(flags=flags) != run_copy()


def test_update_tests_pass_with_every_setting_edited(tmp_path):
    edits = [edit_setting(name, value) for name, value in EDITED_VALUES.items()]
    write_script(tmp_path, *edits, (r"^ARTICLE = .*", "ARTICLE = Settings()"))
    shutil.copy(Path(__file__).with_name("test_update.py"), tmp_path)
    assert subprocess.call([sys.executable, "-m", "pytest"], cwd=tmp_path) == 0


def test_flags_override_edited_constants(run_copy):
    edits = edit_constant("MAP", ["SG"]), edit_constant("REWARDS", [5, 5, 5])
    assert run_copy(*edits, flags="--map 4x4 --rewards 1 0 0") == run_copy()


def test_output_describes_environment_that_ignores_flags(run_copy):
    flags = "--map 8x8 --no-slip --rewards 5 -1 0"
    assert run_copy(replace_options('"FrozenLake-v1"'), flags=flags) == run_copy()


def test_output_ignores_higher_outer_step_limit(run_copy):
    edit = GYM_MAKE_PATTERN, r"gym.wrappers.TimeLimit(\g<0>, 1000)"
    assert run_copy(edit) == run_copy()


def test_output_follows_edited_success_rate(run_copy):
    output = run_copy(add_option("success_rate=0.8"), flags="--map SG --max-steps 1")
    assert re.search(r"stochastic.* 80\.0%", output) and output.endswith(" 80.0%.\n")


def test_ansi_rendering_can_be_printed(run_copy):
    edit = r"^( +)trajectory\.append.*", r"\g<0>\n\1print(env.render())"
    output = run_copy(add_option('render_mode="ansi"'), edit, flags="--no-slip")
    assert output.count("\x1b[41mG") == 5  # the agent, in red, on the goal


@pytest.mark.parametrize(
    "value, flags, expected",
    [
        ("1", "", 1),
        ("0", "", 0),
        ("100", "--initial-q 0", 0),
        ("100", "--article", 0),
        ("None", "", 100),
        ("None", "--rewards -3 -9 -1", -1),
        ("max(REWARDS) / 2", "", 50),
    ],
)
def test_initial_q_precedence(run_copy, value, flags, expected):
    edits = edit_constant("REWARDS", [100, -100, -1]), edit_setting("initial_q", value)
    assert f"initial_q = {expected}\n" in run_copy(*edits, flags=flags)


@pytest.mark.parametrize("success_rate, expected", [(0.5, 40), (1, 20)])
def test_large_map_multiplies_edited_episodes(run_copy, success_rate, expected):
    edits = edit_setting("total_episodes", 5), add_option(f"{success_rate=}")
    output = run_copy(*edits, prefix="--seed 0 --map " + f"SG{'H' * 30} " * 16)
    assert f"total_episodes = {expected}\n" in output
    assert f"of {expected} episodes" in output


@pytest.mark.parametrize(
    "field, flags, expected",
    [
        ("int = 5", "--extra 3", 3),
        ("int | None = None", "--extra 3", 3),
        ("float = 5", "--extra 3.5", 3.5),
        ("str = 'five'", "--extra=a_b", "a_b"),
        ("str = 'five'", "--extra a_b", "a_b"),
        ("bool = True", "", True),
    ],
)
def test_new_setting_is_parsed_and_printed(run_copy, field, flags, expected):
    edit = r"^(?=    rewards = \[\])", "    print(f'{settings.extra=}')\n"
    output = run_copy(add_setting(field), edit, flags=flags)
    assert f"  extra = {expected}\n" in output and f"extra={expected!r}\n" in output


@pytest.mark.parametrize(
    "edit, expected",
    [
        (edit_setting("initial_q", 0), "(default: 0)"),
        (add_setting("int | None = None"), "--extra N (default: not set)"),
        (add_setting('str = "5%"'), "--extra N (default: 5%)"),
    ],
)
def test_help_follows_edited_default(get_help, tmp_path, edit, expected):
    assert expected in get_help(write_script(tmp_path, edit))


def test_reformatting_changes_neither_run_nor_help(run_cli, get_help, tmp_path):
    main = write_script(tmp_path, source=ast.unparse(ast.parse(SOURCE)))
    assert run_cli(SHORT_RUN, main) == run_cli(SHORT_RUN)
    assert get_help(main) == get_help()


def test_article_flag_keeps_other_edited_settings(run_copy):
    edits = edit_setting("learning_rate", 0.3), edit_setting("gamma", 0.5)
    expected = run_copy(flags="--article --learning-rate 0.3")
    assert run_copy(*edits, flags="--article") == expected


@pytest.mark.parametrize(
    "edit",
    [
        (r"rng\.randrange\(action_size\)", "env.action_space.sample()"),
        (r"rng\.random\(\)", "random.uniform(0, 1)"),
        (r"rng\.random\(\)", "np.random.random()"),
    ],
)
def test_seed_reproduces_edited_exploration(run_copy, edit):
    assert run_copy(edit) == run_copy(edit) != run_copy()


def test_global_generators_differ_from_agent_and_environment():
    env, _ = configure_run("--seed 0")
    assert random.random() != random.Random(0).random()
    assert env.action_space.np_random.random() != np.random.default_rng(0).random()


def test_reward_shaping_changes_score_but_not_environment_rewards(run_copy):
    penalty = (
        r"^( +)next_value = ",
        r"\1if terminated and not reward: reward = -1\n\g<0>",
    )
    wrapper = GYM_MAKE_PATTERN, r"gym.wrappers.ClipReward(\g<0>, -2, -1)"
    for output in [run_copy(penalty), run_copy(wrapper)]:
        assert "goal 1, hole 0," in output and "Score over time: -" in output


def test_progress_prints_edited_epsilon_and_learning_rate(run_copy):
    edits = (r"= epsilon_at\(.*", "= 0.25"), (r"= learning_rate_at\(.*", "= 0.5")
    rows = re.findall(r"(\S+) +(\S+) +\S+%  ", run_copy(*edits))
    assert rows == [("0.250", "0.500")] * 10


@pytest.mark.parametrize(
    "edit, expected",
    [
        (edit_setting("total_episodes", "10,000"), "total_episodes must be an integer"),
        (edit_constant("REWARDS", [1, -1]), "rewards must be 3 numbers"),
        (('"FHFH",', '"FHFH"'), "row 2 has length 8, but row 1 has 4"),
        (("episode_steps=max_steps", "episode_steps=100_001"), "got 100001"),
        (add_option("success_rate=1.001"), "success_rate must be in [0, 1], got 1.001"),
        (add_option("success_rate=-0.001"), "got -0.001"),
        (edit_option("desc", 'desc=["SHG"]'), "height 1 and width 3"),
    ],
)
def test_invalid_edit_is_rejected(get_error, tmp_path, edit, expected):
    assert expected in get_error(main=write_script(tmp_path, edit))
