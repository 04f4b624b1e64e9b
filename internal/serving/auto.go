package serving

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
)

// This file finds the zones that an auto plugin picks up.

// Directories are those of auto plugins as they were first listed. The zero value is ready.
type Directories = memo.Map[autoRule, *listing]

// autoRule is the directory option of an auto plugin.
type autoRule struct{ dir, pattern, template string }

// listing is the files that one rule makes zones of.
type listing struct {
	autoRule
	names *regexp.Regexp
	// has holds every path in the directory, and unseen says why that may be none.
	has    map[string]bool
	unseen error
	files  []ZoneFile
	// at has the places in files of the zones of each name, and below of those under it.
	at, below map[string][]int
}

// autoFiles returns the plugin's zones at, above and below the one under review.
func (r *reviewer) autoFiles(u use) ([]ZoneFile, error) {
	directory, _ := u.Option("directory")
	if len(directory) == 0 {
		return nil, nil
	}
	rule := autoRule{r.pathIn(u.server, directory[0]), `db\.(.*)`, "{1}"}
	if len(directory) == 3 {
		rule.pattern, rule.template = directory[1], directory[2]
	}
	listed, err := r.listed.Get(rule, func() (*listing, error) { return r.list(rule) })
	if err != nil {
		return nil, err
	}

	files := listed.around(r.zone)
	// The file under review may be still to come, and auto also looks in the directories below its own.
	isUnlisted := r.file.isBelow(rule.dir) && !listed.has[path.Join(rule.dir, path.Base(r.file.Path))]
	switch {
	case isUnlisted:
		if file, isZone := listed.zoneOf(r.file.Path); isZone {
			files = append(files, file)
		}
	case len(listed.has) == 0:
		return nil, cmp.Or(listed.unseen, errors.New("it sees no file in "+rule.dir))
	}
	return lists.Filter(files, func(file ZoneFile) bool { return slices.ContainsFunc(u.zones(), file.overlaps) }), nil
}

func (r *reviewer) list(rule autoRule) (*listing, error) {
	names, err := regexp.Compile(rule.pattern)
	if err != nil {
		return nil, err
	}
	paths, unseen := r.disk.Glob(path.Join(rule.dir, "*"))
	l := &listing{autoRule: rule, names: names, has: map[string]bool{}, unseen: unseen, at: map[string][]int{}, below: map[string][]int{}}
	for _, file := range paths {
		l.add(file)
	}
	return l, nil
}

func (l *listing) add(file string) {
	l.has[file] = true
	zone, isZone := l.zoneOf(file)
	if !isZone {
		return
	}
	place := len(l.files)
	l.files = append(l.files, zone)
	l.at[zone.Origin] = append(l.at[zone.Origin], place)
	for _, above := range dnsname.Ancestors(zone.Origin) {
		l.below[above] = append(l.below[above], place)
	}
}

func (l *listing) zoneOf(file string) (zone ZoneFile, isZone bool) {
	match := l.names.FindStringSubmatchIndex(path.Base(file))
	if match == nil {
		return ZoneFile{}, false
	}
	origin := l.names.ExpandString(nil, strings.ReplaceAll(l.template, "{", "${"), path.Base(file), match)
	return ZoneFile{dnsname.Canonical(string(origin)), file}, true
}

// around returns the zones at, above and below a name, in the directory's order.
func (l *listing) around(name string) []ZoneFile {
	places := slices.Concat(l.at[name], l.below[name])
	for _, above := range dnsname.Ancestors(name) {
		places = append(places, l.at[above]...)
	}
	slices.Sort(places)
	return lists.Map(places, func(place int) ZoneFile { return l.files[place] })
}
