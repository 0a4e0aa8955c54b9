locals {
  validators = {
    oneform_hosts = { type = "number", values = { min = 0, max = 200 } }
    size          = { type = "list", values = ["small", "large"] }
    region        = { type = "list", values = ["north", "south"] }
    zone = {
      type       = "map"
      grouped_by = "region"
      values     = { north = ["north-a", "north-b"], south = ["south-a", "south-b"] }
    }
  }
}
