variable "oneform_hosts" {
  description = "Number of instances"
  type        = number
  default     = 1
  nullable    = false

  validation {
    condition     = floor(var.oneform_hosts) == var.oneform_hosts
    error_message = "The number of hosts must be a whole number."
  }
}

variable "ssh_cidrs" {
  description = "IPv4 ranges that may reach SSH, such as 203.0.113.7/32; this machine must be in one"
  type        = list(string)
  nullable    = false

  validation {
    condition     = length(var.ssh_cidrs) > 0
    error_message = "Give at least one range that may reach SSH."
  }

  validation {
    condition     = alltrue([for cidr in var.ssh_cidrs : try(regex("^[0-9./]+$", cidr) == cidrsubnet(cidr, 0, 0), false)])
    error_message = "Each range must be an IPv4 network, such as 203.0.113.0/24, or 203.0.113.7/32 for one address."
  }
}

variable "ssh_public_key" {
  description = "Text of an Ed25519 or RSA public key, as in ~/.ssh/id_ed25519.pub"
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^ssh-(ed25519|rsa) AAAA[A-Za-z0-9+/]+=*( [^\\r\\n]*)?$", trimspace(var.ssh_public_key)))
    error_message = "Give the one line of a .pub file, which starts with ssh-ed25519 or ssh-rsa. EC2 takes no other kind of key."
  }
}

variable "instance_type" {
  description = "EC2 instance type, x86 or Arm"
  type        = string
  default     = "t3.micro"
  nullable    = false
}

variable "disk_size" {
  description = "Size of each root disk, in GiB"
  type        = number
  default     = 20
  nullable    = false

  validation {
    condition     = floor(var.disk_size) == var.disk_size
    error_message = "The disk size must be a whole number of GiB."
  }
}

variable "image" {
  description = "Image of new hosts: an AMI id, or a name with wildcards, of which the newest is taken"
  type        = string
  default     = "al2023-ami-2023.*"
  nullable    = false
}

variable "image_owner" {
  description = "Who must own an image that is found by name: an account id, amazon or self"
  type        = string
  default     = "amazon"
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]{12}|amazon|aws-marketplace|self)$", var.image_owner))
    error_message = "The image's owner must be an account id of 12 digits, amazon, aws-marketplace or self."
  }
}

variable "availability_zone" {
  description = "Zone of the hosts; empty takes the region's first that offers the instance type"
  type        = string
  default     = ""
  nullable    = false
}

variable "vpc_cidr" {
  description = "Private addresses of the VPC and its one subnet"
  type        = string
  default     = "10.80.0.0/20"
  nullable    = false

  validation {
    condition     = try(regex("^[0-9.]+/(?:1[6-9]|2[0-4])$", var.vpc_cidr) == cidrsubnet(var.vpc_cidr, 0, 0), false)
    error_message = "The VPC's range must be an IPv4 network from /16 to /24, such as 10.80.0.0/20."
  }
}

variable "public_tcp_ports" {
  description = "TCP ports to open to the whole internet"
  type        = list(number)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for port in var.public_tcp_ports : try(floor(port) == port && port != 22, false)])
    error_message = "Each port must be a whole number other than 22. Who may reach SSH goes in ssh_cidrs."
  }
}

variable "oneform_tags" {
  description = "Tags for everything that is created"
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition = alltrue([
      for key, value in var.oneform_tags :
      try(length(key) >= 1 && length(key) <= 128 && length(value) <= 256, false) && !can(regex("^((?i)aws:|oneform:)", key))
    ])
    error_message = "A tag's key has 1 to 128 characters and starts with neither aws: nor oneform:. Its value has at most 256."
  }

  # Of EC2's 50, Name takes one and an Elastic IP's own tags take three.
  validation {
    condition     = length(setsubtract(keys(var.oneform_tags), ["provision_id", "provider_id", "driver"])) <= 43
    error_message = "There is room for at most 43 tags of your own."
  }
}
