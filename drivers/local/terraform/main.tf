# A host is two resources, because Terraform skips the destroy provisioner of a
# resource whose creation failed. This one has nothing that could fail, and is
# in the state before anything is started, so it always cleans up.
resource "terraform_data" "host" {
  count            = var.oneform_hosts
  triggers_replace = trimsuffix(var.directory, "/")

  provisioner "local-exec" {
    when        = destroy
    interpreter = ["/bin/sh"]
    command     = "${path.module}/host.sh"
    environment = {
      ACTION   = "remove"
      HOST_DIR = "${self.triggers_replace}/oneform-local-${self.id}"
    }
  }
}

resource "terraform_data" "sshd" {
  count = var.oneform_hosts

  # All of it follows from the host's random id and none from its index, which
  # changes when another host is removed.
  triggers_replace = {
    id        = terraform_data.host[count.index].id
    directory = "${terraform_data.host[count.index].triggers_replace}/oneform-local-${terraform_data.host[count.index].id}"
    port      = var.ssh_port
    address = join(".", concat([127], [
      for at in [0, 8, 16] : 1 + parseint(substr(sha256(terraform_data.host[count.index].id), at, 8), 16) % 254
    ]))
  }

  provisioner "local-exec" {
    interpreter = ["/bin/sh"]
    command     = "${path.module}/host.sh"
    environment = {
      ACTION       = "start"
      HOST_DIR     = self.triggers_replace.directory
      HOST_ADDRESS = self.triggers_replace.address
      HOST_PORT    = self.triggers_replace.port
    }
  }
}
