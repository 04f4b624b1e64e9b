package export_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/export"
)

// pieces is a writer that keeps each write apart.
type pieces struct {
	written []string
	after   func() error
}

func (p *pieces) Write(text []byte) (int, error) {
	p.written = append(p.written, string(text))
	return len(text), p.after()
}

func fleet(clusters int) string {
	var documents strings.Builder
	for i := range clusters {
		documents.WriteString(document(fmt.Sprintf("c%d.example.com", i), "api: {target: 192.0.2.1}"))
	}
	return documents.String()
}

func TestTerraformIsWrittenInPieces(t *testing.T) {
	out := &pieces{after: func() error { return nil }}
	if _, err := export.WriteTerraform(t.Context(), out, parse(t, fleet(600))); err != nil {
		t.Fatal(err)
	}
	for _, piece := range out.written {
		if count := strings.Count(piece, `resource "aws_route53_record"`); count > 250 {
			t.Errorf("one write has %d records", count)
		}
	}
	if text := strings.Join(out.written, ""); strings.Count(text, "\n\nresource ") != strings.Count(text, "\nresource ") {
		t.Error("two resources have no blank line between them")
	}
}

func TestTerraformStopsWithItsContextOrItsWriter(t *testing.T) {
	stopped := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	for _, after := range []func() error{func() error { return stopped }, func() error { cancel(stopped); return nil }} {
		out := &pieces{after: after}
		if _, err := export.WriteTerraform(ctx, out, parse(t, fleet(600))); !errors.Is(err, stopped) || len(out.written) != 1 {
			t.Errorf("got %v after %d writes", err, len(out.written))
		}
	}
}

func TestNoTerraformIsWrittenIfAnyClusterIsAtFault(t *testing.T) {
	var out strings.Builder
	specs := parse(t, document("c.a.example", "zone: {name: a.example, create: true}")+
		document("c.b.example", "zone: {name: b.example, create: true, private: true}"))
	if _, err := export.WriteTerraform(t.Context(), &out, specs); err == nil || out.Len() > 0 {
		t.Errorf("got %v, and %q", err, out.String())
	}
}
