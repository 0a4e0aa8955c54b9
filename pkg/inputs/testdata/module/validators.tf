locals {
  most_hosts = 4
  zones = {
    north = [for n in range(1, 3) : "north-${n}"]
    south = ["south-1"]
  }

  validators = {
    region        = { type = "list", values = keys(local.zones) }
    zone          = { type = "map", grouped_by = "region", values = local.zones }
    oneform_hosts = { type = "number", values = { min = 1, max = local.most_hosts } }
    label         = { type = "string", values = { regex = "\\A[a-z]+\\z" } }
  }
}
