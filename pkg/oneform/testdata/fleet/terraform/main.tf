module "group" {
  source    = "./group"
  size      = var.oneform_hosts
  image     = data.mycloud_image.this.latest
  label     = var.label
  tags      = var.oneform_tags
  user_data = var.user_data
}

locals {
  servers = module.group.servers
}
