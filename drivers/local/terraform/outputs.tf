output "provisioned_hosts" {
  description = "The hosts, with the port and the private directory of each"
  value = [
    for sshd in terraform_data.sshd : {
      instance_id = sshd.triggers_replace.id
      instance_ip = sshd.triggers_replace.address
      port        = sshd.triggers_replace.port
      directory   = sshd.triggers_replace.directory
    }
  ]
}
