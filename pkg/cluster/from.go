package cluster

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/text/yamldoc"
)

// under returns the cluster's Spec with a ClusterDNS laid over it.
func (d *description) under(document yamldoc.Field, name string) Spec {
	spec := d.named(name)
	installers := spec.Records
	spec.Records = nil

	api := document.Get("spec.api")
	if !api.Get("internalTarget").IsEmpty() && spec.API.InternalName == "" && d.whyNoAPIName == "" {
		spec.API.InternalName = defaultAPI(name).InternalName
	}
	spec = overlay(spec, document)
	if spec.Installer.WritesDNS && !spec.API.Unmanaged {
		api.Get("managed").Fail("the installer writes the API's names, and fails if they are taken; set userProvisionedDNS: Enabled in %s",
			d.document.File())
	}
	if d.whyNoAPIName != "" && spec.API.PublicName == "" && !api.Get("target").IsEmpty() {
		api.Get("target").Warn("not used: %s", d.whyNoAPIName)
	}

	spec.Records = mergeRecords(installers, spec.Records, document.Get("spec.records").List())
	if !api.Get("reverse").Boolean(true) {
		spec.API.ReverseIfZone = false
		for i := range spec.Records {
			spec.Records[i].ReverseIfZone = false
		}
	}
	d.review(spec, document)
	return d.finished(spec)
}

// mergeRecords lets each of a ClusterDNS's records that says where a name points take the place of
// the installer's for that name. fields are those that they were read from.
func mergeRecords(installers, given []Record, fields []yamldoc.Field) []Record {
	hasPTR := map[string]bool{}
	for _, record := range installers {
		hasPTR[record.Name] = record.ReverseIfZone
	}
	isReplaced := map[string]bool{}
	for i, record := range given {
		if record.Target.IsZero() && !rdata.IsAddressOrCNAME(record.Type) {
			continue
		}
		isReplaced[record.Name] = true
		hasAddresses := len(record.Target.Addresses) > 0 || record.Type == "A" || record.Type == "AAAA"
		given[i].ReverseIfZone = hasPTR[record.Name] && hasAddresses && !fields[i].Get("reverse").Present()
	}
	return append(slices.DeleteFunc(installers, func(record Record) bool { return isReplaced[record.Name] }), given...)
}
