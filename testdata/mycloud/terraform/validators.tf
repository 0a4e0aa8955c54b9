locals {
  validators = {
    oneform_hosts = { type = "number", values = { min = 0, max = 20 } }
    instance_name = { type = "string", values = { regex = "^[a-z][a-z0-9-]*$" } }
    region        = { type = "list", values = ["north", "south"] }
    zone = {
      type       = "map"
      grouped_by = "region"
      values = {
        north = ["north-a", "north-b"]
        south = ["south-a"]
      }
    }
  }
}
