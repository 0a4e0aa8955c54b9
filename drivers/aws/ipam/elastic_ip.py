"""One Elastic IP, from allocation to release. Every step can be run again.

An address is ours only if its tag holds the range's ONEFORM_TOKEN, and no other
is ever changed. It is paired with a private address, which a host gets as a
secondary one: on the primary one it would replace the host's own public address.
"""

from __future__ import annotations

import ipaddress
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from account import connect, error_code
from protocol import Attributes, Failure

TOKEN_TAG = "oneform:token"
SUBNET_TAG = "oneform:subnet"
PRIVATE_TAG = "oneform:private-ip"

# EC2 may take a moment to show what it has done. These are the waits, in seconds.
PAUSES = (0.25, 0.5, 1, 2, 4, 8, 15)

Item = dict[str, Any]


@contextmanager
def elastic_ip(context: Item, ar: Attributes) -> Iterator[ElasticIP]:
    """Yields the Elastic IP of a range, which need not be allocated."""
    token = ar.get("ONEFORM_TOKEN", "")
    if not re.fullmatch(r"[\w.:=+/-]{1,256}", token):
        raise Failure("the range has no usable ONEFORM_TOKEN, so its address cannot be told from anyone else's")
    site = (context["provision"].get("outputs") or {}).get("elastic") or {}
    with connect(context["provider"].get("connection") or {}, site.get("account_id", "")) as ec2:
        yield ElasticIP(ec2, token, site)


class ElasticIP:
    """site is Terraform's output `elastic`. Without it, as under `driver test`, an address has no private one."""

    def __init__(self, ec2: Any, token: str, site: Item) -> None:
        self.ec2, self.token, self.site = ec2, token, site

    def allocate(self) -> Attributes:
        """Returns the attributes of the range, allocating its address if there is none."""
        if not self._ours():
            own = {TOKEN_TAG: self.token}
            if self.site:
                own |= {SUBNET_TAG: self.site["subnet_id"], PRIVATE_TAG: self._free_private_ip()}
            tags = [{"Key": key, "Value": value} for key, value in {**self.site.get("tags", {}), **own}.items()]
            self.ec2.allocate_address(Domain="vpc", TagSpecifications=[{"ResourceType": "elastic-ip", "Tags": tags}])
            _wait("the new Elastic IP", lambda: bool(self._ours()))
        # AllocateAddress is not idempotent, and boto3 repeats it when a reply is lost.
        address, *surplus = sorted(self._ours(), key=lambda one: (not one.get("AssociationId"), one["AllocationId"]))
        for duplicate in surplus:
            self._release(duplicate)
        return {
            "IP": _tag(address, PRIVATE_TAG) or address["PublicIp"],
            "EXTERNAL_IP": address["PublicIp"],
            "AWS_ALLOCATION_ID": address["AllocationId"],
        }

    def release(self, *, was_seen: bool) -> None:
        """Releases the address if there is one. One that was never seen may be too new to be listed."""
        if not was_seen and not self._ours():
            time.sleep(3)
        for address in self._ours():
            if holder := address.get("NetworkInterfaceId"):
                interfaces = self._interfaces("network-interface-id", holder)
                if not interfaces:
                    raise Failure(_held_elsewhere(address))
                self._detach(interfaces[0], _tag(address, PRIVATE_TAG))
            self._release(address)

    def assign(self, instance: str, private_ip: str, public_ip: str) -> None:
        """Points the address at the instance, and takes it from no other machine."""
        address = next((one for one in self._ours() if one["PublicIp"] == public_ip), None)
        if address is None or _tag(address, PRIVATE_TAG) != private_ip:
            raise Failure(f"{public_ip} is not this provision's Elastic IP for {private_ip}; was it released in AWS?")
        interface = self._primary_interface(instance)
        if interface is None:
            raise Failure(f"the provision's subnet has no instance {instance}; was it terminated in AWS?")
        target = interface["NetworkInterfaceId"]
        if address.get("NetworkInterfaceId") not in (None, "", target):
            raise Failure(_held_elsewhere(address))
        if (address.get("NetworkInterfaceId"), address.get("PrivateIpAddress")) == (target, private_ip):
            return
        if other := self._stranger_on(target, private_ip):
            raise Failure(f"{private_ip} on {instance} has the Elastic IP {other}, which is not ours: disassociate it")
        if private_ip not in _secondary_ips(interface):
            self.ec2.assign_private_ip_addresses(
                NetworkInterfaceId=target, PrivateIpAddresses=[private_ip], AllowReassignment=False
            )
            _wait(
                f"{private_ip} on {instance}", lambda: private_ip in _secondary_ips(self._primary_interface(instance))
            )
        self.ec2.associate_address(
            AllocationId=address["AllocationId"],
            NetworkInterfaceId=target,
            PrivateIpAddress=private_ip,
            AllowReassociation=False,
        )
        _wait(f"{public_ip} on {instance}", lambda: bool(self._ours_on(target)))

    def unassign(self, instance: str, private_ip: str) -> None:
        """Takes the address off the instance. If it is on another, it stays there."""
        if interface := self._primary_interface(instance):
            self._detach(interface, private_ip)

    def _detach(self, interface: Item, private_ip: str) -> None:
        holder = interface["NetworkInterfaceId"]
        for address in self._ours_on(holder):
            _repeat(self.ec2.disassociate_address, AssociationId=address["AssociationId"])
        _wait(f"that {holder} has lost the Elastic IP", lambda: not self._ours_on(holder))
        # Removing a private address also disassociates whichever Elastic IP is on it.
        if (
            private_ip in _secondary_ips(interface)
            and ipaddress.ip_address(private_ip) in ipaddress.ip_network(self.site["pool"])
            and not self._stranger_on(holder, private_ip)
        ):
            self.ec2.unassign_private_ip_addresses(NetworkInterfaceId=holder, PrivateIpAddresses=[private_ip])

    def _release(self, address: Item) -> None:
        _repeat(self.ec2.release_address, AllocationId=address["AllocationId"])

    def _free_private_ip(self) -> str:
        subnet = self.site["subnet_id"]
        taken = {_tag(address, PRIVATE_TAG) for address in self._addresses(f"tag:{SUBNET_TAG}", subnet)}
        for interface in self._interfaces("subnet-id", subnet):
            taken.update(entry["PrivateIpAddress"] for entry in interface["PrivateIpAddresses"])
        free = [str(ip) for ip in ipaddress.ip_network(self.site["pool"]) if str(ip) not in taken]
        if not free:
            raise Failure(f"every private address for Elastic IPs, {self.site['pool']}, is in use")
        # Not the first, which the previous Elastic IP may have without being listed yet.
        return free[zlib.crc32(self.token.encode()) % len(free)]

    def _ours(self) -> list[Item]:
        # The tag is compared here too, so that an API that ignores a filter does no harm.
        return [one for one in self._addresses(f"tag:{TOKEN_TAG}", self.token) if _tag(one, TOKEN_TAG) == self.token]

    def _ours_on(self, interface: str) -> list[Item]:
        return [address for address in self._ours() if address.get("NetworkInterfaceId") == interface]

    def _stranger_on(self, interface: str, private_ip: str) -> str | None:
        for address in self._addresses("network-interface-id", interface):
            if address.get("PrivateIpAddress") == private_ip and _tag(address, TOKEN_TAG) != self.token:
                return str(address["PublicIp"])
        return None

    def _addresses(self, name: str, value: str) -> list[Item]:
        return list(self.ec2.describe_addresses(Filters=[{"Name": name, "Values": [value]}])["Addresses"])

    def _interfaces(self, name: str, value: str) -> list[Item]:
        """Returns the matching network interfaces, of the provision's subnet only."""
        paginator = self.ec2.get_paginator("describe_network_interfaces")
        found = paginator.paginate(Filters=[{"Name": name, "Values": [value]}]).search("NetworkInterfaces")
        return [interface for interface in found if interface["SubnetId"] == self.site.get("subnet_id")]

    def _primary_interface(self, instance: str) -> Item | None:
        for interface in self._interfaces("attachment.instance-id", instance):
            attachment = interface.get("Attachment", {})
            if (attachment.get("InstanceId"), attachment.get("DeviceIndex")) == (instance, 0):
                return interface
        return None


def _tag(address: Item, key: str) -> str:
    return next((tag["Value"] for tag in address.get("Tags", []) if tag["Key"] == key), "")


def _secondary_ips(interface: Item | None) -> list[str]:
    entries = interface["PrivateIpAddresses"] if interface else []
    return [entry["PrivateIpAddress"] for entry in entries if not entry.get("Primary")]


def _held_elsewhere(address: Item) -> str:
    holder = address.get("InstanceId") or address["NetworkInterfaceId"]
    return f"{address['PublicIp']} is in use on {holder}: disassociate it there first"


def _wait(what: str, shown: Callable[[], bool]) -> None:
    for pause in (0, *PAUSES):
        time.sleep(pause)
        if shown():
            return
    raise Failure(f"after {sum(PAUSES):.0f} seconds, EC2 still does not show {what}")


def _repeat(removal: Callable[..., object], **arguments: str) -> None:
    """Calls a removal until EC2 sees that nothing uses the address. What is gone already counts as removed."""
    for pause in (*PAUSES, None):
        try:
            removal(**arguments)
            return
        except Exception as error:
            if error_code(error) in ("InvalidAllocationID.NotFound", "InvalidAssociationID.NotFound"):
                return
            if pause is None or error_code(error) != "InvalidIPAddress.InUse":
                raise
            time.sleep(pause)
