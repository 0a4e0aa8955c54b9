"""Makes a local host's SSH answer on a public address, through the script that starts the host."""

import ipaddress
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

HOST_SCRIPT = Path(__file__).resolve().parent.parent / "terraform" / "host.sh"
PUBLIC = ipaddress.ip_network("127.255.0.0/16")


def read_request() -> dict[str, Any]:
    request: dict[str, Any] = json.load(sys.stdin.buffer)
    return request


def is_public(address: str) -> bool:
    try:
        return ipaddress.ip_address(address) in PUBLIC
    except ValueError:
        return False


def run(action: str, host: dict[str, Any], address: str) -> None:
    settings = {
        "ACTION": action,
        "HOST_DIR": host["directory"],
        "HOST_ADDRESS": address,
        "HOST_PORT": str(host["port"]),
    }
    if subprocess.run(["/bin/sh", HOST_SCRIPT], env=os.environ | settings, check=False).returncode != 0:
        sys.exit(f"cannot {action} {address}")


def assign(request: dict[str, Any]) -> None:
    address, host = request["external_ip"], request["host"]
    # Anything else could open the host to the network, or take another host's address.
    if not is_public(address):
        sys.exit(f"{address} is not in {PUBLIC}, where the local driver's public addresses are")
    for other in (request["provision"] or {}).get("hosts") or []:
        if other["directory"] != host["directory"] and Path(other["directory"], f"public-{address}.conf").exists():
            run("detach", other, address)
    run("attach", host, address)


def unassign(request: dict[str, Any]) -> None:
    if is_public(request["external_ip"]):
        run("detach", request["host"], request["external_ip"])
