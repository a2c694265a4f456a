resource "lab_key" "this" {
  count       = var.keys
  description = "${var.name}-${count.index}"

  timeouts {
    create = var.create_timeout
  }
}
