variable "oneform_hosts" {
  type    = number
  default = 3
}

variable "oneform_tags" {
  type    = map(string)
  default = {}
}

variable "label" {
  type    = string
  default = "fleet"
}

variable "user_data" {
  type      = string
  default   = null
  sensitive = true
}

data "mycloud_image" "this" {}
