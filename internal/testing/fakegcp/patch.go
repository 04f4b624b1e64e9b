package fakegcp

import (
	"cmp"
	"net/http"
	"strconv"
)

// Operation is the reply to a patch.
type Operation struct {
	ID     string `json:"id"`
	Status string `json:"status"`
}

// patch is an update that was accepted. The zone shows it once it is done.
type patch struct {
	fields ManagedZone
	// pollsLeft stands for time: a look at the operation or at the zone takes one away.
	pollsLeft int
	isDone    bool
}

// patched replaces a field whole, as the real one does with a list.
func (m ManagedZone) patched(fields ManagedZone) ManagedZone {
	m.Private, m.Description = cmp.Or(fields.Private, m.Private), cmp.Or(fields.Description, m.Description, "-")
	return m
}

func (z *Zone) patch(r *http.Request) (any, *failure) {
	var fields ManagedZone
	if refusal := decode(r, &fields); refusal != nil {
		return nil, refusal
	}
	if fields.Name != z.managed.Name {
		return nil, invalid("The 'entity.managedZone.name' parameter is required, and cannot be changed")
	}
	if refusal := cmp.Or(z.managed.patched(fields).check(), z.server.authorizeNetworks(fields.Private)); refusal != nil {
		return nil, refusal
	}
	accepted := &patch{fields: fields, pollsLeft: z.server.pendingFor}
	z.patches = append(z.patches, accepted)
	if accepted.pollsLeft == 0 {
		z.finish(accepted)
	}
	return Operation{strconv.Itoa(len(z.patches) - 1), "pending"}, nil
}

func (z *Zone) finish(accepted *patch) {
	z.managed, accepted.isDone = z.managed.patched(accepted.fields), true
}

func (z *Zone) advancePatches() {
	for _, accepted := range z.patches {
		accepted.pollsLeft--
		if accepted.pollsLeft < 0 && !accepted.isDone {
			z.finish(accepted)
		}
	}
}

func (z *Zone) getOperation(r *http.Request) (any, *failure) {
	id, err := strconv.Atoi(r.PathValue("operation"))
	if err != nil || id < 0 || id >= len(z.patches) {
		return nil, notFound("parameters.operation")
	}
	z.advancePatches()
	if z.patches[id].isDone {
		return Operation{strconv.Itoa(id), "done"}, nil
	}
	return Operation{strconv.Itoa(id), "pending"}, nil
}
