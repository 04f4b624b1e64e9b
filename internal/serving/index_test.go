package serving

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

var someZones = []string{"a.example", "b.example", "c.example", "d.example", "x.a.example", "example", "cluster.local", "other"}

func someCorefile(t *rapid.T) string {
	keys := rapid.SampledFrom(append([]string{".", "{$ZONE}", "tls://.", "10.0.0.0/15", "(snippet)"}, someZones...))
	ports := rapid.SampledFrom([]string{"", "", "", ":53", ":5353", ":{$PORT}"})
	plugins := rapid.SampledFrom([]string{
		"bind 127.0.0.1", "bind lo", "acl", "view v", "kubernetes cluster.local", "kubernetes", "forward . 192.0.2.1", "file /own",
		"file /other", "inhouse", "import snippet", "hosts {\n192.0.2.1 api.a.example\n}", "etcd",
	})
	var text strings.Builder
	isMarked := map[string]bool{}
	for range rapid.IntRange(0, 12).Draw(t, "blocks") {
		zone := keys.Draw(t, "zone")
		key := zone + ports.Draw(t, "port")
		if rapid.IntRange(0, 5).Draw(t, "second key") == 0 {
			key += " " + keys.Draw(t, "zone") + ports.Draw(t, "port")
		}
		block := key + " {\n" + strings.Join(rapid.SliceOfN(plugins, 0, 2).Draw(t, "plugins"), "\n") + "\n}\n"
		if rapid.IntRange(0, 3).Draw(t, "as dnsctl writes it") == 0 {
			block = key + " {\nfile /own\n}\n"
		}
		if rapid.IntRange(0, 8).Draw(t, "mislabelled") == 0 {
			zone = keys.Draw(t, "label")
		}
		if rapid.IntRange(0, 20).Draw(t, "markers inside") == 0 && !isMarked["inner"] {
			block, isMarked["inner"] = strings.Replace(block, "{\n", "{\n# dnsctl:begin inner\n# dnsctl:end inner\n", 1), true
		} else if !isMarked[zone] && rapid.Bool().Draw(t, "marked") {
			block, isMarked[zone] = fmt.Sprintf("# dnsctl:begin %s\n%s# dnsctl:end %[1]s\n", zone, block), true
		}
		text.WriteString(block)
	}
	return text.String() + rapid.SampledFrom([]string{"", "", "", "# no line end", "last.example\nlog\n", "\"open\n"}).Draw(t, "tail")
}

func ownsFile(_, path string) bool { return path == ownFile.Path }

func TestTheBlocksAroundAZoneGiveTheSameResultsAsAll(t *testing.T) {
	testenv.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		file := corefile.File{Path: "/Corefile", Name: "Corefile", Text: someCorefile(t)}
		whole, err := corefile.Load(file, emptyDisk{})
		if err != nil {
			return
		}
		settings := corefile.Settings{
			Port:    rapid.SampledFrom([]int{0, 0, 53, 5353}).Draw(t, "port"),
			Plugins: rapid.SampledFrom([][]string{nil, {"inhouse"}, {"bind 127.0.0.2"}}).Draw(t, "plugins"),
		}
		index := corefile.NewIndex(whole)
		for _, zone := range someZones {
			if got, want := allAbout(index.Around(zone), zone, settings), allAbout(whole, zone, settings); got != want {
				t.Fatalf("for %s in\n%s\ngot  %s\nwant %s", zone, file.Text, got, want)
			}
		}
	})
}

func allAbout(config corefile.Config, zone string, wanted corefile.Settings) string {
	settings, err := config.WithListenDefaults(zone, wanted)
	block := corefile.Block{Zone: zone, Path: ownFile.Path, Settings: settings}
	_, refusal := config.Put(config.Files[0], block)
	query := dnsprovider.ServingQuery{Zone: dnsprovider.Zone{Name: zone}, Sets: []dnsprovider.RecordSet{{Name: "api." + zone, Type: "A"}}}
	return fmt.Sprint(settings, err, refusal, config.CheckPlugins(settings), config.CheckClusterDomain(zone, settings),
		CoreDNS{Before: config, After: config, Disk: emptyDisk{}}.Review(query, ownFile),
		CoreDNS{Before: config, After: config.With(block), Disk: emptyDisk{}}.Review(query, ownFile))
}

func TestADraftEditsAsPutDoes(t *testing.T) {
	testenv.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		file := corefile.File{Path: "/Corefile", Name: "Corefile", Text: someCorefile(t)}
		if rapid.Bool().Draw(t, "CRLF") {
			file.Text = strings.ReplaceAll(file.Text, "\n", "\r\n")
		}
		config, err := corefile.Load(file, emptyDisk{})
		if err != nil {
			return
		}
		draft, index, oneByOne := corefile.NewDraft(file, ownsFile), corefile.NewIndex(config), file.Text
		var taken []corefile.Block
		for _, zone := range lists.SortedSet(someZones) {
			block := corefile.Block{Zone: zone, Path: ownFile.Path}
			diff, ok := draft.Try(index.Around(zone), block)
			if !ok {
				continue
			}
			alone, err := config.Put(file, block)
			if want := corefile.Diff(file.Text, alone, ownsFile); err != nil || !reflect.DeepEqual(diff, want) {
				t.Fatalf("for %s in\n%s\ngot  %q\nwant %q, %v", zone, file.Text, diff, want, err)
			}
			taken = append(taken, block)
			if oneByOne, err = corefile.Put(oneByOne, block); err != nil {
				t.Fatal(err)
			}
		}
		if got := draft.Put(taken); got != oneByOne {
			t.Fatalf("got  %q\nwant %q", got, oneByOne)
		}
	})
}

func TestADraftRefusesAsPutAndRemoveDo(t *testing.T) {
	testenv.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		file := corefile.File{Path: "/Corefile", Name: "Corefile", Text: someCorefile(t)}
		config, err := corefile.Load(file, emptyDisk{})
		if err != nil {
			return
		}
		draft, index := corefile.NewDraft(file, ownsFile), corefile.NewIndex(config)
		for _, zone := range someZones {
			block := corefile.Block{Zone: zone, Path: ownFile.Path}
			_, want := config.Put(file, block)
			if got := draft.CheckPut(index.Around(zone), block); got != nil && got.Error() != fmt.Sprint(want) {
				t.Fatalf("adding %s to\n%s\ngot  %v\nwant %v", zone, file.Text, got, want)
			}
			_, want = corefile.Remove(file.Text, zone, ownsFile)
			if got := draft.CheckRemove(zone); got != nil && got.Error() != fmt.Sprint("Corefile: ", want) {
				t.Fatalf("removing %s from\n%s\ngot  %v\nwant %v", zone, file.Text, got, want)
			}
		}
	})
}

func TestADraftClaimsAsClaimDoes(t *testing.T) {
	testenv.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		file := corefile.File{Path: "/Corefile", Name: "Corefile", Text: someCorefile(t)}
		config, err := corefile.Load(file, emptyDisk{})
		if err != nil {
			return
		}
		draft, index, claimedAll := corefile.NewDraft(file, ownsFile), corefile.NewIndex(config), file.Text
		var taken []corefile.Block
		for _, zone := range lists.SortedSet(someZones) {
			block := corefile.Block{Zone: zone, Path: ownFile.Path}
			diff, ok := draft.TryClaiming(draft.Claimed(index.Around(zone), zone), block)
			if !ok {
				continue
			}
			claimed := file
			claimed.Text = corefile.Claim(file.Text, zone, ownsFile)
			whole, loadErr := corefile.Load(claimed, emptyDisk{})
			alone, err := whole.Put(claimed, block)
			if want := corefile.Diff(file.Text, alone, ownsFile); loadErr != nil || err != nil || !reflect.DeepEqual(diff, want) {
				t.Fatalf("for %s in\n%s\ngot  %q\nwant %q, %v, %v", zone, file.Text, diff, want, loadErr, err)
			}
			taken, claimedAll = append(taken, block), corefile.Claim(claimedAll, zone, ownsFile)
		}
		want := claimedAll
		for _, block := range taken {
			if want, err = corefile.Put(want, block); err != nil {
				t.Fatal(err)
			}
		}
		if got := draft.Put(taken); got != want {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestADraftRemovesAsRemoveDoes(t *testing.T) {
	testenv.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		file := corefile.File{Path: "/Corefile", Name: "Corefile", Text: someCorefile(t)}
		for _, zone := range rapid.SliceOfN(rapid.SampledFrom(someZones), 0, 3).Draw(t, "added") {
			if text, err := corefile.Put(file.Text, corefile.Block{Zone: zone, Path: ownFile.Path}); err == nil {
				file.Text = text
			}
		}
		config, err := corefile.Load(file, emptyDisk{})
		if err != nil {
			return
		}
		draft, index := corefile.NewDraft(file, ownsFile), corefile.NewIndex(config)
		users := NewFileUsers(draft.Claimed(config, draft.Strays()...), ownFile.Resolve)
		zones := rapid.Permutation(someZones).Draw(t, "zones")
		straysFirst := append(lists.Filter(zones, draft.IsStray), slices.DeleteFunc(slices.Clone(zones), draft.IsStray)...)
		taken, oneByOne := []string{}, file.Text
		for _, zone := range straysFirst {
			diff, ok := draft.TryRemove(zone)
			if !ok {
				continue
			}
			without := file
			without.Text, err = corefile.Remove(file.Text, zone, ownsFile)
			if want := corefile.Diff(file.Text, without.Text, ownsFile); err != nil || !reflect.DeepEqual(diff, want) {
				t.Fatalf("for %s in\n%s\ngot  %q\nwant %q, %v", zone, file.Text, diff, want, err)
			}
			taken = append(taken, zone)
			oneByOne, _ = corefile.Remove(oneByOne, zone, ownsFile)

			without.Text, _ = corefile.Blank(file.Text, zone, ownsFile)
			after, err := corefile.Load(without, emptyDisk{})
			others := corefile.Config{Outline: corefile.Outline{Servers: users.Others(zone, file.Name, ownFile.Path)}}
			query := dnsprovider.ServingQuery{Zone: dnsprovider.Zone{Name: zone}, IsDeleted: true}
			got := CoreDNS{Before: index.Around(zone), After: others, Disk: emptyDisk{}}.Review(query, ownFile)
			want := CoreDNS{Before: config, After: after, Disk: emptyDisk{}}.Review(query, ownFile)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("for %s in\n%s\ngot  %+v\nwant %+v, %v", zone, file.Text, got, want, err)
			}
		}
		if got := draft.Remove(taken); got != oneByOne {
			t.Fatalf("got  %q\nwant %q", got, oneByOne)
		}
	})
}
