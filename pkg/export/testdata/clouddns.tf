resource "google_dns_managed_zone" "new-example-com" {
  project    = "p1"
  name       = "private-new-example-com-d42059e7"
  dns_name   = "new.example.com."
  visibility = "private"
  private_visibility_config {
    networks {
      network_url = "https://www.googleapis.com/compute/v1/projects/p1/global/networks/g2-new-example-com"
    }
  }
}

resource "google_dns_record_set" "api-c1-dev-example-com" {
  project      = "p1"
  managed_zone = one(local.dnsctl_public_zones["dev.example.com"])
  name         = "api.c1.dev.example.com."
  type         = "A"
  ttl          = 60
  rrdatas      = ["192.0.2.10"]
}

resource "google_dns_record_set" "api-internal-c1-dev-example-com" {
  project      = "p1"
  managed_zone = one(local.dnsctl_public_zones["dev.example.com"])
  name         = "api.internal.c1.dev.example.com."
  type         = "A"
  ttl          = 60
  rrdatas      = ["192.0.2.10"]
}

resource "google_dns_record_set" "wildcard-apps-c1-dev-example-com" {
  project      = "p1"
  managed_zone = one(local.dnsctl_public_zones["dev.example.com"])
  name         = "*.apps.c1.dev.example.com."
  type         = "CNAME"
  ttl          = 60
  rrdatas      = ["ingress.example.net."]
}

resource "google_dns_record_set" "c1-dev-example-com-TXT" {
  project      = "p1"
  managed_zone = one(local.dnsctl_public_zones["dev.example.com"])
  name         = "c1.dev.example.com."
  type         = "TXT"
  ttl          = 60
  rrdatas = [
    "\"\"",
    "\"$${a} \\\"quoted\\\" gr\\195\\188\\195\\159\"",
  ]
}

resource "google_dns_record_set" "_10-2-0-192-in-addr-arpa-PTR" {
  project      = "p1"
  managed_zone = local.dnsctl_public_zone_of["10.2.0.192.in-addr.arpa"]
  name         = "10.2.0.192.in-addr.arpa."
  type         = "PTR"
  ttl          = 60
  rrdatas = [
    "api.c1.dev.example.com.",
    "api.internal.c1.dev.example.com.",
  ]
}

data "aws_lb" "api-c2-dev-example-com" {
  region = "eu-west-1"
  tags = {
    role = "api"
  }
}

resource "google_dns_record_set" "api-c2-dev-example-com" {
  project      = "p1"
  managed_zone = "dev"
  name         = "api.c2.dev.example.com."
  type         = "CNAME"
  ttl          = 60
  rrdatas      = ["${data.aws_lb.api-c2-dev-example-com.dns_name}."]
}

data "google_compute_forwarding_rules" "p1-europe-west1" {
  project = "p1"
  region  = "europe-west1"
}

data "google_compute_forwarding_rule" "api-g1-dev-example-com" {
  for_each = toset([
    for rule in data.google_compute_forwarding_rules.p1-europe-west1.rules :
    rule.name if startswith(rule.name, "api-") && try(rule.labels["k8s-io-cluster-name"], "") == "g1-dev-example-com"
  ])
  project = "p1"
  region  = "europe-west1"
  name    = each.key
}

resource "google_dns_record_set" "api-g1-dev-example-com" {
  project      = "p1"
  managed_zone = local.dnsctl_public_zone_of["g1.dev.example.com"]
  name         = "api.g1.dev.example.com."
  type         = "A"
  ttl          = 60
  rrdatas = distinct(coalescelist([
    for rule in data.google_compute_forwarding_rule.api-g1-dev-example-com :
    rule.ip_address if startswith(rule.load_balancing_scheme, "INTERNAL") && !strcontains(rule.ip_address, ":")
  ]))
}

data "google_compute_forwarding_rule" "api-g2-new-example-com" {
  for_each = toset([
    for rule in data.google_compute_forwarding_rules.p1-europe-west1.rules :
    rule.name if startswith(rule.name, "api-") && try(rule.labels["k8s-io-cluster-name"], "") == "g2-new-example-com"
  ])
  project = "p1"
  region  = "europe-west1"
  name    = each.key
}

resource "google_dns_record_set" "api-g2-new-example-com" {
  project      = "p1"
  managed_zone = google_dns_managed_zone.new-example-com.name
  name         = "api.g2.new.example.com."
  type         = "A"
  ttl          = 60
  rrdatas = distinct(coalescelist([
    for rule in data.google_compute_forwarding_rule.api-g2-new-example-com :
    rule.ip_address if !startswith(rule.load_balancing_scheme, "INTERNAL") && !strcontains(rule.ip_address, ":")
  ]))
}

resource "google_dns_record_set" "api-internal-g2-new-example-com" {
  project      = "p1"
  managed_zone = google_dns_managed_zone.new-example-com.name
  name         = "api.internal.g2.new.example.com."
  type         = "A"
  ttl          = 60
  rrdatas = distinct(coalescelist([
    for rule in data.google_compute_forwarding_rule.api-g2-new-example-com :
    rule.ip_address if startswith(rule.load_balancing_scheme, "INTERNAL") && !strcontains(rule.ip_address, ":")
    ], [
    for rule in data.google_compute_forwarding_rule.api-g2-new-example-com :
    rule.ip_address if !startswith(rule.load_balancing_scheme, "INTERNAL") && !strcontains(rule.ip_address, ":")
  ]))
}

data "google_dns_managed_zones" "p1" {
  project = "p1"
}

locals {
  dnsctl_public_zones = {
    for zone in data.google_dns_managed_zones.p1.managed_zones :
    trimsuffix(zone.dns_name, ".") => zone.name... if zone.visibility != "private"
  }
  dnsctl_public_zones_holding = {
    for domain in [
      "10.2.0.192.in-addr.arpa",
      "g1.dev.example.com",
    ] :
    domain => [for name in keys(local.dnsctl_public_zones) : name if endswith(".${domain}", ".${name}")]
  }
  # The longest of them. A domain that no zone holds has no entry.
  dnsctl_public_zone_of = {
    for domain, names in local.dnsctl_public_zones_holding : domain => one(flatten([
      for name in names : local.dnsctl_public_zones[name] if length(name) == max([for other in names : length(other)]...)
    ])) if length(names) > 0
  }
}

# Not done here:
#   google_dns_record_set overwrites a set that exists, though its plan shows a new one; first see with dnsctl plan that the names are free
#   api.internal.g1.dev.example.com is left out: the cluster's dns-controller writes it
#   kops-controller.internal.g1.dev.example.com is left out: the cluster's dns-controller writes it
#   kops-controller.internal.g2.new.example.com is left out: the cluster's dns-controller writes it
#   new.example.com is created with no look at whether it exists; if it does, import it first
