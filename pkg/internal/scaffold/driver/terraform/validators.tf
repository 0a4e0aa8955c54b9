# The allowed values of inputs. They are checked before anything is created,
# and forms offer them as choices. The kinds are list, number, string and map.
locals {
  validators = {
    oneform_hosts = {
      type   = "number"
      values = { min = 0, max = 20 }
    }
    instance_size = {
      type   = "list"
      values = ["small", "medium", "large"]
    }
  }
}
