variable "region" {
  description = "Where the hosts are"
  type        = string
  default     = "north"
}

variable "token" {
  description = "Key of the account"
  type        = string
  sensitive   = true
  default     = ""
}
