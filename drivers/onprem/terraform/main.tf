# Only a record: creating or destroying it does nothing to the machine. Its id
# is random, so a machine that is removed and added again is a new host, whose
# key is pinned afresh.
resource "terraform_data" "host" {
  for_each = toset(var.oneform_onprem_hosts)
  input    = each.key
}
