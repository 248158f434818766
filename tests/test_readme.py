"""The README's output, examples, commands and names match the program."""

import math
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from benchmark import FIXES
from edits import write_script
from environments import configure_run, train_with_flags
from gymnasium.envs.toy_text import frozen_lake
from reference import compute_expected_return

import qlearn

ROOT = Path(qlearn.__file__).parent
README = (ROOT / "README.md").read_text(encoding="utf-8")
[EXCERPT] = re.findall(r"(?s)```text\n(.*?)```", README)
EXAMPLES = re.findall(r"(?s)```python\n(.*?)```", README)
LAKE_EXAMPLE, ANSWER_KEY_EXAMPLE, TAXI_EXAMPLE = EXAMPLES


def test_excerpt_matches_output(run_cli):
    output = run_cli(re.search(r"run with `(--seed \d+)`", README)[1])
    for part in EXCERPT.split("[...]\n"):
        assert part in output


@pytest.mark.parametrize("episode", [1, 2])
def test_worked_update_matches_output(run_cli, episode):
    flags = re.search(r"qlearn.py (--article --no-slip --map SFG .*)`", README)[1]
    output = run_cli(f"{flags} --total-episodes {episode}")
    printed = [float(q) for q in re.findall(r"(?m) (\S+) +0\.000$", output)]
    row = re.search(rf"(?m)^\| {episode} \| (.*\*\*) \|$", README)[1]
    for cell, q in zip(row.split(" | "), printed, strict=True):
        expression, result = cell.replace("×", "*").replace("−", "-").split(" = ")
        assert eval(expression) == pytest.approx(q) == float(result.strip("*"))


@pytest.mark.parametrize("text", [README, qlearn.__doc__], ids=["README", "glossary"])
def test_discounted_return_formula_matches_qtable(text):
    [formula] = re.findall(r"(?i)discounted return\W+(?:is `)?(r1.*?) \+ \.\.\.", text)
    flags = "--no-slip --map SFFG --rewards 5 0 -1 --gamma 0.9 --total-episodes 500"
    env, qtable, _ = train_with_flags(flags, seed=0)
    r1, r2, r3 = (reward for _, _, reward, _ in qlearn.play(env, qtable))
    expected = eval(formula, {"r1": r1, "r2": r2, "r3": r3, "gamma": 0.9})
    assert qtable[0].max() == pytest.approx(expected)


def test_notebook_command_installs_requirements():
    packages = re.search(r"`%pip install (.*?)`", README)[1].replace('"', "")
    assert packages.split() == (ROOT / "requirements.txt").read_text().split()


def find_flag_sets():
    """Return the script's flags from each code span, commands and main("...") too."""
    text = re.sub(r'main\("(.*?)"\)', r"\1", README)
    spans = re.findall(r"`+([^`]*)`+", text)
    spans = [span for span in spans if "--" in span and "benchmark.py" not in span]
    return sorted({span[span.index("--") :] for span in spans})


@pytest.mark.parametrize("flags", find_flag_sets())
def test_flag_set_parses(flags):
    parser = qlearn.make_parser()
    parser.allow_abbrev = False  # a truncated name is a misspelling too
    argv = shlex.split(flags)
    if len(argv) == 1:  # the README may name a flag without its value
        assert flags in parser.format_help().split()
    else:
        qlearn.configure_run(parser.parse_args(argv))  # raises for an invalid value


def test_three_changes_give_defaults():
    assert all(f"`{fix}`" in README for fix in FIXES)
    assert configure_run(" ".join(FIXES))[1] == configure_run()[1]


def test_frozen_lake_example_prints_its_comment(capsys, monkeypatch):
    monkeypatch.setattr(qlearn, "REWARDS", [0, -1, -0.01])  # the example has its own
    exec(LAKE_EXAMPLE, {})
    expected = LAKE_EXAMPLE.split("# ")[-1].strip().split(", ")
    assert capsys.readouterr().out.splitlines() == expected


def test_answer_key_example_runs_from_project_directory():
    """A new process has none of the directories that pytest adds to sys.path."""
    evaluation = "print(win_chance(env, optimal_qtable))"
    source = LAKE_EXAMPLE + ANSWER_KEY_EXAMPLE + evaluation
    output = subprocess.check_output([sys.executable, "-c", source], cwd=ROOT)
    assert float(output.split()[-1]) == pytest.approx(0.7402, abs=5e-5)


def test_taxi_example_prints_its_comment_and_tolerates_fewer_episodes(capsys):
    exec(TAXI_EXAMPLE, {})
    assert capsys.readouterr().out == TAXI_EXAMPLE.split("# ")[-1]
    names = {}
    exec(TAXI_EXAMPLE.replace("Settings(", "Settings(total_episodes=2000, "), names)
    assert len(names["rewards"]) == 2000
    assert compute_expected_return(names["env"], names["qtable"], 200) >= 7


def test_random_map_is_reproducible_and_learnable():
    call = re.search(r"`(generate_random_map\(.*?\))`", README)[1]
    rows = eval(call, vars(frozen_lake))
    assert rows == eval(call, vars(frozen_lake))
    env = qlearn.make_lake(rows, 100, True, [1, 0, 0])
    qtable, _ = qlearn.train(env, qlearn.Settings(total_episodes=2000), 0)
    assert qlearn.win_chance(env, qtable) > 0.8 * qlearn.win_chance(env) > 0


def test_changelog_edit_reproduces_uncapped_release(run_cli, tmp_path):
    last_line = re.search(r"end\s+`learning_rate_at`\s+with\s+`(.*?)`", README)[1]
    main = write_script(tmp_path, (r"return min\(rate, cap\)", last_line))
    output = run_cli("--seed 9 --total-episodes 300", main)
    assert "Score over time: 0.183 " in output  # both as that release printed them
    assert "0.825       0.823       0.823       0.822\n" in output


def test_tie_breaking_edit_ends_all_zero_qtables(run_cli, tmp_path):
    expression = re.search(r"`(rng\.choice.*?)`", README)[1]
    main = write_script(tmp_path, (r"int\(.*\)(?=  # exploitation)", expression))
    runs = [f"--article --total-episodes 1000 --seed {seed}" for seed in range(10)]
    assert sum("all zeros" in run_cli(flags) for flags in runs) >= 3
    assert not any("all zeros" in run_cli(flags, main) for flags in runs)


def test_cap_formula_matches_learning_rate():
    [formula] = re.findall(r"`([^`]*sqrt[^`]*)`", README)
    expected = eval(formula, {"sqrt": math.sqrt, "visits": 900})
    assert qlearn.learning_rate_at(0, 900, qlearn.Settings()) == expected


def test_names_and_links_exist():
    steps = re.findall(r"(?m)^\| \d \| .* \| (`.*`) \|$", README)
    assert len(steps) == 5
    assert set(re.findall(r"\w+", " ".join(steps))) <= set(vars(qlearn))
    assert all((ROOT / link).is_file() for link in re.findall(r"\]\((.*?)\)", README))
