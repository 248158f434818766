"""Edited copies of the script. An edit is a pattern that matches once, and its text."""

import re
import runpy
from pathlib import Path

import qlearn

SOURCE = Path(qlearn.__file__).read_text(encoding="utf-8")
GYM_MAKE_PATTERN = r"(?s)gym\.make\(.*?^    \)"


def edit_setting(name, value):
    return rf"^(    {name}: [^=\n]* = )\S+", rf"\g<1>{value}"


def add_setting(text):
    return r"^(?=    gamma: )", f"    extra: {text}\n"


def edit_constant(name, value):
    return rf"^{name} = (\[[^]]*\]|\w+)", f"{name} = {value}"


def edit_option(name, text):
    """Replace one keyword argument of gym.make."""
    return rf"^        {name}=.+,", f"        {text},"


def add_option(text):
    return edit_option("desc", f"desc=parse_map(rows), {text}")


def replace_options(arguments):
    return GYM_MAKE_PATTERN, f"gym.make({arguments})"


def apply_edits(*edits, source=SOURCE):
    for pattern, text in edits:
        source, match_count = re.subn(pattern, text, source, flags=re.MULTILINE)
        assert match_count == 1
    return source


def write_script(directory, *edits, source=SOURCE):
    """Write an edited copy, and return a function that runs it as a script."""
    script = directory / "qlearn.py"
    script.write_text(apply_edits(*edits, source=source), encoding="utf-8")
    return lambda: runpy.run_path(str(script), run_name="__main__")
