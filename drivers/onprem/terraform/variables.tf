variable "oneform_onprem_hosts" {
  description = "Addresses or host names of the machines"
  type        = list(string)

  validation {
    condition     = length(distinct(var.oneform_onprem_hosts)) == length(var.oneform_onprem_hosts)
    error_message = "Each machine may be listed only once."
  }

  validation {
    condition     = alltrue([for host in var.oneform_onprem_hosts : can(regex("^([A-Za-z0-9_][A-Za-z0-9_.-]*|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*)$", host))])
    error_message = "Each machine must be a bare IP address or host name. The user and the port go in ssh_user and ssh_port."
  }
}
