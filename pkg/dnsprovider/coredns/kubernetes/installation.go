package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
)

// customConfigMap is where AKS, k3s and others take additions to their Corefile.
const customConfigMap = "coredns-custom"

// installation is one CoreDNS as it was read.
type installation struct {
	layout
	workload  *workload
	container int
	// main is the Corefile, and disk has what that imports or names.
	main mounted
	disk corefile.Disk
	// blocks takes dnsctl's server blocks. It is the Corefile unless the layout is shared.
	blocks mounted
	// gone are the zones and volumes, by name, that are still configured and no longer stored.
	gone map[string]bool
	// broken says why another zone's file would keep a new pod from starting.
	broken error
}

// mounted is a file and where the container sees it.
type mounted struct {
	file
	source source
}

func (m mounted) path() string { return m.source.pathOf(m.key) }

func (m mounted) asFile() corefile.File {
	return corefile.File{Path: m.path(), Name: m.String(), Text: m.text()}
}

// imports returns the absolute patterns of the file's top-level imports.
func (m mounted) imports() []string {
	// Planning the server block reports a file that cannot be read.
	outline, _ := corefile.Read(m.text())
	return lists.Map(outline.Imports, func(pattern string) string { return corefile.Absolute(path.Dir(m.path()), pattern) })
}

// surveyor reads each ConfigMap once.
type surveyor struct {
	*Provider
	sources []source
	seen    memo.Map[string, *corev1.ConfigMap]
}

func (r *surveyor) open(ctx context.Context, from source, key string) (mounted, error) {
	configMap, err := r.seen.Get(from.configMap, func() (*corev1.ConfigMap, error) { return r.configMap(ctx, from.configMap) })
	return mounted{file{configMap, key}, from}, err
}

func (p *Provider) survey(ctx context.Context) (*installation, error) {
	w, err := p.findWorkload(ctx)
	if err != nil {
		return nil, err
	}
	s := &installation{workload: w}
	s.container, err = w.coreDNS(p.opts.ConfigMap)
	if err != nil {
		return nil, err
	}
	r := &surveyor{Provider: p, sources: w.pod().sources(s.container)}
	main, err := r.findCorefile(ctx, w.pod().Containers[s.container])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w, err)
	}
	s.main, s.disk = main, r.disk(ctx)
	s.blocks, err = r.findBlocks(ctx, main)
	if err != nil {
		return nil, err
	}
	s.layout = layout{configMap: s.blocks.configMap.Name, shared: !s.blocks.is(main.file)}
	// Planning the server block reports a file that cannot be read.
	config, _ := corefile.Load(main.asFile(), s.disk)
	s.reloads = config.Uses("reload")
	return s, nil
}

// findCorefile goes by the container's -conf, or else by the options.
func (r *surveyor) findCorefile(ctx context.Context, c container) (mounted, error) {
	key := cmp.Or(r.opts.Key, defaultKey)
	from := lists.Find(r.sources, func(s source) bool { return c.conf() != "" && s.keyAt(c.conf()) != "" })
	if from != nil {
		key = from.keyAt(c.conf())
	} else {
		from = lists.Find(r.sources, func(s source) bool { return s.configMap == r.opts.ConfigMap && s.pathOf(key) != "" })
	}
	if from == nil {
		return mounted{}, fmt.Errorf("its container %s does not mount the key %s of the ConfigMap %s; "+
			"name the Corefile's with key= in the provider's URL", c.Name, key, r.opts.ConfigMap)
	}
	main, err := r.open(ctx, *from, key)
	if err == nil && !main.exists() {
		err = fmt.Errorf("its Corefile should be %s, which does not exist; check the provider's URL, and its key=", main.file)
	}
	return main, err
}

// findBlocks chooses between the Corefile and a file that it imports.
func (r *surveyor) findBlocks(ctx context.Context, main mounted) (mounted, error) {
	const needs = `a line such as "import custom/*.server" outside its server blocks, and the ConfigMap mounted whole at that directory`
	if main.configMap.Name != r.opts.ConfigMap || cmp.Or(r.opts.Key, main.key) != main.key {
		from, key := r.importable(main, r.opts.ConfigMap, r.opts.Key)
		if key == "" {
			return mounted{}, fmt.Errorf("CoreDNS would not read what dnsctl wrote to the ConfigMap %s: its Corefile (%s) needs %s",
				r.opts.ConfigMap, main.file, needs)
		}
		return r.open(ctx, from, key)
	}

	from, key := r.importable(main, customConfigMap, "")
	switch reverter := revertedBy(main.configMap); {
	case reverter != "" && key == "":
		return mounted{}, fmt.Errorf("%s is managed by %s, which would undo an edit; to use %s instead it needs %s; "+
			"or run a CoreDNS of your own for the zones",
			main.file, reverter, customConfigMap, needs)
	case key == "":
		return main, nil
	case reverter == "":
		// Zones that were made before the import was added stay where they are.
		if zones, err := r.listZones(ctx, layout{configMap: main.configMap.Name}); err != nil || len(zones) > 0 {
			return main, err
		}
	}
	return r.open(ctx, from, key)
}

// importable returns a key of the ConfigMap that the Corefile would import, or "". Only a pattern
// will do, since CoreDNS does not start without a file that it imports by name.
func (r *surveyor) importable(main mounted, configMap, wanted string) (source, string) {
	for _, pattern := range main.imports() {
		key := cmp.Or(wanted, strings.Replace(path.Base(pattern), "*", manager, 1))
		for _, from := range r.sources {
			whole := from.configMap == configMap && len(from.items) == 0 && !from.frozen()
			if whole && strings.Contains(path.Base(pattern), "*") && matches(pattern, from.pathOf(key)) {
				return from, key
			}
		}
	}
	return source{}, ""
}

// readOthers must come after the survey. A zone is stored before it is configured, so one that another
// run is adding cannot then look gone.
func (p *Provider) readOthers(ctx context.Context, s *installation, except string) error {
	s.gone = map[string]bool{}
	r := &surveyor{Provider: p}
	for _, zone := range corefile.Zones(s.blocks.text(), s.owns) {
		name, key := s.placeOf(zone)
		if zone != except {
			f, err := r.open(ctx, source{configMap: name}, key)
			if err != nil {
				return err
			}
			s.gone[zone] = !f.exists()
			if f.exists() && s.broken == nil {
				_, s.broken = parseZone(f.file, zone, f.text())
			}
		}
	}
	for _, v := range s.workload.pod().Volumes {
		if !s.shared && isZoneVolume(v) && v.known.Name != s.objectName(except) {
			f, err := r.open(ctx, source{configMap: v.known.Name}, "")
			if err != nil {
				return err
			}
			s.gone[v.known.Name] = f.configMap.ResourceVersion == ""
		}
	}
	return nil
}
