"""Reads a JSON list of YAML texts from stdin with PyYAML. A failure gives null."""

import json
import math
import sys
from typing import Any

import yaml


def describe(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{describe(k)}={describe(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(describe, value)) + "]"
    if isinstance(value, str):
        return f"<{value}>"
    if isinstance(value, float):
        return f"float {value:.17e}" if math.isfinite(value) else f"float {value}"
    if hasattr(value, "isoformat"):
        return f"time {value.isoformat()}"
    return json.dumps(value)


def read(text: str) -> str | None:
    try:
        return describe(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except (yaml.YAMLError, ValueError):
        return None


json.dump([read(text) for text in json.load(sys.stdin)], sys.stdout)
