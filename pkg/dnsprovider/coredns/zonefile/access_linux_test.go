package zonefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/pkg/xattr"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// aclFor returns an ACL, in the kernel's format, that lets the owner write and one other user read.
func aclFor(user uint32) []byte {
	acl := binary.LittleEndian.AppendUint32(nil, 2)
	const owner, namedUser, group, mask, others, noID = 1, 2, 4, 16, 32, 1<<32 - 1
	for _, entry := range [][3]uint32{{owner, 6, noID}, {namedUser, 4, user}, {group, 0, noID}, {mask, 4, noID}, {others, 0, noID}} {
		acl = binary.LittleEndian.AppendUint32(acl, entry[0]|entry[1]<<16)
		acl = binary.LittleEndian.AppendUint32(acl, entry[2])
	}
	return acl
}

func TestAWriteKeepsWhoMayRead(t *testing.T) {
	provider, zone := create(t)
	path, acl := provider.path(zone.ID), aclFor(uint32(os.Getuid()))
	if err := errors.Join(xattr.Set(provider.dir, "system.posix_acl_default", acl),
		xattr.Set(path, "user.note", []byte("x"))); err != nil {
		t.Skipf("this file system has no ACLs or attributes: %v", err)
	}
	_, err := provider.Apply(t.Context(), zone, addAPI)
	must(t, err)
	if names, _ := xattr.List(path); !slices.Contains(names, "user.note") || slices.Contains(names, aclAttribute) {
		t.Errorf("a file with a note and no ACL now has %v", names)
	}

	must(t, errors.Join(xattr.Remove(provider.dir, "system.posix_acl_default"), xattr.Set(path, aclAttribute, acl)))
	_, err = provider.Apply(t.Context(), zone, []dnsprovider.Change{{Old: addAPI[0].New}})
	must(t, err)
	if got, err := xattr.Get(path, aclAttribute); !bytes.Equal(got, acl) {
		t.Errorf("the ACL is now %x, %v", got, err)
	}
}

func TestAPipeIsNotIncludedOrImported(t *testing.T) {
	const soa = "@ 60 SOA ns host 1 1 1 1 1\n"
	for name, files := range map[string]map[string]string{
		"$INCLUDE":          {"example.com.zone": soa + "$INCLUDE pipe\n"},
		"a nested $INCLUDE": {"example.com.zone": soa + "$INCLUDE more\n", "more": "$INCLUDE pipe\n"},
		"a device":          {"example.com.zone": soa + "$INCLUDE /dev/zero\n"},
		"an import":         {corefileName: "import pi*\n"},
		"a served file":     {corefileName: "example.com {\n file pipe\n}\n"},
	} {
		dir := t.TempDir()
		must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
		writeFiles(t, dir, files)
		_, err := open(t, Options{Dir: dir}).Zones(t.Context(), dnsprovider.ZoneQuery{Name: "example.com"})
		if err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAPipeIsNotRead(t *testing.T) {
	for _, file := range []string{"example.com.zone", corefileName} {
		dir := t.TempDir()
		must(t, syscall.Mkfifo(filepath.Join(dir, file), 0o600))
		_, err := open(t, Options{Dir: dir}).CreateZone(t.Context(), dnsprovider.NewZone{Name: "example.com"})
		if err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("%s: got %v", file, err)
		}
	}
}
