variable "oneform_hosts" {
  default = "2"
}

locals {
  most_hosts = 8
}
