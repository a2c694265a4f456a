resource "lab_bucket" "this" {
  count = var.buckets
  name  = "${var.name}-${count.index}"

  timeouts {
    create = var.create_timeout
  }
}
