resource "lab_key" "this" {
  count       = var.keys
  description = "${var.name}-key-${count.index}"

  timeouts {
    create = var.create_timeout
  }
}
