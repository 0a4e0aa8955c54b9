"""Renders a JSON list of cases from stdin with Jinja2. A failure gives null."""

import json
import sys
import warnings
from typing import Any

import jinja2


def render(case: dict[str, Any]) -> str | None:
    loader = jinja2.DictLoader(case.get("files") or {})
    try:
        template = jinja2.Environment(loader=loader).from_string(case["template"])
        return template.render(case["context"])
    except Exception:  # noqa: BLE001 - any failure is the answer "an error"
        return None


warnings.simplefilter("ignore")
json.dump([render(case) for case in json.load(sys.stdin)], sys.stdout)
