resource "aws_route53_zone" "new-example-com" {
  name = "new.example.com"
}

resource "aws_route53_zone" "new-example-com-c809f34c" {
  name = "new.example.com"
  vpc {
    vpc_id     = "vpc-0inside"
    vpc_region = "eu-west-1"
  }
}

data "aws_vpc" "own-example-org" {
  region = "eu-west-1"
  tags = {
    KubernetesCluster = "own.example.org"
    Name              = "own.example.org"
  }
}

resource "aws_route53_zone" "own-example-org" {
  name = "own.example.org"
  vpc {
    vpc_id     = data.aws_vpc.own-example-org.id
    vpc_region = "eu-west-1"
  }
}

resource "aws_route53_record" "api-c1-dev-example-com" {
  zone_id = "Z0DEV"
  name    = "api.c1.dev.example.com"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.10"]
}

resource "aws_route53_record" "api-c1-dev-example-com-AAAA" {
  zone_id = "Z0DEV"
  name    = "api.c1.dev.example.com"
  type    = "AAAA"
  ttl     = 60
  records = ["2001:db8::10"]
}

resource "aws_route53_record" "api-internal-c1-dev-example-com" {
  zone_id = "Z0DEV"
  name    = "api.internal.c1.dev.example.com"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.10"]
}

resource "aws_route53_record" "api-internal-c1-dev-example-com-AAAA" {
  zone_id = "Z0DEV"
  name    = "api.internal.c1.dev.example.com"
  type    = "AAAA"
  ttl     = 60
  records = ["2001:db8::10"]
}

data "aws_lb" "wildcard-apps-c1-dev-example-com" {
  region = "eu-west-1"
  tags = {
    role = "ingress $${x}"
  }
}

resource "aws_route53_record" "wildcard-apps-c1-dev-example-com" {
  zone_id = "Z0DEV"
  name    = "*.apps.c1.dev.example.com"
  type    = "A"
  alias {
    name                   = data.aws_lb.wildcard-apps-c1-dev-example-com.dns_name
    zone_id                = data.aws_lb.wildcard-apps-c1-dev-example-com.zone_id
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "wildcard-apps-c1-dev-example-com-AAAA" {
  zone_id = "Z0DEV"
  name    = "*.apps.c1.dev.example.com"
  type    = "AAAA"
  alias {
    name                   = data.aws_lb.wildcard-apps-c1-dev-example-com.dns_name
    zone_id                = data.aws_lb.wildcard-apps-c1-dev-example-com.zone_id
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "alias-c1-dev-example-com" {
  zone_id = "Z0DEV"
  name    = "alias.c1.dev.example.com"
  type    = "A"
  alias {
    name                   = "a-b.c1.dev.example.com"
    zone_id                = "Z0DEV"
    evaluate_target_health = false
  }
  depends_on = [aws_route53_record.a-b-c1-dev-example-com]
}

resource "aws_route53_record" "a-b-c1-dev-example-com" {
  zone_id = "Z0DEV"
  name    = "a-b.c1.dev.example.com"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.11"]
}

resource "aws_route53_record" "a-b-c1-dev-example-com-7c9d11ce" {
  zone_id = "Z0DEV"
  name    = "a.b.c1.dev.example.com"
  type    = "A"
  ttl     = 0
  records = ["192.0.2.12"]
}

resource "aws_route53_record" "_1st-c1-dev-example-com" {
  zone_id = "Z0DEV"
  name    = "1st.c1.dev.example.com"
  type    = "CNAME"
  ttl     = 60
  records = ["ingress.example.net."]
}

resource "aws_route53_record" "_etcd-_tcp-c1-dev-example-com-SRV" {
  zone_id = "Z0DEV"
  name    = "_etcd._tcp.c1.dev.example.com"
  type    = "SRV"
  ttl     = 60
  records = ["0 10 2380 a-b.c1.dev.example.com."]
}

resource "aws_route53_record" "c1-dev-example-com-CAA" {
  zone_id = "Z0DEV"
  name    = "c1.dev.example.com"
  type    = "CAA"
  ttl     = 60
  records = ["0 issue \"ca.example; x=$${y}\""]
}

resource "aws_route53_record" "c1-dev-example-com-TXT" {
  zone_id = "Z0DEV"
  name    = "c1.dev.example.com"
  type    = "TXT"
  ttl     = 60
  records = [
    "$${a} %%{b} $$${c} \\\"quoted\\\" back\\\\slash ; gr\\303\\274\\303\\237",
    "01234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123456789012345678901234567890123$\" \"{past the first piece}",
    "two\\012lines",
  ]
}

resource "aws_route53_record" "empty-c1-dev-example-com-TXT" {
  zone_id = "Z0DEV"
  name    = "empty.c1.dev.example.com"
  type    = "TXT"
  ttl     = 60
  records = ["\" \""]
}

resource "aws_route53_record" "shared-dev-example-com" {
  zone_id = "Z0DEV"
  name    = "shared.dev.example.com"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.99"]
}

resource "aws_route53_record" "_10-2-0-192-in-addr-arpa-PTR" {
  zone_id = local.dnsctl_public_zone_of["10.2.0.192.in-addr.arpa"]
  name    = "10.2.0.192.in-addr.arpa"
  type    = "PTR"
  ttl     = 60
  records = [
    "api.c1.dev.example.com.",
    "api.internal.c1.dev.example.com.",
  ]
}

resource "aws_route53_record" "_0-1-0-0-0-0-0-0-0-0-0-0-0-0-0-0-0-0-0-0-0-0-0-0-8-b-d-0-1-0-0-2-ip6-arpa-PTR" {
  zone_id = local.dnsctl_public_zone_of["0.1.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa"]
  name    = "0.1.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa"
  type    = "PTR"
  ttl     = 60
  records = [
    "api.c1.dev.example.com.",
    "api.internal.c1.dev.example.com.",
  ]
}

provider "aws" {
  alias  = "dnsctl_dns"
  region = "eu-west-1"
  assume_role {
    role_arn = "arn:aws:iam::222222222222:role/dns"
  }
}

data "aws_route53_zone" "dev-example-com" {
  provider     = aws.dnsctl_dns
  name         = "dev.example.com"
  private_zone = false
}

resource "aws_route53_record" "api-c2-dev-example-com" {
  provider = aws.dnsctl_dns
  zone_id  = data.aws_route53_zone.dev-example-com.zone_id
  name     = "api.c2.dev.example.com"
  type     = "A"
  alias {
    name                   = "lb.example.net"
    zone_id                = "Z0LB"
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "api-c4-new-example-com" {
  zone_id = aws_route53_zone.new-example-com.zone_id
  name    = "api.c4.new.example.com"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.40"]
}

resource "aws_route53_record" "api-c4-new-example-com-58deb733" {
  zone_id = aws_route53_zone.new-example-com-c809f34c.zone_id
  name    = "api.c4.new.example.com"
  type    = "A"
  ttl     = 60
  records = ["10.0.0.40"]
}

resource "aws_route53_record" "api-c5-new-example-com" {
  zone_id = local.dnsctl_public_zone_of["c5.new.example.com"]
  name    = "api.c5.new.example.com"
  type    = "A"
  ttl     = 60
  records = ["192.0.2.50"]
}

data "aws_route53_zone" "dev-example-com-20097936" {
  name         = "dev.example.com"
  private_zone = true
  vpc_id       = "vpc-0inside"
}

data "aws_resourcegroupstaggingapi_resources" "api-classic-dev-example-com" {
  region = "eu-west-1"
  tag_filter {
    key    = "Name"
    values = ["api.classic.dev.example.com"]
  }
}

data "aws_elb" "api-classic-dev-example-com" {
  region = "eu-west-1"
  # A Classic load balancer is the kind whose ARN has one slash.
  name = one([
    for found in data.aws_resourcegroupstaggingapi_resources.api-classic-dev-example-com.resource_tag_mapping_list :
    basename(found.resource_arn) if can(regex(":elasticloadbalancing:.*:loadbalancer/[^/]+$", found.resource_arn))
  ])
}

resource "aws_route53_record" "api-classic-dev-example-com" {
  zone_id = data.aws_route53_zone.dev-example-com-20097936.zone_id
  name    = "api.classic.dev.example.com"
  type    = "A"
  alias {
    name                   = data.aws_elb.api-classic-dev-example-com.dns_name
    zone_id                = data.aws_elb.api-classic-dev-example-com.zone_id
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "api-classic-dev-example-com-AAAA" {
  zone_id = data.aws_route53_zone.dev-example-com-20097936.zone_id
  name    = "api.classic.dev.example.com"
  type    = "AAAA"
  alias {
    name                   = data.aws_elb.api-classic-dev-example-com.dns_name
    zone_id                = data.aws_elb.api-classic-dev-example-com.zone_id
    evaluate_target_health = false
  }
}

data "aws_lb" "api-nlb-dev-example-com" {
  region = "eu-west-1"
  tags = {
    KubernetesCluster = "nlb.dev.example.com"
    Name              = "api.nlb.dev.example.com"
  }
}

resource "aws_route53_record" "api-nlb-dev-example-com" {
  zone_id = local.dnsctl_public_zone_of["nlb.dev.example.com"]
  name    = "api.nlb.dev.example.com"
  type    = "A"
  alias {
    name                   = data.aws_lb.api-nlb-dev-example-com.dns_name
    zone_id                = data.aws_lb.api-nlb-dev-example-com.zone_id
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "api-nlb-dev-example-com-AAAA" {
  zone_id = local.dnsctl_public_zone_of["nlb.dev.example.com"]
  name    = "api.nlb.dev.example.com"
  type    = "AAAA"
  alias {
    name                   = data.aws_lb.api-nlb-dev-example-com.dns_name
    zone_id                = data.aws_lb.api-nlb-dev-example-com.zone_id
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "api-internal-nlb-dev-example-com" {
  zone_id = local.dnsctl_public_zone_of["nlb.dev.example.com"]
  name    = "api.internal.nlb.dev.example.com"
  type    = "A"
  alias {
    name                   = data.aws_lb.api-nlb-dev-example-com.dns_name
    zone_id                = data.aws_lb.api-nlb-dev-example-com.zone_id
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "api-internal-nlb-dev-example-com-AAAA" {
  zone_id = local.dnsctl_public_zone_of["nlb.dev.example.com"]
  name    = "api.internal.nlb.dev.example.com"
  type    = "AAAA"
  alias {
    name                   = data.aws_lb.api-nlb-dev-example-com.dns_name
    zone_id                = data.aws_lb.api-nlb-dev-example-com.zone_id
    evaluate_target_health = false
  }
}

resource "aws_route53_record" "api-own-example-org" {
  zone_id = aws_route53_zone.own-example-org.zone_id
  name    = "api.own.example.org"
  type    = "A"
  ttl     = 60
  records = ["10.0.0.60"]
}

data "aws_route53_zones" "dnsctl" {
}

data "aws_route53_zone" "dnsctl" {
  for_each = toset(data.aws_route53_zones.dnsctl.ids)
  zone_id  = each.key
}

locals {
  dnsctl_public_zones = merge({
    for zone in data.aws_route53_zone.dnsctl :
    zone.name => zone.zone_id... if zone.private_zone == false
    }, {
    "new.example.com" = [aws_route53_zone.new-example-com.zone_id]
  })
  dnsctl_public_zones_holding = {
    for domain in [
      "0.1.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa",
      "10.2.0.192.in-addr.arpa",
      "c5.new.example.com",
      "nlb.dev.example.com",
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
#   new.example.com is created with no look at whether it exists; if it does, import it first
#   new.example.com needs a delegation to its name_servers, which is left out
#   c4.new.example.com needs its private zone attached to its network, which is left out
#   api.internal.classic.dev.example.com is left out: the cluster's dns-controller writes it
#   kops-controller.internal.classic.dev.example.com is left out: the cluster's dns-controller writes it
#   classic.dev.example.com needs its private zone attached to its network, which is left out
#   kops-controller.internal.nlb.dev.example.com is left out: the cluster's dns-controller writes it
#   api.internal.own.example.org is left out: the cluster's dns-controller writes it
#   kops-controller.internal.own.example.org is left out: the cluster's dns-controller writes it
#   own.example.org is created with no look at whether it exists; if it does, import it first
