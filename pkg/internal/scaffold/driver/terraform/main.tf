# terraform_data is built in and creates nothing. Put your cloud's server
# resource in its place.
resource "terraform_data" "host" {
  count = var.oneform_hosts

  input = {
    size = var.instance_size
    tags = var.oneform_tags
  }
}
