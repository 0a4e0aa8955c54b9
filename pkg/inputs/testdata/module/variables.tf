variable "zone" {
  type    = string
  default = "north-1"
}

variable "oneform_hosts" {
  type    = number
  default = 1
}

variable "label" {
  description = <<-EOT
    Names the hosts,
    as in "café".
  EOT
  type        = string
}

variable "backups" {
  type    = bool
  default = true
}

variable "disks" {
  type = list(object({
    mount = string
    size  = optional(number, 10) # GiB
  }))
  default = [{ mount = "/srv" }]

  validation {
    condition     = length(var.disks) <= var.oneform_hosts * 2
    error_message = "At most ${var.oneform_hosts * 2} disks fit."
  }
}
