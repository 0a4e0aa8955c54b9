# The one output that oneform needs. Each host has an instance_id that never
# changes and an instance_ip. The template can read any other attribute too.
output "provisioned_hosts" {
  value = [
    for host in terraform_data.host : {
      instance_id = host.id
      # A cloud would assign the address. This is a loopback one made from the id.
      instance_ip = cidrhost("127.0.0.0/8", parseint(substr(host.id, 0, 6), 16))
      size        = host.input.size
    }
  ]
}
