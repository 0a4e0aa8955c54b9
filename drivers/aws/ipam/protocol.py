"""Reads the requests of the ipam and elastic scripts, and writes their replies."""

from __future__ import annotations

import base64
import json
import os
import sys
from collections.abc import Callable
from typing import Any
from xml.etree import ElementTree

Attributes = dict[str, str]


class Failure(Exception):
    """A fault whose message tells the user all there is to know."""


def run(script: Callable[[], None]) -> None:
    """Runs a script, and turns a Failure into one line on stderr and status 1."""
    try:
        script()
    except Failure as failure:
        sys.exit(str(failure))


def ipam_request() -> tuple[Attributes, Attributes]:
    """Returns the AR and the ADDRESS of the request on stdin."""
    try:
        root = ElementTree.fromstring(base64.b64decode(sys.stdin.read()))
    except (ValueError, ElementTree.ParseError) as error:
        raise Failure(f"stdin is not an IPAM request, which is XML in Base64: {error}") from error

    def section(name: str) -> Attributes:
        return {child.tag: child.text or "" for child in root.iterfind(f"{name}/*")}

    return section("AR"), section("ADDRESS")


def elastic_request() -> dict[str, Any]:
    """Returns the request on stdin, which also holds the provision and the provider."""
    return _json_object(sys.stdin.buffer.read(), "stdin", "ip", "external_ip", "range", "host", "provision", "provider")


def context() -> dict[str, Any]:
    """Returns the provision and the provider, which only oneform can supply."""
    path = os.environ.get("ONEFORM_CONTEXT")
    if not path:
        raise Failure("this script needs ONEFORM_CONTEXT from oneform, so OpenNebula cannot manage Elastic IPs")
    try:
        with open(path, "rb") as file:
            return _json_object(file.read(), "ONEFORM_CONTEXT", "provision", "provider")
    except OSError as error:
        raise Failure(f"ONEFORM_CONTEXT cannot be read: {error}") from error


def _json_object(data: bytes, source: str, *keys: str) -> dict[str, Any]:
    try:
        value = json.loads(data)
    except ValueError as error:
        raise Failure(f"{source} is not JSON: {error}") from error
    if not isinstance(value, dict) or not all(value.get(key) for key in keys):
        raise Failure(f"{source} must be a JSON object with {', '.join(keys)}")
    return value


def require_one(attributes: Attributes) -> None:
    """Refuses a request for any number of addresses but one."""
    if attributes.get("SIZE", "1") != "1":
        raise Failure(f"an Elastic IP is a range of size 1, not {attributes['SIZE']}")


def only_address(ar: Attributes, address: Attributes) -> str:
    """Returns the range's one address, unless the request is for another."""
    require_one(address)
    if not ar.get("IP"):
        raise Failure("the range has no IP")
    if address.get("IP") not in (None, "", ar["IP"]):
        raise Failure(f"{address['IP']} is not in this range, whose only address is {ar['IP']}")
    return ar["IP"]


def reply(name: str, attributes: Attributes) -> None:
    """Prints a vector attribute in OpenNebula's template syntax."""
    quoted = (key + ' = "' + value.replace('"', '\\"') + '"' for key, value in attributes.items() if value)
    print(f"{name} = [ {', '.join(quoted)} ]")
