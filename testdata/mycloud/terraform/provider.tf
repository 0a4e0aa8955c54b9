terraform {
  required_providers {
    mycloud = {
      source = "example.com/test/mycloud"
    }
  }
}

variable "endpoint" {
  description = "Address of the API"
  type        = string
}

variable "api_key" {
  description = "Key of the account"
  type        = string
  sensitive   = true
}

variable "region" {
  description = "Where the servers run"
  type        = string
  default     = "north"
}

provider "mycloud" {
  endpoint = var.endpoint
  api_key  = var.api_key
  region   = var.region
}
