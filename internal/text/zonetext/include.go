package zonetext

import (
	"io"
	"io/fs"
	"path/filepath"
	"runtime"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/plainfile"
)

// newParser also returns the name that the parser gives the file in its errors. It calls
// onInclude if the parser reads another file, or may.
func newParser(text io.Reader, source Source, onInclude func()) (parser *dns.ZoneParser, name string, err error) {
	// Windows keeps no pipes among its files, and an fs.FS cannot take its drive letters.
	if !source.Includes || runtime.GOOS == "windows" {
		parser = dns.NewZoneParser(text, source.Origin, source.Path)
		parser.SetIncludeAllowed(source.Includes)
		if source.Includes {
			onInclude()
		}
		return parser, source.Path, nil
	}
	name, err = filepath.Abs(source.Path)
	if err != nil {
		return nil, "", err
	}
	parser = dns.NewZoneParser(text, source.Origin, name)
	parser.SetIncludeAllowed(true)
	parser.SetIncludeFS(regularFiles{onInclude})
	return parser, name, nil
}

// regularFiles is this machine's file system without its pipes and devices.
type regularFiles struct{ onOpen func() }

func (r regularFiles) Open(name string) (fs.File, error) {
	r.onOpen()
	return plainfile.Open("/" + name)
}
