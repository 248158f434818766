"""However a map is written, parsing gives that map or an error, never another map."""

import csv
import json
import random
import shlex

import numpy as np
import pytest
from environments import make_env
from gymnasium.envs.toy_text.frozen_lake import MAPS

from qlearn import make_lake, parse_map, win_chance


def generate_spellings(rows):
    for separator in [*" \t,/;\n", "  ", ", ", "، ", " / ", "\r\n", r"\n"]:
        yield separator.join(rows)
    yield " ".join(rows).replace("F", ".")
    yield "\ufeff" + "\r\n".join(rows) + "\r\n\r\n"
    yield from [str(rows), str(tuple(rows)), json.dumps(rows, indent=4)]
    yield "[" + ", ".join(f"“{row}”" for row in rows) + ",]"
    yield ", ".join(f"‘{row}’" for row in rows)
    if len(rows) > 1:  # one line of single letters does not say where its rows end
        yield str([list(row) for row in rows])
        yield str(tuple(tuple(row) for row in rows))
        for separator in [" ", "\t", ",", ", ", "،", ";", "; "]:
            for row_separator in ["\n", "\r\n", " / ", "\n    "]:
                yield row_separator.join(separator.join(row) for row in rows)
        for separator in [" ", ",", ",\t"]:
            yield "\n\t".join(separator.join(row) for row in rows)
        for separator in [" ", "\t", ",", ", ", "،"]:
            for row_separator in [";", "; ", " ; ", ";\n"]:
                text = row_separator.join(separator.join(row) for row in rows)
                yield from [text, f"{text};\n", f"[{text}]"]
                yield text.replace(";", ";\n", 1)  # several rows on the last line


def test_parse_map_gives_same_rows_for_every_spelling():
    rng = random.Random(0)
    for _ in range(200):
        height, width = rng.randint(1, 8), rng.randint(2, 8)
        tiles = ["S", "G", *rng.choices("SFFFHG", k=height * width - 2)]
        rng.shuffle(tiles)
        rows = ["".join(tiles[n : n + width]) for n in range(0, len(tiles), width)]
        for text in generate_spellings(rows):
            mixed_case = "".join(rng.choice([c, c.lower()]) for c in text)
            assert parse_map(mixed_case) == rows, mixed_case


@pytest.mark.parametrize("rows", [["SFF", "FHG"], ["SFG"]], ids=str)
def test_make_lake_accepts_lists_bytes_and_arrays(rows):
    grid, encoded = [list(row) for row in rows], [row.encode() for row in rows]
    arrays = [np.array(rows), np.array(grid), np.array(encoded), np.array(rows, "c")]
    for map_spec in [rows, tuple(rows), grid, encoded, *arrays, arrays[-1].tolist()]:
        tiles = make_lake(map_spec, 100, True, [1, 0, 0]).unwrapped.desc
        assert [row.tobytes().decode() for row in tiles] == rows


@pytest.mark.parametrize(
    "text",
    [
        "SFFF,FHFH,FFFH,HFFG",
        "SFFF, FHFH, FFFH, HFFG,",
        "SFFF,FHFH\nFFFH,HFFG",
        "sfff,fhfh,fffh,hffg",
        "S,F,F,F;\nFHFH,FFFH\nH,F,F,G ",  # "F;" and "G " are one tile each
    ],
)
def test_parse_map_reads_cell_of_several_letters_as_row(text):
    assert parse_map(list(csv.reader(text.splitlines()))) == MAPS["4x4"]


def test_parse_map_reads_cell_of_two_letters_as_row():
    assert parse_map([["SF", "FG"]]) == parse_map([["S.", ".G"]]) == ["SF", "FG"]
    with pytest.raises(ValueError, match="row 2 has length 2, but row 1 has 1"):
        parse_map([["S", "FG"]])


def test_parse_map_accepts_map_name():
    assert parse_map(" 8X8 ") == parse_map(["8x8"]) == MAPS["8x8"]


def generate_grids(text):
    """Yield the grid in every format that has cells. An underscore is an empty cell."""
    grid = [[cell.strip("_") for cell in row] for row in text.split()]
    yield from [grid, str(grid), [[cell or " " for cell in row] for row in grid]]
    for separator in [",", ", ", "،", ";", "\t", '","']:
        yield "\n".join(separator.join(row) for row in grid)
    for quote in ["", '"']:  # a CSV file that starts with a byte order mark
        lines = [",".join(quote + cell + quote for cell in row) for row in grid]
        file_text = "\ufeff" + "\r\n".join(lines)
        cells = list(csv.reader(file_text.splitlines()))
        yield from [file_text, file_text.splitlines(), cells]
        if len({len(row) for row in cells}) == 1:  # an array cannot be ragged
            yield np.array(cells)


@pytest.mark.parametrize(
    "text, row_number",
    [("S_FF FF_G", 1), ("SFF F_G", 2), ("S_F F_G", 1), ("_SF FG_", 1), ("SFF FG_", 2)],
)
def test_parse_map_rejects_empty_cell(text, row_number):
    for map_spec in generate_grids(text):
        with pytest.raises(ValueError, match=f"cell is empty in map row {row_number}"):
            parse_map(map_spec)


@pytest.mark.parametrize("text", ["SF__ FG__", "SF __ FG __", "___ _SF _FG", "SF_ FG"])
def test_parse_map_ignores_empty_rows_and_margins(text):
    for map_spec in generate_grids(text):
        assert parse_map(map_spec) == ["SF", "FG"]


@pytest.mark.parametrize("char", "X0|-_*#@{}=:\\\ufeff\u200c…")
def test_parse_map_rejects_stray_character(char):
    for text in [f"SF{char}F FHF FFG", f"SFF {char} FFG", f"S F{char}\nF G{char}"]:
        with pytest.raises(ValueError, match="unknown tile"):
            parse_map(text)


def test_parse_map_rejects_grid_of_digits():
    with pytest.raises(ValueError, match="'2' in map row 1"):
        parse_map([[2, 0], [1, 3]])


@pytest.mark.parametrize(
    "text, expected",
    [
        ("SF XG", "'X' in map row 2"),
        ("SFF FF0G", "'0' in map row 2"),
        ("5x5", "4x4 or 8x8"),
        (" ", "start (S) and a goal (G), got only []"),
        ("FG", "got only ['F', 'G']"),
        ("SF", "got only ['F', 'S']"),
        ("SFFHFFHFG", "max_steps=225 on a map of height 1 and width 9"),
        ("SHF HFG", "max_steps=75 on a map of height 2 and width 3"),
        ("S F F, F F F, F F G", "height 9 and width 1"),
        (json.dumps([list("SF"), list("FG")], indent=2), "height 4 and width 1"),
        ("S;F;G", "height 3 and width 1"),
        ("SFF FFF FG", "row 3 has length 2, but row 1 has 3"),
        ("S F F; F H; F F G", "row 2 has length 2, but row 1 has 3"),
        ("S,,F,F\nF,F,,G", "cell is empty"),
        ("S" + "G" * 64, "height 1 and width 65; write up to 64 equal rows of 2 to 64"),
        ("SF" + "/FG" * 64, "height 65 and width 2"),
        ("SG" * 5000 + "X", "'X' in map row 1"),
    ],
    ids=lambda text: text[:20],
)
def test_cli_rejects_invalid_map_with_short_message(get_error, text, expected):
    message = get_error("--map " + shlex.quote(text))
    assert expected in message and len(message) < 160


def test_reachability_survives_underflow_of_win_probability():
    lane, open_right, open_left = "F" * 64, "H" * 63 + "F", "F" + "H" * 63
    rows = ["S" + lane[1:], *[open_right, lane, open_left, lane] * 6]
    corridor = " ".join([*rows, open_right, "G" + lane[1:]])
    assert win_chance(make_env(corridor, "--max-steps 1600")) == 0
    assert win_chance(make_env(corridor, "--max-steps 1600 --no-slip")) == 1
