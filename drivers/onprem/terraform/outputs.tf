output "provisioned_hosts" {
  description = "The machines, in the order in which they were listed"
  value = [
    for address in var.oneform_onprem_hosts : {
      instance_id = terraform_data.host[address].id
      instance_ip = address
    }
  ]
}
