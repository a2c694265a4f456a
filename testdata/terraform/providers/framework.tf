provider "lab" {
  endpoint     = var.endpoint
  retry_for    = var.retry_for
  resend_after = "2s" # the tests hide a new key for 1s at most
}
