output "provisioned_hosts" {
  value = [
    for host in terraform_data.host : {
      instance_id = host.id
      instance_ip = cidrhost("127.0.0.0/8", parseint(substr(host.id, 0, 6), 16))
    }
  ]
}
