terraform {
  required_providers {
    mycloud = {
      source = "example.com/test/mycloud"
    }
  }
}

variable "amount" { type = number }
variable "image" { type = string }
variable "name" { type = string }
variable "user_data" { type = string }
variable "tags" { type = map(string) }

resource "mycloud_server" "this" {
  count     = var.amount
  image     = var.image
  name      = var.name
  user_data = var.user_data
  tags      = var.tags
}

resource "mycloud_disk" "data" {
  count     = var.amount
  server_id = mycloud_server.this[count.index].id
}

output "ids" { value = mycloud_server.this[*].id }
output "addresses" { value = mycloud_server.this[*].ip }
