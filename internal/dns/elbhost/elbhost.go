// Package elbhost recognises the host names of AWS load balancers.
package elbhost

import (
	"regexp"
	"strings"
)

// Network load balancers are NAME.elb.REGION.amazonaws.com, and the others NAME.REGION.elb.amazonaws.com.
var pattern = regexp.MustCompile(`^(?:dualstack\.)?[a-z0-9-]+\.` +
	`(?:elb\.([a-z]+(?:-[a-z]+)+-\d+)|([a-z]+(?:-[a-z]+)+-\d+)\.elb)` +
	`\.amazonaws\.(?:com|com\.cn|eu)$`)

// Region returns the region that a load balancer's host name holds, or "" for any other name.
func Region(host string) string {
	if match := pattern.FindStringSubmatch(host); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// MayBeClassic is false for a name of the form that only network load balancers have.
func MayBeClassic(host string) bool {
	return strings.Contains(host, ".elb.amazonaws.")
}
