variable "oneform_hosts" {
  description = "Number of hosts"
  type        = number
  default     = 3

  validation {
    condition     = floor(var.oneform_hosts) == var.oneform_hosts
    error_message = "The number of hosts must be a whole number."
  }
}

variable "ssh_port" {
  description = "Port on which every host listens, each on its own address"
  type        = number
  default     = 22422
}

variable "directory" {
  description = "Directory in which each host gets a private directory of its own"
  type        = string
  default     = "/tmp"

  validation {
    condition     = can(regex("^/[A-Za-z0-9_./+@-]*$", var.directory))
    error_message = "The directory must be an absolute path of letters, digits and the characters _ . / + @ -."
  }
}
