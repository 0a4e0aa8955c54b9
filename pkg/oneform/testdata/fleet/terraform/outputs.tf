output "provisioned_hosts" {
  value = [for server in local.servers : { instance_id = server.id, instance_ip = server.ip }]
}
