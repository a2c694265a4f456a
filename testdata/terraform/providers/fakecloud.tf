provider "lab" {
  endpoint = var.endpoint
}
