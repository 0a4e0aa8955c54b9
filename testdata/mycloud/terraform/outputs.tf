output "provisioned_hosts" {
  value = [for i, id in module.host.ids : { instance_id = id, instance_ip = module.host.addresses[i] }]
}
