"""Public addresses for local hosts, each a range of size 1.

They come from 127.255.0.0/16, where no host is. An address is claimed by a
symbolic link, which is made whole or not at all, in the one directory that every
provision and user of this machine shares. The link's text is a digest of the
range's token, so a claim can be found even if the reply was lost.
"""

import base64
import hashlib
import os
import secrets
import sys
from pathlib import Path
from xml.etree import ElementTree

DIRECTORY = Path("/tmp")
PREFIX = "oneform-local-ip-"
# The last two numbers of an address each run from 1 to this.
SPAN = 254


def read_range() -> dict[str, str]:
    """Return the attributes of the AR in the request on standard input."""
    try:
        request = ElementTree.fromstring(base64.b64decode(sys.stdin.buffer.read()))
    except (ValueError, ElementTree.ParseError) as error:
        sys.exit(f"the request is not XML in Base64: {error}")
    return {element.tag: element.text or "" for element in request.iterfind("AR/*")}


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def claimed(token: str) -> list[str]:
    """Return the addresses that this user has claimed with the token."""
    addresses = []
    for link in DIRECTORY.glob(PREFIX + "*"):
        try:
            if link.lstat().st_uid == os.geteuid() and os.readlink(link) == digest(token):
                addresses.append(link.name.removeprefix(PREFIX))
        except OSError:
            continue  # Released meanwhile, or not a link.
    return addresses


def claim(token: str) -> str:
    """Take the first free address from a place that the token chooses."""
    mark = digest(token)
    for step in range(SPAN * SPAN):
        third, fourth = divmod((int(mark, 16) + step) % (SPAN * SPAN), SPAN)
        address = f"127.255.{third + 1}.{fourth + 1}"
        try:
            os.symlink(mark, DIRECTORY / (PREFIX + address))
        except FileExistsError:
            if address not in claimed(token):
                continue
        except OSError as error:
            sys.exit(f"cannot claim an address in {DIRECTORY}: {error.strerror}")
        return address
    sys.exit(f"every address of 127.255.0.0/16 is claimed in {DIRECTORY}")


def register(ar: dict[str, str]) -> str:
    if ar.get("SIZE") != "1":
        sys.exit("the local driver gives out ranges of SIZE 1 only")
    # A range that someone adds in OpenNebula comes without a token.
    token = ar.get("ONEFORM_TOKEN") or secrets.token_hex(16)
    reply = {"TYPE": "IP4", "SIZE": "1", "IPAM_MAD": ar.get("IPAM_MAD", "local"), "ONEFORM_TOKEN": token}
    if "PROVISION_ID" in ar:
        reply["PROVISION_ID"] = ar["PROVISION_ID"]
    for name, value in reply.items():
        if '"' in value or "\\" in value:
            sys.exit(f"{name} cannot hold a quote or a backslash")
    reply["IP"] = reply["EXTERNAL_IP"] = next(iter(claimed(token)), None) or claim(token)
    return "AR = [ " + ", ".join(f'{name} = "{value}"' for name, value in reply.items()) + " ]"


def unregister(ar: dict[str, str]) -> None:
    for address in claimed(ar.get("ONEFORM_TOKEN", "")):
        (DIRECTORY / (PREFIX + address)).unlink(missing_ok=True)


def only_address(ar: dict[str, str]) -> str:
    """Return the range's address, provided that it is still the range's."""
    address = ar.get("IP", "")
    if address not in claimed(ar.get("ONEFORM_TOKEN", "")):
        sys.exit(f"{address} is not claimed in {DIRECTORY}, which may have been emptied: remove it and add another")
    return address
