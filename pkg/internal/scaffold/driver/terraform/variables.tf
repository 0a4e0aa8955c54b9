# Each variable is an input of a provision. One with no default is mandatory.

# add-host and del-host work by changing this one.
variable "oneform_hosts" {
  description = "Number of hosts"
  type        = number
  default     = 1
}

variable "instance_size" {
  description = "Size of each host"
  type        = string
  default     = "small"
}

# The user's tags, with provision_id, provider_id and driver added. Put them on
# all that you create, so that every billed resource can be traced.
variable "oneform_tags" {
  description = "Tags for every resource"
  type        = map(string)
  default     = {}
}
