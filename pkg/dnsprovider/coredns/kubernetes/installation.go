package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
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
	gone   leftovers
	broken []brokenZone
	index  func() *index
	// clearing is set together with gone.
	clearing func() *clearing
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

// surveyor opens the files that CoreDNS's container sees.
type surveyor struct {
	*view
	sources []source
}

func (r *surveyor) open(ctx context.Context, from source, key string) (mounted, error) {
	configMap, err := r.configMap(ctx, from.configMap)
	return mounted{file{configMap, key}, from}, err
}

func (v *view) survey(ctx context.Context) (*installation, error) {
	return v.surveyed.GetUntilFound(struct{}{}, func() (*installation, error) { return v.readInstallation(ctx) })
}

func (v *view) readInstallation(ctx context.Context) (*installation, error) {
	w, err := v.findWorkload(ctx, v.kind)
	if err != nil {
		return nil, err
	}
	s := &installation{workload: w}
	s.container, err = w.coreDNS(v.opts.ConfigMap)
	if err != nil {
		return nil, err
	}
	r := &surveyor{view: v, sources: w.pod().sources(s.container)}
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
	s.index = s.lazyIndex(v.opts)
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
		own := &installation{layout: layout{configMap: main.configMap.Name}}
		if len(corefile.Zones(main.text(), own.owns)) > 0 {
			return main, nil
		}
		// An upgrade may have dropped their blocks.
		if zones, err := r.listZones(ctx, own.layout); err != nil || len(zones) > 0 {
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
