# A test's configuration is this file, one of providers/, and some of resources/.

terraform {
  required_providers {
    # Never downloaded: dev_overrides points it at a provider built by the tests.
    lab = { source = "example.com/settle/lab" }
  }
}

variable "endpoint" {
  description = "The URL of the fake cloud or of the fault proxy, on loopback."
  type        = string
}

variable "name" {
  description = "Starts each resource's name. Bucket names are shared by all accounts."
  type        = string
}

variable "retry_for" {
  description = "The timeout that the provider gives to the retry of a create."
  default     = "2m"
}

variable "create_timeout" {
  description = "The deadline of a resource's whole create, the wait after it included."
  default     = "3m"
}

variable "guard" {
  description = "Whether the SDKv2 provider puts a Guard beneath the AWS SDK's retryer."
  type        = bool
  default     = false
}

variable "keys" {
  default = 1
}

variable "buckets" {
  default = 1
}
