provider "lab" {
  endpoint  = var.endpoint
  retry_for = var.retry_for
  guard     = var.guard
}
