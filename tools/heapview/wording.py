"""Causes and cures, in the words that the device prints."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "gc" / "debug" / "inspect" / "wording.h"


@cache
def formats() -> dict[str, str]:
    text = SOURCE.read_text(encoding="ascii").replace("\\\n", "")
    return {
        name: "".join(re.findall(r'"([^"]*)"', literals)).replace("%zu", "%d")
        for name, literals in re.findall(r"^#define SNUG_(\w+) (.*)$", text, re.M)
    }


def cause(name: str, *values: object) -> str:
    return formats()[f"CAUSE_{name}"] % values


def cure(name: str, *values: object) -> str:
    return formats()[f"CURE_{name}"] % values
