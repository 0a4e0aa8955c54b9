resource "terraform_data" "host" {
  count            = var.oneform_hosts
  input            = { size = var.size, password = var.password }
  triggers_replace = var.image

  # A test holds the apply up, or fails it, with a file in $WORK.
  provisioner "local-exec" {
    quiet   = true
    command = <<-EOT
      while [ -e "$WORK/hold" ]; do touch "$WORK/holding"; sleep 0.1; done
      if [ -e "$WORK/sold-out" ]; then echo "no capacity left" >&2; exit 1; fi
    EOT
  }
}
