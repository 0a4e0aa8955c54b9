locals {
  validators = {
    oneform_hosts = {
      type   = "number"
      values = { min = 0, max = 200 }
    }
    ssh_port = {
      type   = "number"
      values = { min = 1024, max = 65535 }
    }
  }
}
