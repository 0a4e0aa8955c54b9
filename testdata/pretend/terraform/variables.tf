variable "oneform_hosts" {
  description = "Number of hosts"
  type        = number
  default     = 1
}

variable "zone" {
  description = "Part of the region"
  type        = string
  default     = "north-a"
}

variable "size" {
  description = "Changes in place"
  type        = string
  default     = "small"
}

variable "image" {
  description = "A change replaces every host"
  type        = string
  default     = "one"
}

variable "password" {
  description = "A secret of the provision"
  type        = string
  sensitive   = true
  default     = ""
}

variable "labels" {
  description = "Any words"
  type        = list(string)
  default     = []
}
