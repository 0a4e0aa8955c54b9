terraform {
  required_providers {
    mycloud = { source = "example.com/test/mycloud" }
  }
}

variable "size" {}
variable "image" {}
variable "label" {}
variable "tags" {}
variable "user_data" {}

resource "mycloud_server" "this" {
  count     = var.size
  image     = var.image
  name      = var.label
  tags      = var.tags
  user_data = var.user_data
}

resource "mycloud_disk" "this" {
  count     = var.size
  server_id = mycloud_server.this[count.index].id
}

output "servers" {
  value = [for server in mycloud_server.this : { id = server.id, ip = server.ip }]
}
