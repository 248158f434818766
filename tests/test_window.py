"""--window, on SDL's dummy video driver."""

from unittest.mock import Mock

import pytest
from edits import add_option, write_script
from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv

pygame = pytest.importorskip("pygame")

FLAGS = "--map HSFG --no-slip --seed 0 --total-episodes 100"


@pytest.fixture(autouse=True)
def use_dummy_driver(monkeypatch):
    pygame.quit()  # SDL reads SDL_VIDEODRIVER only when it initializes
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setitem(FrozenLakeEnv.metadata, "render_fps", 0)
    monkeypatch.setattr(pygame.time, "wait", Mock())


def test_window_renders_only_greedy_episodes(run_cli, monkeypatch, tmp_path):
    rendered_states, render = [], FrozenLakeEnv.render

    def record_state(lake):
        rendered_states.append(lake.s)
        render(lake)

    monkeypatch.setattr(FrozenLakeEnv, "render", record_state)
    human_mode = write_script(tmp_path, add_option('render_mode="human"'))
    assert run_cli(f"{FLAGS} --window") == run_cli(FLAGS, human_mode) == run_cli(FLAGS)
    assert rendered_states == [1, 2, 3] * 10  # five episodes in each of two windows
    assert pygame.time.wait.call_count == 10
    assert not pygame.display.get_init()


@pytest.mark.parametrize(
    "stop", [lambda: pygame.event.post(pygame.Event(pygame.QUIT)), KeyboardInterrupt]
)
def test_window_stops_on_close_button_or_interrupt(run_cli, monkeypatch, stop):
    monkeypatch.setattr(pygame.display, "update", Mock(side_effect=stop))
    assert run_cli(f"{FLAGS} --window") == run_cli(FLAGS)
    assert pygame.display.update.call_count == 1
    assert stop is KeyboardInterrupt or not pygame.display.get_init()


def test_window_exits_with_error_without_display(run_cli, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "offscreen")
    with pytest.raises(SystemExit, match="--window .*no display$"):  # exit code 1
        run_cli(f"{FLAGS} --window")
    assert pygame.time.wait.call_count == 0
