variable "oneform_hosts" {
  description = "How many servers"
  type        = number
  default     = 1
}

variable "zone" {
  description = "Part of the region"
  type        = string
  default     = "north-a"
}

variable "instance_name" {
  description = "Name of every server"
  type        = string
  default     = "node"
}

variable "instance_user_data" {
  description = "Secret that each server gets at boot"
  type        = string
  sensitive   = true
  default     = null
}

variable "oneform_tags" {
  description = "Tags of every server"
  type        = map(string)
  default     = {}
}
