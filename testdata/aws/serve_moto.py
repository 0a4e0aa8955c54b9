"""Serves moto on a free loopback port, which it prints, until stdin is closed.

Unless --as-it-is is given, two differences from EC2 are corrected. Moto ignores
the PrivateIpAddress of AssociateAddress, so every Elastic IP replaces the
interface's own public address. And it keeps the interface that it made for an
instance after the instance is terminated.
"""

import logging
import sys
import threading
from typing import Any

from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.elastic_ip_addresses import ElasticAddressBackend
from moto.ec2.models.instances import Instance
from moto.ec2.responses import elastic_ip_addresses as responses
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server


def honour_secondary_addresses() -> None:
    associate = responses.ElasticIPAddresses.associate_address
    disassociate = ElasticAddressBackend.disassociate_address

    def associate_address(self: Any) -> Any:
        private_ip = self._get_param("PrivateIpAddress")
        if not private_ip:
            return associate(self)
        interface = self.ec2_backend.get_network_interface(self._get_param("NetworkInterfaceId"))
        if private_ip not in [entry["PrivateIpAddress"] for entry in interface.private_ip_addresses]:
            raise EC2ClientError("InvalidParameterValue", f"{interface.id} does not have {private_ip}")
        own = interface.public_ip
        reply = associate(self)
        if private_ip != interface.private_ip_address:
            self.ec2_backend.address_by_allocation([self._get_param("AllocationId")])[0].secondary_ip = private_ip
            interface.public_ip = own
        return reply

    def disassociate_address(self: Any, *args: Any, **kwargs: Any) -> None:
        secondary = [(one, one.eni, one.eni.public_ip) for one in self.addresses if getattr(one, "secondary_ip", None)]
        disassociate(self, *args, **kwargs)
        for address, interface, own in secondary:
            if address.eni is None:
                address.secondary_ip, interface.public_ip = None, own

    responses.ElasticIPAddresses.associate_address = associate_address
    ElasticAddressBackend.disassociate_address = disassociate_address
    responses.DESCRIBE_ADDRESS_RESPONSE = responses.DESCRIBE_ADDRESS_RESPONSE.replace(
        "address.eni.private_ip_address", "address.secondary_ip or address.eni.private_ip_address"
    )


def delete_implicit_interfaces() -> None:
    prepare = Instance.prep_nics

    def prep_nics(self: Any, requested: list[Any], *args: Any, **kwargs: Any) -> None:
        prepare(self, requested, *args, **kwargs)
        if not requested:
            self.nics[0].delete_on_termination = True

    Instance.prep_nics = prep_nics


if "--as-it-is" not in sys.argv:
    honour_secondary_addresses()
    delete_implicit_interfaces()
logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = make_server("127.0.0.1", 0, DomainDispatcherApplication(create_backend_app), threaded=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
