resource "lab_role" "this" {
  name = var.name
}
