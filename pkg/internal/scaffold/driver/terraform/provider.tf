# The variables in this file are the connection: what it takes to reach a cloud
# account. They are stored once, encrypted, as a provider, and templates do not
# see them. This driver needs none; a real one has something like this:
#
#   variable "api_key" {
#     description = "Key of the account"
#     type        = string
#     sensitive   = true
#   }
#
#   provider "somecloud" {
#     api_key = var.api_key
#   }

terraform {
  required_version = ">= 1.4"
}
