"""The values that a run prints, and their layout."""

import random
import re
from dataclasses import replace
from unittest.mock import DEFAULT, Mock

import numpy as np
import pytest
from environments import MAZE, configure_run, make_env

import qlearn

LAST_LINE = r"The greedy policy wins (\S+%) of episodes; the upper bound is (\S+%)\."
LEFT, DOWN, RIGHT, UP = range(4)


def test_printed_seed_reproduces_run(run_cli):
    output = run_cli("--total-episodes 20")
    assert run_cli("--total-episodes 20 " + re.search(r"--seed.*", output)[0]) == output


def test_default_seed_is_independent_of_global_generator():
    """In a notebook, runs share the global generator that each of them seeds."""
    seeds = set()
    for _ in range(5):
        random.seed(0)
        seeds.add(qlearn.make_parser().parse_args([]).seed)
    assert len(seeds) > 1


@pytest.mark.parametrize(
    "flags",
    [
        "--seed 99999999999999999999",
        "--total-episodes 1 --gamma 0",
        "--rewards 1e6 -1000000 -1000000",
        "--map SG",
        "--map GF/FF/SF --rewards 0 0 0",
        "--map SFG/GHS --gamma 1",
        "--map 8x8 --article",
        "--map S" + "F" * 62 + "G --total-episodes 2",
        "--map SF" + "/FF" * 62 + "/FG --total-episodes 2",
    ],
)
def test_output_is_ascii_within_80_columns(run_cli, flags):
    output = run_cli(f"--seed 0 --total-episodes 30 {flags}")
    lines = output.splitlines()
    assert all(line.isascii() and line.isprintable() for line in lines)
    assert max(map(len, lines)) <= 80
    assert re.findall(r"(?m)^Episode (\d)", output) == list("12345")
    assert re.fullmatch(LAST_LINE, lines[-1])


@pytest.mark.parametrize(
    "flag, dynamics", [("", "stochastic.* 33.3%"), ("--no-slip", "deterministic.* 100")]
)
def test_configuration_is_printed_before_training(run_cli, flag, dynamics):
    flags = "--total-episodes 1 --map GH/FS --rewards 3 -2 -0.5 --gamma 0.9999999"
    header = run_cli(f"--seed 7 {flags} {flag}").split("win rate")[0]
    assert "--seed 7\n\n  G H\n  F S\n" in header and re.search(dynamics, header)
    assert re.search(r"goal 3, hole -2, .* -0\.5", header)
    printed = {name: float(text) for name, text in re.findall(r"(\w+) = (\S+)", header)}
    assert printed == vars(configure_run(flags)[1])


@pytest.mark.parametrize("width, expected", [(39, " F" * 39), (40, " " + "F" * 40)])
def test_format_map_omits_separator_on_wide_map(width, expected):
    assert qlearn.format_map(np.full((1, width), "F")) == "\n " + expected


def test_score_of_single_episode_is_its_return(run_cli):
    output = run_cli("--seed 0 --total-episodes 1 --map SG --rewards 3 0 0")
    assert "Score over time: 3.000 " in output


def test_train_with_progress_returns_partial_result_on_interrupt():
    settings = replace(qlearn.ARTICLE, total_episodes=30, initial_q=1)
    expected, expected_rewards = qlearn.train(make_env("SFG"), settings, 0)
    env = make_env("SFG")
    resets = [DEFAULT] * 31 + [KeyboardInterrupt]  # one to seed, then one per episode
    env.reset = Mock(wraps=env.reset, side_effect=resets)
    settings.total_episodes = 1000
    qtable, rewards = qlearn.train_with_progress(env, settings, 0)
    assert np.array_equal(qtable[:2], expected[:2]) and rewards == expected_rewards


def parse_progress_rows(output):
    return [line.split() for line in output.splitlines() if "%" in line]


def test_progress_rows_match_training_history(capsys):
    """The goal's reward is -1, so a win is not a positive reward."""
    env, settings = configure_run("--map HSG --rewards -1 1 0 --total-episodes 100")
    report = Mock()
    qlearn.train(env, settings, 0, report)
    learning_rates = [call.args[4] for call in report.call_args_list]
    _, rewards = qlearn.train_with_progress(env, settings, 0)
    output = capsys.readouterr().out
    rows = parse_progress_rows(output)
    assert len(rows) == 10
    for index, (episodes, epsilon, learning_rate, win_rate, *bar) in enumerate(rows):
        start, end = index**2, (index + 1) ** 2
        expected = np.mean(np.array(rewards[start:end]) == -1)
        assert (int(episodes), win_rate) == (end, f"{expected:.1%}")
        assert epsilon == f"{qlearn.epsilon_at(end - 1, settings):.3f}"
        assert learning_rate == f"{np.mean(learning_rates[start:end]):.3f}"
        assert "".join(bar) == "#" * round(30 * expected)
    assert re.search(rf"Score over time: {np.mean(rewards):.3f} .* 100 ", output)


@pytest.mark.parametrize("seed", range(3))
def test_progress_learning_rate_decreases(capsys, seed):
    qlearn.train_with_progress(*configure_run("--total-episodes 2000"), seed)
    rates = [float(row[2]) for row in parse_progress_rows(capsys.readouterr().out)]
    assert len(rates) == 10 and rates == sorted(rates, reverse=True)
    assert rates[0] > rates[-1]


def test_progress_legend_defines_both_rates(run_cli):
    paragraphs = run_cli("--seed 0 --total-episodes 1").split("\n\n")
    [legend] = [text for text in paragraphs if "since the previous row" in text]
    assert "learning rate is the mean" in legend and "win rate is the" in legend


@pytest.mark.parametrize(
    "rows, action_name, policy_row",
    [
        ("HHH GSH HHH", "Left", "G < H"),
        ("HHH HSH HGH", "Down", "H v H"),
        ("HHH HSG HHH", "Right", "H > G"),
        ("HGH HSH HHH", "Up", "H ^ H"),
    ],
)
def test_qtable_frames_and_policy_agree(run_cli, rows, action_name, policy_row):
    output = run_cli(f"--seed 0 --total-episodes 100 --no-slip --map {rows}")
    columns = re.search(r"state  row  col(.*)", output)[1].split()
    start_row = re.search(r"(?m)^ +4 +1 +1 (.*)", output)[1].split()
    assert columns[start_row.index("1.000")] == action_name
    assert re.findall(r"Start +(\w+)", output) == [action_name] * 5
    assert f"\n  {policy_row}\n" in output.split("The greedy policy: ")[1]


def test_qtable_and_policy_omit_terminal_states(capsys):
    env, settings = configure_run("--map SH/FG --max-steps 2")
    qtable = np.array([[0, 0.5, 0.25, 0], [9, 9, 9, 9], [1, 0, 0, 0], [9, 9, 9, 9]])
    qlearn.print_qtable(env, qtable)
    qlearn.print_result(env, settings, qtable, [])
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[4:6] == ["0 0 0 0.000 0.500 0.250 0.000", "1 0 1 hole"]
    assert lines[6:8] == ["2 1 0 1.000 0.000 0.000 0.000", "3 1 1 goal"]
    assert lines[11:13] == ["v H", "< G"]
    assert re.fullmatch(LAST_LINE, lines[-1]).groups() == ("0.0%", "11.1%")


def test_last_screen_contains_policy_advice_and_result(run_cli):
    output = run_cli("--seed 0 --total-episodes 300 --map 8x8 --gamma 1")
    assert output.index("The Q-table") < output.index("Episode 1")
    last_screen = "\n".join(output.splitlines()[-23:])  # the prompt is line 24
    _, policy, advice, result = last_screen.split("greedy policy: ")[1].split("\n\n")
    assert re.fullmatch(r"[<v>^HG\s]+", policy) and "gamma" in advice
    assert re.fullmatch(LAST_LINE, result)


@pytest.mark.parametrize(
    "state, outcome, frame",
    [(3, "goal", "HS.@"), (0, "hole", "@S.G"), (1, "truncated", "H@.G")],
)
def test_print_trajectories_marks_slip_and_outcome(capsys, state, outcome, frame):
    qlearn.print_trajectories(make_env("HSFG"), [[(1, RIGHT, 0, 2), (2, UP, 0, state)]])
    assert capsys.readouterr().out.splitlines()[5:] == [
        f"Episode 1: {outcome} at step 2",
        "",
        "Start     Right     Up",
        "                    slip",
        f"H@.G      HS@G      {frame}",
    ]


def test_print_trajectories_explains_move_into_edge(capsys):
    env = make_env("SG", "--no-slip --max-steps 1")
    qlearn.print_trajectories(env, [qlearn.play(env, np.zeros((2, 4)))])
    legend, _, frames = capsys.readouterr().out.split("\n\n", maxsplit=2)
    assert "edge leaves the agent where it is" in legend
    assert frames.split() == ["Start", "Left", "@G", "@G"]


def test_print_trajectories_prints_every_step_in_rows_of_eight(run_cli):
    output = run_cli(f"--seed 0 --total-episodes 300 --no-slip --map '{MAZE}'")
    for episode in output.split("\nEpisode ")[1:]:
        assert episode.count("@") == 1 + int(re.search(r"step (\d+)", episode)[1])
        assert len(episode.splitlines()[2].split()) == 8 and "slip" not in episode


@pytest.mark.parametrize(
    "row, col, top, left", [(0, 0, 0, 0), (10, 20, 6, 16), (19, 29, 12, 22)]
)
def test_format_frame_crops_around_agent(row, col, top, left):
    tiles = np.random.default_rng(0).choice(list("SHG"), size=(20, 30))
    expected = tiles.copy()
    expected[row, col] = "@"
    frame = qlearn.format_frame(tiles, row * 30 + col)
    assert [list(line) for line in frame] == expected[top:, left:][:8, :8].tolist()
