locals {
  validators = {
    oneform_hosts = {
      type   = "number"
      values = { min = 0, max = 180 }
    }
    disk_size = {
      type   = "number"
      values = { min = 8, max = 16384 }
    }
    public_tcp_ports = {
      type   = "number"
      values = { min = 1, max = 65535 }
    }
  }
}
