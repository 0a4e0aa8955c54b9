variable "token" {
  description = "API token"
  type        = string
  sensitive   = true
}

variable "region" {
  type    = string
  default = "north"
}
