terraform {
  required_providers {
    mycloud = { source = "example.com/test/mycloud" }
  }
}

variable "endpoint" {
  type = string
}

variable "api_key" {
  type      = string
  sensitive = true
}

variable "region" {
  type    = string
  default = "north"
}

provider "mycloud" {
  endpoint = var.endpoint
  api_key  = var.api_key
  region   = var.region
}
