data "aws_ec2_instance_type_offerings" "zones" {
  location_type = "availability-zone"

  filter {
    name   = "instance-type"
    values = [var.instance_type]
  }
}

locals {
  offering_zones = sort(data.aws_ec2_instance_type_offerings.zones.locations)
  # The longer names are Local and Wavelength Zones, which are priced differently.
  ordinary_zones = [for zone in local.offering_zones : zone if length(zone) <= length(var.region) + 1]
  zone           = var.availability_zone != "" ? var.availability_zone : try(local.ordinary_zones[0], "")
}

resource "aws_vpc" "main" {
  cidr_block           = var.vpc_cidr
  enable_dns_hostnames = true
  tags                 = local.tags
}

resource "aws_subnet" "main" {
  vpc_id            = aws_vpc.main.id
  cidr_block        = var.vpc_cidr
  availability_zone = local.zone
  tags              = local.tags

  # Set on an instance instead, this would read as false while the instance is
  # stopped, and the next plan would replace it.
  map_public_ip_on_launch = true

  lifecycle {
    # The first zone may change as AWS adds zones, and moving would replace every host.
    ignore_changes = [availability_zone]

    precondition {
      condition     = contains(local.offering_zones, local.zone)
      error_message = "Set availability_zone to a zone that offers ${var.instance_type}, or choose another type. The zones are [${join(", ", local.offering_zones)}]."
    }

    postcondition {
      condition     = contains(["", self.availability_zone], var.availability_zone)
      error_message = "The hosts are in ${self.availability_zone}, and a provision cannot move to another zone."
    }

    postcondition {
      condition     = contains(local.offering_zones, self.availability_zone)
      error_message = "The hosts are in ${self.availability_zone}, which does not offer ${var.instance_type}."
    }
  }
}

# Each Elastic IP gets a private address from here. EC2 gives none of them to a
# new instance, so one stays free while its Elastic IP is on no host.
resource "aws_ec2_subnet_cidr_reservation" "elastic" {
  subnet_id        = aws_subnet.main.id
  cidr_block       = cidrsubnet(var.vpc_cidr, 2, 2)
  reservation_type = "explicit"
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags
}

resource "aws_route_table" "main" {
  vpc_id = aws_vpc.main.id
  tags   = local.tags

  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }
}

resource "aws_route_table_association" "main" {
  subnet_id      = aws_subnet.main.id
  route_table_id = aws_route_table.main.id
}

# The rules are inline, so one that is added by hand shows as drift and the next update removes it.
resource "aws_security_group" "hosts" {
  name        = "oneform-hosts"
  description = "Hosts of one provision"
  vpc_id      = aws_vpc.main.id
  tags        = local.tags

  ingress {
    description = "SSH"
    protocol    = "tcp"
    from_port   = 22
    to_port     = 22
    cidr_blocks = distinct(var.ssh_cidrs)
  }

  ingress {
    description = "Between the hosts"
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    self        = true
  }

  dynamic "ingress" {
    for_each = toset(var.public_tcp_ports)

    content {
      description = "Public"
      protocol    = "tcp"
      from_port   = ingress.value
      to_port     = ingress.value
      cidr_blocks = ["0.0.0.0/0"]
    }
  }

  egress {
    description = "Outbound"
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
}
