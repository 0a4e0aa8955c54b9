output "provisioned_hosts" {
  description = "The instances"
  value = [
    for host in aws_instance.host : {
      instance_id = host.id
      # A stopped instance has no public address. It stays a host, under a name that never resolves.
      instance_ip = coalesce(host.public_ip, "${host.id}.no-public-address.invalid")
      private_ip  = host.private_ip
    }
  ]
}

output "elastic" {
  description = "What the ipam and elastic scripts need to know"
  value = {
    account_id = aws_vpc.main.owner_id
    subnet_id  = aws_subnet.main.id
    pool       = aws_ec2_subnet_cidr_reservation.elastic.cidr_block
    tags       = local.tags
  }
}
