data "aws_ec2_instance_type" "host" {
  instance_type = var.instance_type
}

# Unlike aws_ami, this is no error when nothing matches, so an image that has
# been withdrawn does not stand in the way of a teardown. The newest comes first.
data "aws_ami_ids" "named" {
  count  = local.image_is_id ? 0 : 1
  owners = [var.image_owner]

  filter {
    name   = "name"
    values = [var.image]
  }

  filter {
    name   = "architecture"
    values = data.aws_ec2_instance_type.host.supported_architectures
  }

  filter {
    name   = "state"
    values = ["available"]
  }
}

locals {
  tags        = merge({ Name = "oneform-${lookup(var.oneform_tags, "provision_id", "provision")}" }, var.oneform_tags)
  image_is_id = can(regex("^ami-[0-9a-f]+$", var.image))
  images      = local.image_is_id ? [var.image] : data.aws_ami_ids.named[0].ids
}

# Key names are shared by the whole region, where two installations may both have a provision 1.
resource "aws_key_pair" "hosts" {
  key_name_prefix = "oneform-"
  public_key      = trimspace(var.ssh_public_key)
  tags            = local.tags
}

# Nothing here may use count.index: removing a host moves another into its index.
resource "aws_instance" "host" {
  count = var.oneform_hosts

  ami                    = try(local.images[0], "none")
  instance_type          = var.instance_type
  key_name               = aws_key_pair.hosts.key_name
  subnet_id              = aws_subnet.main.id
  vpc_security_group_ids = [aws_security_group.hosts.id]
  tags                   = local.tags
  volume_tags            = local.tags

  root_block_device {
    encrypted             = true
    volume_type           = "gp3"
    volume_size           = var.disk_size
    delete_on_termination = true
  }

  metadata_options {
    http_endpoint = "enabled"
    http_tokens   = "required"
  }

  # A gateway cannot be detached while a host has a public address, and a host
  # that came before the reservation could get a reserved address.
  depends_on = [aws_route_table_association.main, aws_ec2_subnet_cidr_reservation.elastic]

  lifecycle {
    # A new image or key is for new hosts. The playbook adds the key to the others.
    ignore_changes = [ami, key_name]

    precondition {
      condition     = length(local.images) > 0
      error_message = "No image of ${var.image_owner} for ${var.instance_type} is named \"${var.image}\". Correct image or image_owner."
    }
  }
}
