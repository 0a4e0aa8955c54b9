data "mycloud_image" "base" {}

module "host" {
  source    = "./host"
  amount    = var.oneform_hosts
  image     = data.mycloud_image.base.latest
  name      = var.instance_name
  user_data = var.instance_user_data
  tags      = merge(var.oneform_tags, { zone = var.zone })
}
