resource "lab_server" "this" {
  name = var.name
}
