terraform {
  # From 1.9 on, a validation may read other variables.
  required_version = ">= 1.9"

  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.46"
    }
  }
}

variable "region" {
  description = "AWS region"
  type        = string
  default     = "us-east-1"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]+(-[a-z0-9]+)*$", var.region)) && !can(regex("-[0-9]+[a-z]$", var.region))
    error_message = "The region must look like eu-west-1. A zone such as eu-west-1a goes in availability_zone."
  }
}

variable "profile" {
  description = "Profile in your AWS configuration; with no profile and no keys, the usual credential chain applies"
  type        = string
  default     = ""
  nullable    = false
}

variable "access_key" {
  description = "Access key id, instead of the credential chain"
  type        = string
  default     = ""
  nullable    = false
  sensitive   = true

  validation {
    condition     = trimspace(var.access_key) == "" || var.profile == ""
    error_message = "Give either a profile or keys, not both."
  }
}

variable "secret_key" {
  description = "Secret of the access key"
  type        = string
  default     = ""
  nullable    = false
  sensitive   = true

  # Half a pair would fall back to the credential chain, and so to another account.
  validation {
    condition     = (trimspace(var.secret_key) == "") == (trimspace(var.access_key) == "")
    error_message = "Give both access_key and secret_key, or neither."
  }
}

variable "session_token" {
  description = "Session token, if the keys are temporary"
  type        = string
  default     = ""
  nullable    = false
  sensitive   = true

  validation {
    condition     = trimspace(var.session_token) == "" || trimspace(var.access_key) != ""
    error_message = "A session token needs its access_key and secret_key."
  }
}

variable "account_id" {
  description = "Account that the credentials must belong to; empty accepts any"
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^([0-9]{12})?$", var.account_id))
    error_message = "An account id is 12 digits, with no dashes."
  }
}

variable "endpoint" {
  description = "URL of another EC2 API; empty means AWS"
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = can(regex("^(https?://[^\\s/@]+(/\\S*)?)?$", var.endpoint))
    error_message = "The endpoint must be an http:// or https:// URL with no user name, such as https://ec2.example.com."
  }
}

locals {
  explicit_keys = trimspace(var.access_key) != ""
  # Another EC2 API need not have STS or IAM, so it is asked who we are only to check account_id.
  skip_identity = var.endpoint != "" && var.account_id == ""
}

provider "aws" {
  region     = var.region
  profile    = var.profile == "" ? null : var.profile
  access_key = local.explicit_keys ? trimspace(var.access_key) : null
  secret_key = local.explicit_keys ? trimspace(var.secret_key) : null
  token      = local.explicit_keys ? trimspace(var.session_token) : null

  allowed_account_ids         = var.account_id == "" ? null : [var.account_id]
  skip_credentials_validation = local.skip_identity
  skip_requesting_account_id  = local.skip_identity
  skip_region_validation      = var.endpoint != ""

  dynamic "endpoints" {
    for_each = compact([var.endpoint])

    content {
      ec2 = endpoints.value
      iam = endpoints.value
      sts = endpoints.value
    }
  }
}
