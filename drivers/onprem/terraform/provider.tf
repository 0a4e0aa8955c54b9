# terraform_data is built in from 1.4 on, so there is no provider to download.
terraform {
  required_version = ">= 1.4"
}
